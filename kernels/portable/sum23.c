#include "kernels/sum23.h"

#include "kernels/ntt23.h"
#include "kernels/uniform23.h"

size_t pqlab_sum23_add_uniform_portable(uint8_t sum[], const int32_t b[], size_t wanted,
                                        const uint32_t state[PQLAB_KECCAK_WORDS]) {
    int32_t a[PQLAB_UNIFORM23_CANDIDATES];
    const size_t count = pqlab_uniform23_portable(a, wanted, state);
    for (size_t i = 0; i < count; i++) {
        pqlab_sum23_subtract(sum + i * PQLAB_SUM23_WIDTH,
                             pqlab_ntt23_montgomery(pqlab_multiply_long(a[i], b[i])));
    }
    return count;
}

#include "kernels/sum23.h"

#include "kernels/ntt23.h"
#include "kernels/uniform23.h"

size_t pqlab_sum23_add_uniform_portable(uint8_t sum[], const int32_t b[], size_t wanted,
                                        const uint32_t state[PQLAB_KECCAK_WORDS]) {
    int32_t a[PQLAB_UNIFORM23_CANDIDATES];
    const size_t count = pqlab_uniform23_portable(a, wanted, state);
    for (size_t i = 0; i < count; i++, sum += PQLAB_SUM23_WIDTH) {
        int32_t value = sum[0] | sum[1] << 8 | sum[2] << 16;
        value -= pqlab_ntt23_montgomery((int64_t)a[i] * b[i]);
        value -= (value >> 23) * PQLAB_NTT23_Q;
        for (size_t byte = 0; byte < PQLAB_SUM23_WIDTH; byte++) {
            sum[byte] = (uint8_t)(value >> 8 * byte);
        }
    }
    return count;
}

#include "kernels/sum23.h"

#include "kernels/ntt23.h"
#include "kernels/uniform23.h"

#ifdef PQLAB_BACKEND_CORTEX_M3

enum { LIMB = 13, LIMB_MASK = (1 << LIMB) - 1 };

/* x / 2^13 mod Q, as Q = 1023 * 2^13 + 1. */
static inline int32_t step(int32_t x) {
    return (x >> LIMB) - 1023 * (x & LIMB_MASK);
}

/* a b / 2^32 mod Q from limbs of 13 bits. It is below Q in size, as in pqlab_ntt23_dot. */
static inline int32_t multiply(int32_t a, int32_t b) {
    const int32_t a0 = a & LIMB_MASK;
    const int32_t b0 = b & LIMB_MASK;
    const int32_t middle = (a >> LIMB) * b0 + a0 * (b >> LIMB);
    const int32_t high = (a >> LIMB) * (b >> LIMB) + step(middle + step(a0 * b0));
    return (high - ((int32_t)((uint32_t)high << 26) >> 26) * PQLAB_NTT23_Q) >> 6;
}

size_t pqlab_sum23_add_uniform_m3(uint8_t sum[], const int32_t b[], size_t wanted,
                                  const uint32_t state[PQLAB_KECCAK_WORDS]) {
    int32_t a[PQLAB_UNIFORM23_CANDIDATES];
    const size_t count = pqlab_uniform23_m3(a, wanted, state);
    for (size_t i = 0; i < count; i++) {
        pqlab_sum23_subtract(sum + i * PQLAB_SUM23_WIDTH, multiply(a[i], b[i]));
    }
    return count;
}

#endif

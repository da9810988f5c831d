#include "schemes/mldsa/low.h"

#include "kernels/bits.h"
#include "kernels/ct.h"
#include "kernels/round23.h"

enum { BITS = PQLAB_MLDSA_LOW_BITS, GROUP = 8, GROUP_WORDS = GROUP * BITS / 32 };

_Static_assert(4 * PQLAB_ROUND23_GAMMA2_32 < 1 << BITS, "a field holds w + gamma2");

void pqlab_mldsa_pack_low(uint8_t out[PQLAB_MLDSA_LOW_BYTES], const pqlab_mldsa_poly w,
                          int32_t gamma2) {
    for (const int32_t *end = w + PQLAB_MLDSA_N; w < end; w += GROUP, out += BITS) {
        uint32_t word = 0;
        PQLAB_UNROLLED
        for (size_t i = 0; i < GROUP; i++) {
            const uint32_t low = (uint32_t)(pqlab_round23_low(w[i], gamma2) + gamma2);
            const uint32_t high = pqlab_ct_nonzero((uint32_t)pqlab_round23_quotient(w[i], gamma2));
            pqlab_bits_put(out, &word, i, BITS, low + (high & 2 * (uint32_t)gamma2));
        }
    }
}

void pqlab_mldsa_unpack_low(pqlab_mldsa_poly w, const uint8_t in[PQLAB_MLDSA_LOW_BYTES],
                            int32_t gamma2) {
    for (const int32_t *end = w + PQLAB_MLDSA_N; w < end; w += GROUP, in += BITS) {
        uint32_t words[GROUP_WORDS];
        pqlab_bits_load(words, in, GROUP_WORDS);
        PQLAB_UNROLLED
        for (size_t i = 0; i < GROUP; i++) {
            w[i] = (int32_t)(pqlab_bits_field(words, i, BITS) & ((1U << BITS) - 1)) - gamma2;
        }
    }
}

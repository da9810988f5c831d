#include "kernels/sum23.h"

#include "kernels/bits.h"
#include "kernels/ct.h"
#include "kernels/ntt23.h"

enum { BITS = 8 * PQLAB_SUM23_WIDTH, GROUP = 4, GROUP_BYTES = GROUP * PQLAB_SUM23_WIDTH };

void pqlab_sum23_pack(uint8_t sum[PQLAB_SUM23_BYTES], const int32_t a[256]) {
    for (const int32_t *end = a + 256; a < end; a += GROUP, sum += GROUP_BYTES) {
        uint32_t word = 0;
        PQLAB_UNROLLED
        for (size_t i = 0; i < GROUP; i++) {
            pqlab_bits_put(sum, &word, i, BITS,
                           (uint32_t)((PQLAB_NTT23_Q & pqlab_ct_sign(-a[i])) - a[i]));
        }
    }
}

void pqlab_sum23_unpack(int32_t a[256], const uint8_t sum[PQLAB_SUM23_BYTES]) {
    for (const int32_t *end = a + 256; a < end; a += GROUP, sum += GROUP_BYTES) {
        uint32_t words[PQLAB_SUM23_WIDTH];
        pqlab_bits_load(words, sum, PQLAB_SUM23_WIDTH);
        PQLAB_UNROLLED
        for (size_t i = 0; i < GROUP; i++) {
            a[i] = -(int32_t)(pqlab_bits_field(words, i, BITS) & ((1U << BITS) - 1));
        }
    }
}

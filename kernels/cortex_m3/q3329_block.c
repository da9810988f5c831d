/* The `stack` profile's product with a sampled polynomial, a group of candidates at a time. */
#include "kernels/bytes.h"
#include "kernels/q3329_sample.h"

#ifdef PQLAB_BACKEND_CORTEX_M3

void pqlab_q3329_multiply_block_m3(int16_t sum[256], const uint32_t lanes[42], const int16_t b[256],
                                   pqlab_q3329_progress *progress) {
    enum { FOUR = sizeof progress->waiting };
    int16_t values[4 + PQLAB_Q3329_GROUP_CANDIDATES];
    const uint32_t *end = lanes + (size_t)PQLAB_Q3329_BLOCK_GROUPS * PQLAB_Q3329_GROUP_WORDS;
    size_t count = progress->count;
    pqlab_copy((uint8_t *)values, (const uint8_t *)progress->waiting, FOUR);
    for (; lanes < end && count < PQLAB_Q3329_N; lanes += PQLAB_Q3329_GROUP_WORDS) {
        const size_t first = count & ~(size_t)3;
        count += pqlab_q3329_accept_m3(values + count % 4, 1, lanes, 1);
        const size_t length = (count < PQLAB_Q3329_N ? count & ~(size_t)3 : PQLAB_Q3329_N) - first;
        if (length > 0) {
            pqlab_q3329_multiply_m3(sum, values, b, progress->weight, first, length);
            pqlab_copy((uint8_t *)values, (const uint8_t *)(values + length), FOUR);
        }
    }
    pqlab_copy((uint8_t *)progress->waiting, (const uint8_t *)values, FOUR);
    progress->count = count;
}

#endif

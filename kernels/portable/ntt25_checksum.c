#include "kernels/ntt25_checksum.h"

#include "kernels/multiply.h"

enum { N = 256, BLOCK = 4, Q = 3329 * 7681, RANGE_BITS = 25 };
#define MINUS_Q_INVERSE UINT32_C(2303535871) /* -1 / Q mod 2^32 */

int32_t pqlab_ntt25_checksum_of_inverse_portable(const int32_t sum[256]) {
    int64_t total = 0;
    for (size_t block = 0; block < N / BLOCK; block++, sum += BLOCK) {
        total += pqlab_multiply_long(sum[0] + sum[1] + sum[2] + sum[3], pqlab_ntt25_weights[block]);
    }
    const int32_t multiple = (int32_t)((uint32_t)total * MINUS_Q_INVERSE);
    return (int32_t)((total + pqlab_multiply_long(multiple, Q)) >> 32);
}

uint32_t pqlab_ntt25_checksum_differs_portable(const int32_t results[256], int32_t checksum) {
    uint32_t total = 0; /* mod 2^32, where the 256 offsets cancel */
    uint32_t bits = 0;
    for (size_t i = 0; i < N; i++) {
        const uint32_t raised = (uint32_t)results[i] + (1U << (RANGE_BITS - 1));
        total += raised;
        bits |= raised;
    }
    /* An exact division: the quotient is small just if Q divides the difference. */
    const uint32_t quotient = (total - (uint32_t)checksum) * MINUS_Q_INVERSE;
    return (quotient + 256) >> 9 | bits >> RANGE_BITS;
}

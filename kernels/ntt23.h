/* Sums of products in Z_Q[x]/(x^256 + 1) for ML-DSA's 23-bit Q, by the NTT of FIPS 204,
 * section 7.5.
 *
 * Every function takes any residue, signed or not. The bounds are on absolute values:
 *
 *                                                                 in                out
 * forward(a)               transforms a in place.                 Q                 TRANSFORMED
 * dot(out, a, b, terms)    writes the sum of a[j] b[j] / 2^32     TRANSFORMED       PRODUCT
 *                          for j < terms, 1 to MAX_TERMS.
 * multiply_add(sum, a, b)  adds a b / 2^32 to sum.                TRANSFORMED       adds PRODUCT
 * inverse(a)               transforms 2^32 a back, in place.      SUM               RESULT
 *
 * A true result smaller than Q - RESULT therefore comes out as itself. Twins agree mod Q and keep
 * the bounds, but may pick different representatives.
 *
 * What may leak: `terms`. No branch or address depends on the data.
 * What may alias: the `out` of dot may be its a[0] or b[0], and the `b` of combine its `a`.
 */
#ifndef PQLAB_KERNELS_NTT23_H
#define PQLAB_KERNELS_NTT23_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/backend.h"
#include "kernels/multiply.h"

enum {
    PQLAB_NTT23_Q = 8380417,
    PQLAB_NTT23_MAX_TERMS = 7,
    PQLAB_NTT23_TRANSFORMED = 6 * PQLAB_NTT23_Q,
    PQLAB_NTT23_PRODUCT = PQLAB_NTT23_Q,
    PQLAB_NTT23_SUM = 16 * PQLAB_NTT23_Q,
    PQLAB_NTT23_RESULT = 3 * PQLAB_NTT23_Q / 4,
};

/* x / 2^32 mod Q, at most |x| / 2^32 + Q / 2 in size. */
static inline int32_t pqlab_ntt23_montgomery(int64_t x) {
    const uint32_t minus_q_inverse = 4236238847U; /* -1 / Q mod 2^32 */
    const int32_t multiple = (int32_t)((uint32_t)x * minus_q_inverse);
    return (int32_t)((x + pqlab_multiply_long(multiple, PQLAB_NTT23_Q)) >> 32);
}

/* The `a` and `b` of dot are `terms` polynomials, one after the other. */
PQLAB_KERNEL(void, pqlab_ntt23_forward, (int32_t a[256]));
PQLAB_KERNEL(void, pqlab_ntt23_dot,
             (int32_t out[256], const int32_t *a, const int32_t *b, size_t terms));
PQLAB_KERNEL(void, pqlab_ntt23_multiply_add,
             (int32_t sum[256], const int32_t a[256], const int32_t b[256]));
PQLAB_KERNEL(void, pqlab_ntt23_inverse, (int32_t a[256]));
#define pqlab_ntt23_forward PQLAB_CHOOSE(pqlab_ntt23_forward)
#define pqlab_ntt23_dot PQLAB_CHOOSE(pqlab_ntt23_dot)
#define pqlab_ntt23_multiply_add PQLAB_CHOOSE(pqlab_ntt23_multiply_add)
#define pqlab_ntt23_inverse PQLAB_CHOOSE(pqlab_ntt23_inverse)

/* The transforms for the `size` profile (kernels/small.h). */
PQLAB_KERNEL(void, pqlab_ntt23_forward_small, (int32_t a[256]));
PQLAB_KERNEL(void, pqlab_ntt23_inverse_small, (int32_t a[256]));

/* The same as dot, for 3 to 6 terms: what a row of the matrix needs. */
void pqlab_ntt23_dot_row_m4(int32_t out[256], const int32_t *a, const int32_t *b, size_t terms);
#define pqlab_ntt23_dot_row PQLAB_CHOOSE_PART(pqlab_ntt23_dot_row, pqlab_ntt23_dot)

/* a = a_factor a + b_factor b over the integers. Each product and their sum must fit in 32 bits. */
PQLAB_KERNEL(void, pqlab_ntt23_combine,
             (int32_t a[256], const int32_t b[256], int32_t a_factor, int32_t b_factor));
#define pqlab_ntt23_combine PQLAB_CHOOSE(pqlab_ntt23_combine)

/* For the portable twins: entry i is 1753^rev8(i) 2^32 mod Q, centred. */
extern const int32_t pqlab_ntt23_roots[256];

#endif

/* Asymmetric multiplication, for a back end that sets PQLAB_ASYMMETRIC.
 *
 * An incomplete NTT leaves products mod x^n - root, whose terms beyond x^n are multiplied by the
 * root. An operand that serves several products keeps its coefficients 1 to n - 1 times the root:
 * it is *twisted* once. Their order is a twin's own, so only products can be compared.
 *
 * What may leak: the rank, and whether the weight is 0.
 * What may alias: nothing.
 */
#ifndef PQLAB_KERNELS_ASYMMETRIC_H
#define PQLAB_KERNELS_ASYMMETRIC_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/backend.h"

#ifndef PQLAB_ASYMMETRIC
#define PQLAB_ASYMMETRIC 0
#endif

#if PQLAB_ASYMMETRIC

/* Twisted coefficients in one polynomial. */
enum { PQLAB_Q3329_TWISTED = 128, PQLAB_NTT25_TWISTED = 192 };

/* pqlab_q3329_dot in two steps, with its ranges. */
PQLAB_KERNEL(void, pqlab_q3329_twist, (int16_t twisted[], const int16_t *b, size_t rank));
PQLAB_KERNEL(void, pqlab_q3329_dot_twisted,
             (int16_t sum[256], const int16_t *a, const int16_t *b, const int16_t *twisted,
              int32_t weight, size_t rank));
#define pqlab_q3329_twist PQLAB_CHOOSE(pqlab_q3329_twist)
#define pqlab_q3329_dot_twisted PQLAB_CHOOSE(pqlab_q3329_dot_twisted)

/* pqlab_ntt25_multiply_add in two steps, with its ranges. */
PQLAB_KERNEL(void, pqlab_ntt25_twist, (int32_t twisted[], const int32_t b[256]));
PQLAB_KERNEL(void, pqlab_ntt25_multiply_add_twisted,
             (int32_t sum[256], const int32_t a[256], const int32_t b[256],
              const int32_t *twisted));
#define pqlab_ntt25_twist PQLAB_CHOOSE(pqlab_ntt25_twist)
#define pqlab_ntt25_multiply_add_twisted PQLAB_CHOOSE(pqlab_ntt25_multiply_add_twisted)

#endif

#endif

/* Products mod 3 of polynomials of kernels/trits.h.
 *
 * What may leak: n. No branch or address depends on the data.
 * What may alias: any of the three arrays may be the same as another.
 */
#ifndef PQLAB_KERNELS_TRITS_MULTIPLY_H
#define PQLAB_KERNELS_TRITS_MULTIPLY_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/backend.h"

/* a b mod (3, Phi_n) for n = 677, 701 or 821, with Phi_n as in kernels/invert.h: the inputs have n
 * coefficients, and the output has coefficient n - 1 zero. For n = 761, mod (3, x^761 - x - 1). */
PQLAB_KERNEL(void, pqlab_trits_multiply,
             (int8_t out[], const int8_t *a, const int8_t *b, size_t n));
#define pqlab_trits_multiply PQLAB_CHOOSE_LISTED(pqlab_trits_multiply)

#endif

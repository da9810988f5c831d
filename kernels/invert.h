/* Inverses of polynomials, by Bernstein and Yang's division steps.
 *
 * Phi_n is 1 + x + ... + x^(n-1), for n = 677, 701 or 821. It is irreducible mod 2 and mod 3. Its
 * inputs have n coefficients, and its outputs have coefficient n - 1 zero. Zero gives zero.
 *
 * What may leak: n. No branch or address depends on the data.
 * What may alias: nothing.
 */
#ifndef PQLAB_KERNELS_INVERT_H
#define PQLAB_KERNELS_INVERT_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/backend.h"

/* 1/in mod (2, Phi_n), on polynomials of kernels/cyclic.h. It reads bit 0, and writes 0 or 1. */
PQLAB_KERNEL(void, pqlab_invert_mod2, (uint16_t out[], const uint16_t *in, size_t n));
#define pqlab_invert_mod2 PQLAB_CHOOSE_LISTED(pqlab_invert_mod2)

/* 1/in mod (3, Phi_n), or for n = 761 mod (3, x^761 - x - 1), on trits as in kernels/trits.h.
 * Returns the mask of "it has an inverse"; if it has none, `out` is trits without meaning. */
PQLAB_KERNEL(uint32_t, pqlab_invert_mod3, (int8_t out[], const int8_t *in, size_t n));
#define pqlab_invert_mod3 PQLAB_CHOOSE_LISTED(pqlab_invert_mod3)

/* 1/(3 small) in the field of kernels/q4591.h. `small` is not zero. */
PQLAB_KERNEL(void, pqlab_invert_mod4591, (int16_t out[], const int8_t *small));
#define pqlab_invert_mod4591 PQLAB_CHOOSE_LISTED(pqlab_invert_mod4591)

#endif

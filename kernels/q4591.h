/* NTRU Prime's field, Z_4591[x]/(x^761 - x - 1).
 *
 * A polynomial has PQLAB_Q4591_LENGTH entries, is aligned to 16 bytes, and is zero from entry 761
 * on: inputs must be, and outputs are. Coefficients are centred, in -2295..2295; those of a small
 * polynomial lie in -1..1.
 *
 * What may leak: nothing. No branch or address depends on the data.
 * What may alias: nothing.
 */
#ifndef PQLAB_KERNELS_Q4591_H
#define PQLAB_KERNELS_Q4591_H

#include <stdint.h>

#include "kernels/backend.h"
#ifdef PQLAB_BACKEND_NEON
#include "kernels/neon/q4591_multipliers.h"
#endif

enum {
    PQLAB_Q4591 = 4591,
    PQLAB_Q4591_HALF = (PQLAB_Q4591 - 1) / 2,
    PQLAB_Q4591_DEGREE = 761,
    PQLAB_Q4591_LENGTH = 768,
};

PQLAB_KERNEL(void, pqlab_q4591_multiply, (int16_t out[], const int16_t *a, const int8_t *small));
#define pqlab_q4591_multiply PQLAB_CHOOSE_LISTED(pqlab_q4591_multiply)

#endif

/* From a Boolean-shared bit to arithmetic shares (modular.h). It draws 512 bytes.
 *
 * What may leak: the constants, and anything at second order. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_GADGETS_LIFT_H
#define PQLAB_MASKED_GADGETS_LIFT_H

#include "masked/gadgets/poly.h"

/* A coefficient of share i is 2 a_i + b_i, where b_i is a bit. The result is
 *
 *     a_0 - a_1 + factor (b_0 ^ b_1) - offset.
 *
 * a_0 and a_1 + offset are at most the modulus, a_0 is at most 64, and `factor` is below the
 * modulus. That is 2^13 or at most 2^12, and neither 3 nor 5 divides it. A share of a bit changes a
 * word's weight by that of `factor`, so keep that small. */
pqlab_status pqlab_masked_lift(pqlab_masked_poly *poly, uint32_t factor, uint32_t offset,
                               uint32_t modulus, const pqlab_random *masks);

#endif

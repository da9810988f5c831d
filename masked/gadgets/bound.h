/* The norm and range checks of ML-DSA, on arithmetic shares mod Q (wide.h).
 *
 * What may leak: the bound, and anything at second order. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_GADGETS_BOUND_H
#define PQLAB_MASKED_GADGETS_BOUND_H

#include "masked/gadgets/compare.h"
#include "masked/gadgets/wide.h"

/* Gives Boolean shares of 256 ones if every centred coefficient is below `bound` in size, and else
 * of 256 zeros. `bound` is 1 to Q / 2. It draws 1,728 bytes, and leaves `poly` as it is. */
pqlab_status pqlab_masked_within(pqlab_masked_equality *verdict, pqlab_masked_wide poly,
                                 int32_t bound, const pqlab_random *masks);

/* Clears a bit of `equal` for each coefficient that is not in 0..2^bits-1, for at most 13 bits.
 * Planes 0 to bits - 1 of `fields` get Boolean shares of the low bits. It draws 1,504 bytes and 32
 * for each bit, and leaves `poly` as it is. */
pqlab_status pqlab_masked_narrow(pqlab_masked_poly *fields, pqlab_masked_equality *equal,
                                 pqlab_masked_wide poly, unsigned bits, const pqlab_random *masks);

#endif

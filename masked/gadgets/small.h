/* Whether the coefficients of a polynomial in arithmetic shares (modular.h) are small.
 *
 * What may leak: the constants, and anything at second order. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_GADGETS_SMALL_H
#define PQLAB_MASKED_GADGETS_SMALL_H

#include "masked/gadgets/compare.h"

/* Clears a bit of `equal` for each centred coefficient that is larger than `most` in size. `most`
 * is below modulus / 2. It draws 864 bytes, and leaves `poly` as it is. */
pqlab_status pqlab_masked_require_small(pqlab_masked_equality *equal, const pqlab_masked_poly *poly,
                                        uint32_t most, uint32_t modulus, const pqlab_random *masks);

#endif

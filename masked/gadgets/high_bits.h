/* HighBits of FIPS 204, algorithm 37, on arithmetic shares mod Q (wide.h).
 *
 * What may leak: `steps`, and anything at second order. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_GADGETS_HIGH_BITS_H
#define PQLAB_MASKED_GADGETS_HIGH_BITS_H

#include "masked/gadgets/wide.h"

/* Gives arithmetic shares (modular.h) modulo `steps` = (Q - 1) / (2 gamma2), which is 16 or 44.
 * The sum is never held unreduced: whether it wrapped would tell of the low bits. It draws 1,344
 * bytes, and leaves `w` as it is. */
pqlab_status pqlab_masked_high_bits(pqlab_masked_poly *out, pqlab_masked_wide w, uint32_t steps,
                                    const pqlab_random *masks);

#endif

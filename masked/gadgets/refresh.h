/* Sharing a value afresh. If `masks` fails, the shares still hold the same value. A clear value in
 * share 0, with zeros in share 1, comes out shared.
 *
 * What may leak: lengths, and anything at second order.
 * What may alias: nothing. Two shares must not touch the same aligned word.
 */
#ifndef PQLAB_MASKED_GADGETS_REFRESH_H
#define PQLAB_MASKED_GADGETS_REFRESH_H

#include "masked/gadgets/poly.h"

/* Arithmetic shares as in modular.h. Draws 512 bytes. */
pqlab_status pqlab_masked_refresh(pqlab_masked_poly *poly, uint32_t modulus,
                                  const pqlab_random *masks);

/* Boolean shares. `length` is a multiple of 4, and as many bytes are drawn, in whole blocks. */
pqlab_status pqlab_masked_refresh_bytes(uint8_t *share0, uint8_t *share1, size_t length,
                                        const pqlab_random *masks);

#endif

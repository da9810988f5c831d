/* From arithmetic shares to the top bits of their sum, as Boolean shares in planes 0 to kept - 1.
 * Each bit of the sum takes one gate and 32 random bytes.
 *
 * What may leak: the widths, and anything at second order. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_GADGETS_CONVERT_H
#define PQLAB_MASKED_GADGETS_CONVERT_H

#include "masked/gadgets/poly.h"

/* (x mod 2^bits) >> (bits - kept), for at most 14 bits. The shares' higher bits may be anything. */
pqlab_status pqlab_masked_truncate(pqlab_masked_poly *poly, unsigned bits, unsigned kept,
                                   const pqlab_random *masks);

/* Compress_d of FIPS 203 (4.7), for d = `kept` up to 11, from signed shares within 14,000 of
 * zero. It adds 13 + d bits. */
pqlab_status pqlab_masked_compress(pqlab_masked_poly *poly, unsigned kept,
                                   const pqlab_random *masks);

/* The same for poly + addend, to whose shares that bound then applies. A null `addend` is zero. */
pqlab_status pqlab_masked_compress_sum(pqlab_masked_poly *poly, const pqlab_masked_poly *addend,
                                       unsigned kept, const pqlab_random *masks);

/* The step of these: adds the two shares of planes 0 to bits - 1, at most 16, to the Boolean-shared
 * plane `carry` as in gates.h. */
pqlab_status pqlab_masked_ripple(pqlab_masked_poly *poly, unsigned bits, uint32_t *carry,
                                 const pqlab_random *masks);

#endif

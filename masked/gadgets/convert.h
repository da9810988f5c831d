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

/* Compress_d of FIPS 203 (4.7), for d = `kept` up to 11, from shares in 0..3328. It adds 13 + d
 * bits. */
pqlab_status pqlab_masked_compress(pqlab_masked_poly *poly, unsigned kept,
                                   const pqlab_random *masks);

#endif

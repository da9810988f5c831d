/* CoeffFromHalfByte of FIPS 204, algorithm 15, on Boolean shares of 256 nibbles.
 *
 * What may leak: eta, and anything at second order.
 * What may alias: nothing. The two inputs must not touch the same aligned word.
 */
#ifndef PQLAB_MASKED_GADGETS_SHORT_H
#define PQLAB_MASKED_GADGETS_SHORT_H

#include <pqlab/masked_kem.h>

#include "masked/gadgets/poly.h"

enum { PQLAB_SHORT_INPUT_BYTES = 128 };

/* For eta = 2 or 4. Coefficient i of `fields` is eta minus nibble i's value, as a secret key packs
 * it, and bit i of `rejected` tells that the nibble has none. Both are Boolean shares. It draws 352
 * bytes, and under an audit (audit.h) it debits the nibbles. */
pqlab_status pqlab_masked_short(pqlab_masked_poly *fields, pqlab_masked_secret *rejected,
                                const uint8_t *in0, const uint8_t *in1, unsigned eta,
                                const pqlab_random *masks);

#endif

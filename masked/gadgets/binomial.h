/* The centred binomial sampler: CBD_eta of FIPS 203, algorithm 8, which Saber shares.
 *
 * What may leak: eta, the modulus, and anything at second order.
 * What may alias: nothing. The two inputs must not touch the same aligned word.
 */
#ifndef PQLAB_MASKED_GADGETS_BINOMIAL_H
#define PQLAB_MASKED_GADGETS_BINOMIAL_H

#include "masked/gadgets/poly.h"

enum { PQLAB_BINOMIAL_MAX_ETA = 5 };

/* From Boolean shares of 64 eta bytes, for eta from 2 to 5, to arithmetic shares (modular.h). */
pqlab_status pqlab_masked_binomial(pqlab_masked_poly *out, const uint8_t *in0, const uint8_t *in1,
                                   unsigned eta, uint32_t modulus, const pqlab_random *masks);

#endif

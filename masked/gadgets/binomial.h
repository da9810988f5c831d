/* The centred binomial sampler: CBD_eta of FIPS 203, algorithm 8, which Saber shares.
 *
 * What may leak: eta, the modulus, and anything at second order.
 * What may alias: nothing. The two inputs must not touch the same aligned word.
 */
#ifndef PQLAB_MASKED_GADGETS_BINOMIAL_H
#define PQLAB_MASKED_GADGETS_BINOMIAL_H

#include "masked/gadgets/poly.h"

enum { PQLAB_BINOMIAL_MAX_ETA = 5 };

/* From Boolean shares of 64 eta bytes, for eta from 2 to 5, to arithmetic shares (modular.h).
 * Under an audit (audit.h), this and the count debit the bytes and credit one use of the result.
 * Both give PQLAB_ERROR_FAULT if a fault has changed eta on the way. */
pqlab_status pqlab_masked_binomial(pqlab_masked_poly *out, const uint8_t *in0, const uint8_t *in1,
                                   unsigned eta, uint32_t modulus, const pqlab_random *masks);

/* The least k with 2^k >= 2 eta. */
static inline unsigned pqlab_binomial_levels(unsigned eta) {
    return eta > 4 ? 4 : eta > 2 ? 3 : 2;
}

/* The sampler's first half. It leaves coefficients below 2^(k + 1), which a lift (lift.h) with the
 * factor 2^k and the offset eta turns into the samples. */
pqlab_status pqlab_masked_binomial_count(pqlab_masked_poly *poly, const uint8_t *in0,
                                         const uint8_t *in1, unsigned eta,
                                         const pqlab_random *masks);

#endif

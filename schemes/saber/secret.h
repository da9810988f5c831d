/* Saber's small secret polynomials.
 *
 * What may leak: mu. No branch or address depends on the data.
 * What may alias: nothing, except where stated. Byte buffers need no alignment.
 */
#ifndef PQLAB_SCHEMES_SABER_SECRET_H
#define PQLAB_SCHEMES_SABER_SECRET_H

#include "schemes/saber/params.h"

/* The centred binomial sampler on 32 mu bytes, for mu = 6, 8 or 10. Coefficient i is the weight of
 * the low half of the i-th field of mu bits, minus the weight of its high half.
 * `in` may be the last bytes of `out`. */
void pqlab_saber_binomial(int32_t out[PQLAB_SABER_N], const uint8_t *in, unsigned mu);

/* Between coefficients and their low four bits, laid out for pqlab_ntt25_forward_quarter. */
void pqlab_saber_to_nibbles(uint32_t out[PQLAB_SABER_N / 8], const int32_t in[PQLAB_SABER_N]);
void pqlab_saber_from_nibbles(int32_t out[PQLAB_SABER_N], const uint32_t in[PQLAB_SABER_N / 8]);

/* The mask of "a coefficient of Pack_13(s), 416 l bytes, lies outside -mu/2..mu/2". */
uint32_t pqlab_saber_secret_is_malformed(const pqlab_saber_parameters *set,
                                         const uint8_t *packed_secret);

#endif

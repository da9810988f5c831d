/* The inner product of Saber's decryption.
 *
 * What may leak: no branch or address depends on the data, but power and EM emissions do.
 * What may alias: nothing.
 */
#ifndef PQLAB_SCHEMES_SABER_INNER_PRODUCT_H
#define PQLAB_SCHEMES_SABER_INNER_PRODUCT_H

#include "schemes/saber/params.h"

/* out = sum over j of b'[j] * s[j], with coefficients in 0..1023. `packed_secret` is Pack_13(s),
 * 416 l bytes, and `ciphertext` starts with Pack_10(b'), 320 l bytes. If a coefficient of s lies
 * outside -mu/2..mu/2, the result is meaningless.
 * Stages: NTT_PUBLIC, NTT_SECRET and BASE_MUL for each j, then INVERSE_NTT and WIPE. */
void pqlab_saber_inner_product(const pqlab_kem *kem, uint16_t out[PQLAB_SABER_N],
                               const uint8_t *packed_secret, const uint8_t *ciphertext);

#endif

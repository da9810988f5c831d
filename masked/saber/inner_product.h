/* The inner product of Saber's decryption, on a key in two arithmetic shares.
 *
 * What may leak: the parameter set, the ciphertext, and each share by itself.
 * What may alias: nothing. Keep the shares in separate word-aligned arrays.
 */
#ifndef PQLAB_MASKED_SABER_INNER_PRODUCT_H
#define PQLAB_MASKED_SABER_INNER_PRODUCT_H

#include "masked/gadgets/phase.h"
#include "schemes/saber/params.h"

/* out0 + out1 = sum over j of b'[j] * s[j] mod 2^10, each with coefficients in 0..1023.
 *
 * `share0` and `share1` are Pack_13 of uniform shares of s mod 2^13, 416 l bytes each; s may be any
 * vector. `ciphertext` starts with Pack_10(b'), 320 l bytes. No randomness is drawn, so the caller
 * refreshes the shares between uses.
 * Stages: NTT_PUBLIC once. Then for each share: NTT_SECRET and BASE_MUL for each j, INVERSE_NTT and
 * WIPE. */
void pqlab_masked_saber_inner_product(const pqlab_kem *kem, uint16_t out0[PQLAB_SABER_N],
                                      uint16_t out1[PQLAB_SABER_N], const uint8_t *share0,
                                      const uint8_t *share1, const uint8_t *ciphertext);

typedef struct {
    pqlab_input_address share[2];
    pqlab_input_address ciphertext; /* a key may lie just behind it */
} pqlab_masked_saber_operands;

/* The same, for the shares of a stored key. */
void pqlab_masked_saber_inner_product_at(const pqlab_kem *kem, uint16_t out0[PQLAB_SABER_N],
                                         uint16_t out1[PQLAB_SABER_N],
                                         const pqlab_masked_saber_operands *operands);

#endif

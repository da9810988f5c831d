/* Saber.PKE, the encryption scheme inside the KEM. Each function wipes what it computed.
 *
 * What may leak: the parameter set. No branch or address depends on the data.
 * What may alias: nothing.
 */
#ifndef PQLAB_SCHEMES_SABER_PKE_H
#define PQLAB_SCHEMES_SABER_PKE_H

#include "schemes/saber/params.h"

/* Writes the public key and Pack_13(s). The matrix seed is SHAKE128 of `matrix_coins`. */
void pqlab_saber_pke_keygen(const pqlab_kem *kem, uint8_t *public_key, uint8_t *packed_secret,
                            const uint8_t matrix_coins[PQLAB_SABER_SEED_BYTES],
                            const uint8_t secret_seed[PQLAB_SABER_SEED_BYTES]);

void pqlab_saber_pke_encrypt(const pqlab_kem *kem, uint8_t *ciphertext, const uint8_t *public_key,
                             const uint8_t message[PQLAB_SABER_SEED_BYTES],
                             const uint8_t secret_seed[PQLAB_SABER_SEED_BYTES]);

void pqlab_saber_pke_decrypt(const pqlab_kem *kem, uint8_t message[PQLAB_SABER_SEED_BYTES],
                             const uint8_t *packed_secret, const uint8_t *ciphertext);

#endif

/* What a family of KEMs supplies. schemes/kem.c has checked pointers and lengths before it calls.
 */
#ifndef PQLAB_SCHEMES_KEM_FAMILY_H
#define PQLAB_SCHEMES_KEM_FAMILY_H

#include <pqlab/kem.h>

struct pqlab_kem_family {
    /* If these two fail, the caller zeroes their outputs. */
    pqlab_status (*keygen)(const pqlab_kem *kem, uint8_t *public_key, uint8_t *secret_key,
                           const pqlab_random *random);
    pqlab_status (*encaps)(const pqlab_kem *kem, uint8_t *ciphertext, uint8_t *shared_secret,
                           const uint8_t *public_key, const pqlab_random *random);
    /* Its status depends on the key, so nothing may branch on it: it zeroes its own output. */
    pqlab_status (*decaps)(const pqlab_kem *kem, uint8_t *shared_secret, const uint8_t *ciphertext,
                           const uint8_t *secret_key);
    /* PQLAB_OK or PQLAB_ERROR_KEY. The first is null if any bytes are a public key. */
    pqlab_status (*check_public_key)(const pqlab_kem *kem, const uint8_t *public_key);
    pqlab_status (*check_secret_key)(const pqlab_kem *kem, const uint8_t *secret_key);
};

#endif

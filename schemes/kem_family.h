/* What a family of KEMs supplies. schemes/kem.c has checked pointers and lengths before it calls.
 */
#ifndef PQLAB_SCHEMES_KEM_FAMILY_H
#define PQLAB_SCHEMES_KEM_FAMILY_H

#include <pqlab/kem.h>

#include "schemes/dispatch.h"

struct pqlab_kem_family {
    /* If these two fail, the caller zeroes their outputs. */
    pqlab_status (*keygen)(const pqlab_kem *kem, uint8_t *public_key, uint8_t *secret_key,
                           const pqlab_random *random);
    pqlab_status (*encaps)(const pqlab_kem *kem, uint8_t *ciphertext, uint8_t *shared_secret,
                           const uint8_t *public_key, const pqlab_random *random);
    /* Its status depends on the key, so nothing may branch on it: it zeroes its own output. */
    pqlab_status (*decaps)(const pqlab_kem *kem, uint8_t *shared_secret, const uint8_t *ciphertext,
                           const uint8_t *secret_key);
    /* PQLAB_OK or PQLAB_ERROR_KEY. */
    pqlab_status (*check_public_key)(const pqlab_kem *kem, const uint8_t *public_key);
    pqlab_status (*check_format)(const pqlab_kem *kem, const uint8_t *secret_key);
    /* The whole check, format included. It also writes the public key, unless that is null. */
    pqlab_status (*check_secret_key)(const pqlab_kem *kem, uint8_t *public_key,
                                     const uint8_t *secret_key);
};

/* Supplies a family's operations. It must stand in the file that defines the family's sets. */
#define PQLAB_KEM_FAMILY(name, keygen_with, encaps_with, decaps_with, check_public_key_with,       \
                         check_format_with, check_secret_key_with)                                 \
    PQLAB_LINK_MASKED_##name PQLAB_ENTRY(kem, name, keygen) = (keygen_with);                       \
    PQLAB_ENTRY(kem, name, encaps) = (encaps_with);                                                \
    PQLAB_ENTRY(kem, name, decaps) = (decaps_with);                                                \
    PQLAB_ENTRY(kem, name, check_public_key) = (check_public_key_with);                            \
    PQLAB_ENTRY(kem, name, check_format) = (check_format_with);                                    \
    PQLAB_ENTRY(kem, name, check_secret_key) = (check_secret_key_with)

/* The function that does `operation` for this set. */
#define PQLAB_KEM_OPERATION(set, operation)                                                        \
    (*PQLAB_FIND_ENTRY(PQLAB_KEM_FAMILIES, kem, operation, PQLAB_IF_LINKED, (set)->family))

/* The check of a family that takes any bytes as a public key. */
pqlab_status pqlab_kem_any_public_key(const pqlab_kem *kem, const uint8_t *public_key);

#endif

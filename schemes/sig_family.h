/* What a family of signature schemes supplies. schemes/sig.c has checked pointers and lengths
 * before it calls, and zeroes the outputs of a call that fails.
 */
#ifndef PQLAB_SCHEMES_SIG_FAMILY_H
#define PQLAB_SCHEMES_SIG_FAMILY_H

#include <pqlab/sig.h>

#include <stdbool.h>

#include "kernels/proof.h"
#include "schemes/dispatch.h"
#include "schemes/sig_twin.h"

enum { PQLAB_SIG_START_STEPS = PQLAB_TWIN_HASH_STEPS };

struct pqlab_sig_family {
    pqlab_status (*keygen)(const pqlab_sig *sig, uint8_t *public_key, uint8_t *secret_key,
                           const pqlab_random *random);
    /* Puts the hash of the public key into a new twin, in PQLAB_SIG_START_STEPS steps. */
    void (*start_mu)(const pqlab_sig *sig, pqlab_twin *twin, const uint8_t *key, bool secret);
    /* A null `random` asks for the deterministic variant. */
    pqlab_status (*sign)(const pqlab_sig *sig, uint8_t *signature, const uint8_t *mu,
                         const uint8_t *secret_key, const pqlab_random *random);
    /* Settles `proof`, which is about the public key, if the signature is valid. */
    void (*verify)(const pqlab_sig *sig, const uint8_t *signature, const uint8_t *mu,
                   const uint8_t *public_key, pqlab_proof *proof);
    /* PQLAB_OK or PQLAB_ERROR_KEY. It also writes the public key, unless that is null. */
    pqlab_status (*check_secret_key)(const pqlab_sig *sig, uint8_t *public_key,
                                     const uint8_t *secret_key);
};

/* Supplies a family's operations. It must stand in the file that defines the family's sets. */
#define PQLAB_SIG_FAMILY(name, keygen_with, start_mu_with, sign_with, verify_with,                 \
                         check_secret_key_with)                                                    \
    PQLAB_ENTRY(sig, name, keygen) = (keygen_with);                                                \
    PQLAB_ENTRY(sig, name, start_mu) = (start_mu_with);                                            \
    PQLAB_ENTRY(sig, name, sign) = (sign_with);                                                    \
    PQLAB_ENTRY(sig, name, verify) = (verify_with);                                                \
    PQLAB_ENTRY(sig, name, check_secret_key) = (check_secret_key_with)

/* The function that does `operation` for this set. */
#define PQLAB_SIG_OPERATION(set, operation)                                                        \
    (*PQLAB_FIND_ENTRY(PQLAB_SIG_FAMILIES, sig, operation, PQLAB_IF_LINKED, (set)->family))

#endif

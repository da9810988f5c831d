/* What a KEM supplies to be masked. masked/kem.c has checked pointers, lengths and the public key
 * before it calls. Afterwards it zeroes the outputs of a failure. Key generation and encapsulation
 * are audited (gadgets/audit.h): `public_out` and share 0 of s start as zeros, and all outputs
 * are debited once they return. */
#ifndef PQLAB_MASKED_KEM_FAMILY_H
#define PQLAB_MASKED_KEM_FAMILY_H

#include <pqlab/masked_kem.h>

#include <stdbool.h>

#include "kernels/proof.h"
#include "schemes/dispatch.h"

typedef struct pqlab_masked_kem pqlab_masked_kem;

/* An operation's arguments. Each uses some of them. */
typedef struct {
    const pqlab_masked_kem *set;
    const pqlab_random *coins;
    const pqlab_random *masks;
    /* Encapsulation's public key, or a masked key. Decapsulation's was just shared afresh. */
    const uint8_t *key;
    const uint8_t *ciphertext;
    uint8_t *public_out; /* the public key or the ciphertext */
    uint8_t *key_out;    /* takes s and z; the caller adds the public key and its hash */
    pqlab_masked_secret *secret_out;
    pqlab_proof *proof; /* that the operation has run to its end */
} pqlab_masked_job;

struct pqlab_masked_kem {
    const pqlab_kem *kem;
    size_t rank;      /* polynomials in s */
    unsigned bits;    /* in a packed coefficient of s */
    uint32_t modulus; /* of its shares */
};

struct pqlab_masked_kem_family {
    void (*describe)(pqlab_masked_kem *set, const pqlab_kem *kem);
    /* Whether s belongs to the public key. It must not use the key's shares as they are. */
    pqlab_status (*check_key)(const pqlab_masked_job *job);
    pqlab_status (*keygen)(const pqlab_masked_job *job);
    pqlab_status (*encaps)(const pqlab_masked_job *job);
    pqlab_status (*decaps)(const pqlab_masked_job *job);
};

/* Supplies a family's masked operations, in any one file. */
#define PQLAB_MASKED_KEM_FAMILY(name, describe_with, check_key_with, keygen_with, encaps_with,     \
                                decaps_with)                                                       \
    const char pqlab_masked_##name##_is_linked = 1;                                                \
    PQLAB_ENTRY(masked_kem, name, describe) = (describe_with);                                     \
    PQLAB_ENTRY(masked_kem, name, check_key) = (check_key_with);                                   \
    PQLAB_ENTRY(masked_kem, name, keygen) = (keygen_with);                                         \
    PQLAB_ENTRY(masked_kem, name, encaps) = (encaps_with);                                         \
    PQLAB_ENTRY(masked_kem, name, decaps) = (decaps_with)

/* A set brings its masked code along only where the build says that there is some. Elsewhere a
 * masked call has to name every family's. */
#ifdef PQLAB_CHOSE_MASKED
#define PQLAB_MASKED_LINKAGE PQLAB_IF_LINKED
#else
#define PQLAB_MASKED_LINKAGE
#endif

#define PQLAB_MASKED_KEM_ENTRY(kem, operation)                                                     \
    PQLAB_FIND_ENTRY(PQLAB_MASKED_KEM_FAMILIES, masked_kem, operation, PQLAB_MASKED_LINKAGE,       \
                     (kem)->family)

/* The function that does `operation` for a KEM that pqlab_masked_kem_describe has accepted. */
#define PQLAB_MASKED_KEM_OPERATION(kem, operation) (*PQLAB_MASKED_KEM_ENTRY(kem, operation))

/* Fills in `set`. False if `kem` is null or has no masked code. */
bool pqlab_masked_kem_describe(pqlab_masked_kem *set, const pqlab_kem *kem);

#endif

/* What a KEM supplies to be masked. masked/kem.c has checked pointers, lengths and the public key
 * before it calls. Afterwards it zeroes the outputs of a failure. */
#ifndef PQLAB_MASKED_KEM_FAMILY_H
#define PQLAB_MASKED_KEM_FAMILY_H

#include <pqlab/masked_kem.h>

typedef struct pqlab_masked_kem pqlab_masked_kem;

/* An operation's arguments. Each uses some of them. */
typedef struct {
    const pqlab_masked_kem *set;
    const pqlab_random *coins;
    const pqlab_random *masks;
    const uint8_t
        *key; /* encapsulation's public key, or a masked key that was just shared afresh */
    const uint8_t *ciphertext;
    uint8_t *public_out; /* the public key or the ciphertext */
    uint8_t *key_out;    /* takes s and z; the caller adds the public key and its hash */
    pqlab_masked_secret *secret_out;
} pqlab_masked_job;

struct pqlab_masked_kem {
    const pqlab_kem *kem;
    size_t rank;      /* polynomials in s */
    unsigned bits;    /* in a packed coefficient of s */
    uint32_t modulus; /* of its shares */
    /* pqlab_kem_check_secret_key, with the secret read in phases. */
    pqlab_status (*check_key)(const pqlab_kem *kem, const uint8_t *secret_key);
    pqlab_status (*keygen)(const pqlab_masked_job *job);
    pqlab_status (*encaps)(const pqlab_masked_job *job);
    pqlab_status (*decaps)(const pqlab_masked_job *job);
};

/* Each family's table, which ends with a row whose `kem` is null. */
#define FAMILY(sets) extern const pqlab_masked_kem sets[];
#include "masked/kem_families.inc"
#undef FAMILY

#endif

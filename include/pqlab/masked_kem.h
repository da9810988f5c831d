/* SPDX-License-Identifier: Apache-2.0 */
/* Key encapsulation, masked to first order. Keys, ciphertexts and shared secrets are those of
 * pqlab/kem.h. docs/security.md says what this protects against, and what it does not.
 *
 * Interrupts may be on. A function holds them off, with PRIMASK, while shares are in the core or a
 * random source runs, serves them in between, and leaves PRIMASK as it found it. An unprivileged
 * thread cannot do that: it gets PQLAB_ERROR_PRIVILEGE, and no output is written. A call
 * rewrites the masked key, so threads that share or store one need a mutex.
 *
 * Key generation and encapsulation check that each seed and noise polynomial is made and used as
 * planned. If a fault has upset that, they zero their outputs and return PQLAB_ERROR_FAULT.
 *
 * What may leak: the parameter set, public keys and ciphertexts, and anything at second order.
 * What may alias: nothing, but `import_key` may work in place, and zeroes the key if it fails.
 * A masked key must be word-aligned; other buffers need no alignment.
 */
#ifndef PQLAB_MASKED_KEM_H
#define PQLAB_MASKED_KEM_H

#include <pqlab/kem.h>
#include <pqlab/masked_seed.h>

#ifdef __cplusplus
extern "C" {
#endif

/* 32 bytes as two shares, whose XOR they are. */
typedef struct {
    uint32_t share[2][PQLAB_KEM_SHARED_SECRET_BYTES / 4];
} pqlab_masked_secret;

/* Enough for the masked key of any set. */
#define PQLAB_MASKED_KEM_MAX_KEY_BYTES 4736

/* The size of a masked secret key, or 0 if this build cannot mask `kem`. It is a standard secret
 * key that holds share 0 of s and of z, followed by share 1 of s and of z. The shares of z are
 * Boolean; those of s add up modulo the scheme's q. */
size_t pqlab_masked_kem_key_bytes(const pqlab_kem *kem);

/* Below, `coins` decides the result and `masks` does not. They may be one source. Each secret is
 * drawn as two shares, in two calls of `coins`, so it never exists whole. If either source fails,
 * the result is PQLAB_ERROR_RANDOM, outputs are zeroed, and a key that was passed in still works.
 *
 * The secret is the XOR of those two draws. Two equal draws count as a failure, and so do masks
 * that are constant or repeat. pqlab/random.h has the rules for a source.
 */

/* Makes a key pair, with the secret key in shares. Here and below, `masked_key_bytes` is what
 * pqlab_masked_kem_key_bytes returns. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_kem_keygen(const pqlab_kem *kem, uint8_t *public_key,
                                     size_t public_key_bytes, uint8_t *masked_key,
                                     size_t masked_key_bytes, const pqlab_random *coins,
                                     const pqlab_random *masks);

/* Makes the key pair that pqlab_kem_keygen_from_seed makes from the XOR of `seed0` and `seed1`,
 * which may be any value. It only reads them, so they may lie in flash, and it shares the seed
 * afresh as it does so. Shares that overlap are refused. Blank ones give PQLAB_ERROR_KEY.
 * pqlab/masked_seed.h says which those are, and how to store a seed. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_kem_keygen_from_seed(const pqlab_kem *kem, uint8_t *public_key,
                                               size_t public_key_bytes, uint8_t *masked_key,
                                               size_t masked_key_bytes, const uint8_t *seed0,
                                               const uint8_t *seed1, size_t seed_bytes,
                                               const pqlab_random *masks);

/* Makes a shared secret, in shares, and the ciphertext that carries it. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_kem_encaps(const pqlab_kem *kem, uint8_t *ciphertext,
                                     size_t ciphertext_bytes, pqlab_masked_secret *shared_secret,
                                     const uint8_t *public_key, size_t public_key_bytes,
                                     const pqlab_random *coins, const pqlab_random *masks);

/* Recovers the shared secret, in shares. It first shares the key afresh, in place, so the key must
 * be in RAM. A bad ciphertext of the right length gives a pseudorandom secret and PQLAB_OK. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_kem_decaps(const pqlab_kem *kem, pqlab_masked_secret *shared_secret,
                                     const uint8_t *ciphertext, size_t ciphertext_bytes,
                                     uint8_t *masked_key, size_t masked_key_bytes,
                                     const pqlab_random *masks);

/* Checks a masked key in its shares, as pqlab_kem_check_secret_key would check the key that they
 * make: PQLAB_OK or PQLAB_ERROR_KEY. It finds damage in either share of s, the public key or its
 * hash, and releases only that verdict. It only reads the key, which may lie in flash.
 *
 * Any bytes are a z, so no check can see damage there. And someone who can write to your
 * storage would learn from the verdicts. Store the key under a MAC, or at least a checksum. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_kem_check_key(const pqlab_kem *kem, const uint8_t *masked_key,
                                        size_t masked_key_bytes, const pqlab_random *masks);

/* Shares a masked key afresh, in place. Stored shares are the same after every reset, so that each
 * can be measured again and again. Load the key, refresh it and store it again before you use it.
 * It does not check the key. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_kem_refresh_key(const pqlab_kem *kem, uint8_t *masked_key,
                                          size_t masked_key_bytes, const pqlab_random *masks);

/* Shares a standard secret key. PQLAB_ERROR_KEY if pqlab_kem_check_secret_key would refuse it. It
 * handles the secret in the clear, so it is not protected. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_kem_import_key(const pqlab_kem *kem, uint8_t *masked_key,
                                         size_t masked_key_bytes, const uint8_t *secret_key,
                                         size_t secret_key_bytes, const pqlab_random *masks);

/* Joins a masked key into a standard secret key. That is in the clear, so it is not protected. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_kem_export_key(const pqlab_kem *kem, uint8_t *secret_key,
                                         size_t secret_key_bytes, const uint8_t *masked_key,
                                         size_t masked_key_bytes, const pqlab_random *masks);

/* Joins the shares of a shared secret. That is in the clear, so it is not protected. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_secret_export(uint8_t out[PQLAB_KEM_SHARED_SECRET_BYTES],
                                        const pqlab_masked_secret *secret,
                                        const pqlab_random *masks);

#ifdef __cplusplus
}
#endif

#endif

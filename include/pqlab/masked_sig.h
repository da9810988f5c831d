/* SPDX-License-Identifier: Apache-2.0 */
/* Key generation and signing, masked to first order. Keys and signatures are those of pqlab/sig.h,
 * which also verifies: that needs no secret. docs/security.md says what this protects against, and
 * what it does not.
 *
 * Interrupts may be on. A function holds them off, with PRIMASK, while shares are in the core or a
 * random source runs, serves them in between, and leaves PRIMASK as it found it. An unprivileged
 * thread cannot do that: it gets PQLAB_ERROR_PRIVILEGE, and no output is written. A call
 * rewrites the masked key, so threads that share or store one need a mutex.
 *
 * What may leak: the parameter set, public keys, messages, t0, what PQLAB_RELEASES in pqlab/lab.h
 * lists, and anything at second order.
 * What may alias: nothing, but `import_key` may work in place, and zeroes the key if it fails.
 * A masked key must be word-aligned; other buffers need no alignment.
 */
#ifndef PQLAB_MASKED_SIG_H
#define PQLAB_MASKED_SIG_H

#include <pqlab/masked_seed.h>
#include <pqlab/sig.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Enough for the masked key of any set. */
#define PQLAB_MASKED_SIG_MAX_KEY_BYTES 6368

/* The size of a masked secret key, or 0 if this build cannot mask `sig`. It is a standard secret
 * key that holds share 0 of K, s1 and s2, followed by share 1 of the same. All shares are Boolean.
 * Its first sig->secret_key_bytes may be given to pqlab_sig_hash_start, which reads only tr. */
size_t pqlab_masked_sig_key_bytes(const pqlab_sig *sig);

/* Below, `coins` decides the result and `masks` does not. They may be one source. Each 32 bytes of
 * coins are drawn as two shares, in two calls. If either source fails, the result is
 * PQLAB_ERROR_RANDOM, outputs are zeroed, and a key that was passed in still works.
 *
 * The secret is the XOR of those two draws. Two equal draws count as a failure, and so do masks
 * that are constant or repeat. pqlab/random.h has the rules for a source.
 */

/* Makes a key pair, with the secret key in shares. Here and below, `masked_key_bytes` is what
 * pqlab_masked_sig_key_bytes returns. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_sig_keygen(const pqlab_sig *sig, uint8_t *public_key,
                                     size_t public_key_bytes, uint8_t *masked_key,
                                     size_t masked_key_bytes, const pqlab_random *coins,
                                     const pqlab_random *masks);

/* Makes the key pair that pqlab_sig_keygen_from_seed makes from the XOR of `seed0` and `seed1`,
 * which may be any value. It only reads them, so they may lie in flash, and it shares the seed
 * afresh as it does so. Shares that overlap are refused. Blank ones give PQLAB_ERROR_KEY.
 * pqlab/masked_seed.h says which those are, and how to store a seed. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_sig_keygen_from_seed(const pqlab_sig *sig, uint8_t *public_key,
                                               size_t public_key_bytes, uint8_t *masked_key,
                                               size_t masked_key_bytes, const uint8_t *seed0,
                                               const uint8_t *seed1, size_t seed_bytes,
                                               const pqlab_random *masks);

/* Sign as pqlab_sig_sign, pqlab_sig_sign_mu and pqlab_sig_sign_digest do. They first share the key
 * afresh, in place, so it must be in RAM. `coins` may be &pqlab_deterministic.
 *
 * The message is hashed twice, and the signature is verified before the call returns. If a fault
 * or a damaged key has spoilt it, it is zeroed, and the status is PQLAB_ERROR_FAULT. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_sig_sign(const pqlab_sig *sig, uint8_t *signature, size_t signature_bytes,
                                   const uint8_t *message, size_t message_bytes,
                                   const uint8_t *context, size_t context_bytes,
                                   uint8_t *masked_key, size_t masked_key_bytes,
                                   const pqlab_random *coins, const pqlab_random *masks);
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_sig_sign_mu(const pqlab_sig *sig, uint8_t *signature,
                                      size_t signature_bytes, const uint8_t mu[PQLAB_SIG_MU_BYTES],
                                      uint8_t *masked_key, size_t masked_key_bytes,
                                      const pqlab_random *coins, const pqlab_random *masks);
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_sig_sign_digest(const pqlab_sig *sig, uint8_t *signature,
                                          size_t signature_bytes, pqlab_prehash prehash,
                                          const uint8_t *digest, size_t digest_bytes,
                                          const uint8_t *context, size_t context_bytes,
                                          uint8_t *masked_key, size_t masked_key_bytes,
                                          const pqlab_random *coins, const pqlab_random *masks);

/* Checks a masked key in its shares, as pqlab_sig_check_secret_key would check the key that they
 * make: PQLAB_OK or PQLAB_ERROR_KEY. It finds damage in either share of s1 or s2, or in rho, tr or
 * t0, and releases only that verdict. It only reads the key, which may lie in flash.
 *
 * Any bytes are a K, so no check can see damage there. And someone who can write to your
 * storage would learn from the verdicts. Store the key under a MAC, or at least a checksum. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_sig_check_key(const pqlab_sig *sig, const uint8_t *masked_key,
                                        size_t masked_key_bytes, const pqlab_random *masks);

/* Shares a masked key afresh, in place. Stored shares are the same after every reset, so that each
 * can be measured again and again. Load the key, refresh it and store it again before you use it.
 * It does not check the key. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_sig_refresh_key(const pqlab_sig *sig, uint8_t *masked_key,
                                          size_t masked_key_bytes, const pqlab_random *masks);

/* Shares a standard secret key. PQLAB_ERROR_KEY if pqlab_sig_check_secret_key would refuse it. It
 * handles the secret in the clear, so it is not protected. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_sig_import_key(const pqlab_sig *sig, uint8_t *masked_key,
                                         size_t masked_key_bytes, const uint8_t *secret_key,
                                         size_t secret_key_bytes, const pqlab_random *masks);

/* Joins a masked key into a standard secret key. That is in the clear, so it is not protected. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_sig_export_key(const pqlab_sig *sig, uint8_t *secret_key,
                                         size_t secret_key_bytes, const uint8_t *masked_key,
                                         size_t masked_key_bytes, const pqlab_random *masks);

#ifdef __cplusplus
}
#endif

#endif

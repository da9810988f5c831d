/* SPDX-License-Identifier: Apache-2.0 */
/* Digital signatures, unmasked: ML-DSA (FIPS 204) and round-3 Dilithium.
 *
 * What may leak: the decisions of kernels/public.h, such as which attempts are rejected. No other
 * branch or address depends on a secret, but power and EM emissions do.
 * What may alias: nothing. Buffers need no alignment. A buffer of length 0 may be null.
 */
#ifndef PQLAB_SIG_H
#define PQLAB_SIG_H

#include <pqlab/random.h>
#include <pqlab/sets.h>
#include <pqlab/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The size of mu, the hash of a public key and a message. Signing needs no more of the message. */
#define PQLAB_SIG_MU_BYTES 64

/* One parameter set. Sizes are in bytes; the `random_bytes` are what an operation draws. */
typedef struct pqlab_sig {
    const char *name;
    size_t public_key_bytes;
    size_t secret_key_bytes;
    size_t signature_bytes;
    size_t max_context_bytes; /* 255 for ML-DSA; Dilithium has no context */
    size_t keygen_random_bytes;
    size_t sign_random_bytes; /* unless it signs deterministically */
    size_t seed_bytes;
    size_t min_digest_bytes; /* the shortest digest as strong as the set; 0 for Dilithium */
    /* Private to the library. */
    size_t family;
    const void *parameters;
} pqlab_sig;

/* Pass its address as a signing function's `random` for the deterministic variant. Nothing else
 * accepts it. */
extern const pqlab_random pqlab_deterministic;

/* The parameter sets of this build, from index 0; null past the last. */
const pqlab_sig *pqlab_sig_at(size_t index);

/* The parameter set with this name, such as "ml-dsa-65"; null if there is none. */
const pqlab_sig *pqlab_sig_find(const char *name);

/* Makes a key pair. Here and below, a key's length must be exactly the one that `sig` gives. */
PQLAB_MUST_CHECK
pqlab_status pqlab_sig_keygen(const pqlab_sig *sig, uint8_t *public_key, size_t public_key_bytes,
                              uint8_t *secret_key, size_t secret_key_bytes,
                              const pqlab_random *random);

/* Makes the key pair that pqlab_sig_keygen would if it drew `seed`, of `sig->seed_bytes`: the xi of
 * FIPS 204, algorithm 6, as PKCS#8 stores it. Keep a seed as secret as its key. */
PQLAB_MUST_CHECK
pqlab_status pqlab_sig_keygen_from_seed(const pqlab_sig *sig, uint8_t *public_key,
                                        size_t public_key_bytes, uint8_t *secret_key,
                                        size_t secret_key_bytes, const uint8_t *seed,
                                        size_t seed_bytes);

/* Whether the parts of a secret key belong together: PQLAB_OK or PQLAB_ERROR_KEY. s1 and s2 must be
 * in range, and t = A s1 + s2 must give the key's t0 and tr. Call it once, when a key is imported.
 * No check can see a change in K, and signatures verify with any K. */
PQLAB_MUST_CHECK
pqlab_status pqlab_sig_check_secret_key(const pqlab_sig *sig, const uint8_t *secret_key,
                                        size_t secret_key_bytes);

/* Checks a secret key in the same way, and gives its public key. To learn whether a public key
 * belongs to a secret key, compare it with this one. */
PQLAB_MUST_CHECK
pqlab_status pqlab_sig_derive_public_key(const pqlab_sig *sig, uint8_t *public_key,
                                         size_t public_key_bytes, const uint8_t *secret_key,
                                         size_t secret_key_bytes);

/* Signs a message: ML-DSA.Sign (FIPS 204, algorithm 2). `context` has at most
 * `sig->max_context_bytes`, and `signature_bytes` is `sig->signature_bytes`.
 *
 * PQLAB_ERROR_KEY means that s1 or s2 is out of range, or that 814 attempts in a row were rejected.
 * A sound key does that with a chance below 2^-256. A key that pqlab_sig_check_secret_key refuses
 * for another reason gives a signature that may fail to verify.
 *
 * Dilithium uses its random bytes unhashed, so a source that repeats gives the key away. */
PQLAB_MUST_CHECK
pqlab_status pqlab_sig_sign(const pqlab_sig *sig, uint8_t *signature, size_t signature_bytes,
                            const uint8_t *message, size_t message_bytes, const uint8_t *context,
                            size_t context_bytes, const uint8_t *secret_key,
                            size_t secret_key_bytes, const pqlab_random *random);

/* ML-DSA.Verify (algorithm 3). PQLAB_OK means valid. Any other signature, even one of the wrong
 * length, gives PQLAB_ERROR_SIGNATURE. Each test is made twice, and PQLAB_ERROR_FAULT means that
 * the two disagree. Take every status but PQLAB_OK as a refusal. */
PQLAB_MUST_CHECK
pqlab_status pqlab_sig_verify(const pqlab_sig *sig, const uint8_t *signature,
                              size_t signature_bytes, const uint8_t *message, size_t message_bytes,
                              const uint8_t *context, size_t context_bytes,
                              const uint8_t *public_key, size_t public_key_bytes);

/* Sign and verify a mu that was computed elsewhere, or piece by piece as below. */
PQLAB_MUST_CHECK
pqlab_status pqlab_sig_sign_mu(const pqlab_sig *sig, uint8_t *signature, size_t signature_bytes,
                               const uint8_t mu[PQLAB_SIG_MU_BYTES], const uint8_t *secret_key,
                               size_t secret_key_bytes, const pqlab_random *random);
PQLAB_MUST_CHECK
pqlab_status pqlab_sig_verify_mu(const pqlab_sig *sig, const uint8_t *signature,
                                 size_t signature_bytes, const uint8_t mu[PQLAB_SIG_MU_BYTES],
                                 const uint8_t *public_key, size_t public_key_bytes);

/* Computes mu from a message in pieces: start, any number of updates, finish. It holds no secret.
 * Its contents are private to the library. Each step gives PQLAB_ERROR_FAULT if it notices a fault,
 * so use mu only if all gave PQLAB_OK. */
typedef struct {
    uint32_t state[50];
    size_t rate;
    size_t position;
} pqlab_sig_hash;

/* Starts mu. `key` is the public key or the secret key, told apart by its length; both give the
 * same mu. */
PQLAB_MUST_CHECK
pqlab_status pqlab_sig_hash_start(const pqlab_sig *sig, pqlab_sig_hash *hash,
                                  const uint8_t *context, size_t context_bytes, const uint8_t *key,
                                  size_t key_bytes);

/* Starts mu for a message that is already M', as in Sign_internal (algorithm 7): adds no prefix.
 * For Dilithium it is the same as a start with no context. */
PQLAB_MUST_CHECK
pqlab_status pqlab_sig_hash_start_internal(const pqlab_sig *sig, pqlab_sig_hash *hash,
                                           const uint8_t *key, size_t key_bytes);

/* Adds the next piece of the message. PQLAB_ERROR_ARGUMENT if `hash` is not running. */
PQLAB_MUST_CHECK
pqlab_status pqlab_sig_hash_update(pqlab_sig_hash *hash, const uint8_t *piece, size_t piece_bytes);

/* Writes mu. After this, `hash` must be started again. */
PQLAB_MUST_CHECK
pqlab_status pqlab_sig_hash_finish(pqlab_sig_hash *hash, uint8_t mu[PQLAB_SIG_MU_BYTES]);

/* The function that made a digest for HashML-DSA (FIPS 204, section 5.4): one of the values below.
 * SHAKE128 gives 32 bytes, and SHAKE256 gives 64.
 *
 * Two messages with one digest share their signatures, so a digest below `sig->min_digest_bytes`
 * makes the set weaker than it claims: SHA-256 is enough for ML-DSA-44 alone. Such a function gives
 * PQLAB_ERROR_ARGUMENT unless you OR in PQLAB_PREHASH_ALLOW_WEAKER, which changes no signature. */
typedef unsigned pqlab_prehash;
enum {
    PQLAB_PREHASH_SHA2_256 = 1,
    PQLAB_PREHASH_SHA2_384 = 2,
    PQLAB_PREHASH_SHA2_512 = 3,
    PQLAB_PREHASH_SHA2_224 = 4,
    PQLAB_PREHASH_SHA2_512_224 = 5,
    PQLAB_PREHASH_SHA2_512_256 = 6,
    PQLAB_PREHASH_SHA3_224 = 7,
    PQLAB_PREHASH_SHA3_256 = 8,
    PQLAB_PREHASH_SHA3_384 = 9,
    PQLAB_PREHASH_SHA3_512 = 10,
    PQLAB_PREHASH_SHAKE128 = 11,
    PQLAB_PREHASH_SHAKE256 = 12,
    PQLAB_PREHASH_ALLOW_WEAKER = 0x80,
};

/* The length that the functions below require of a digest, or 0 if they refuse `prehash` for this
 * set. Dilithium has no such variant. */
size_t pqlab_sig_digest_bytes(const pqlab_sig *sig, pqlab_prehash prehash);

/* HashML-DSA.Sign and HashML-DSA.Verify (algorithms 4 and 5), of a message that the caller has
 * hashed. In all else they are pqlab_sig_sign and pqlab_sig_verify, but neither kind of signature
 * verifies as the other. */
PQLAB_MUST_CHECK
pqlab_status pqlab_sig_sign_digest(const pqlab_sig *sig, uint8_t *signature, size_t signature_bytes,
                                   pqlab_prehash prehash, const uint8_t *digest,
                                   size_t digest_bytes, const uint8_t *context,
                                   size_t context_bytes, const uint8_t *secret_key,
                                   size_t secret_key_bytes, const pqlab_random *random);
PQLAB_MUST_CHECK
pqlab_status pqlab_sig_verify_digest(const pqlab_sig *sig, const uint8_t *signature,
                                     size_t signature_bytes, pqlab_prehash prehash,
                                     const uint8_t *digest, size_t digest_bytes,
                                     const uint8_t *context, size_t context_bytes,
                                     const uint8_t *public_key, size_t public_key_bytes);

/* The mu of HashML-DSA, for pqlab_masked_sig_sign_mu. `key` is as in pqlab_sig_hash_start. */
PQLAB_MUST_CHECK
pqlab_status pqlab_sig_digest_mu(const pqlab_sig *sig, uint8_t mu[PQLAB_SIG_MU_BYTES],
                                 pqlab_prehash prehash, const uint8_t *digest, size_t digest_bytes,
                                 const uint8_t *context, size_t context_bytes, const uint8_t *key,
                                 size_t key_bytes);

#ifdef __cplusplus
}
#endif

#endif

/* SPDX-License-Identifier: Apache-2.0 */
/* Key encapsulation, unmasked.
 *
 * What may leak: no branch or address depends on a secret, but power and EM emissions do.
 * What may alias: nothing. Buffers need no alignment.
 */
#ifndef PQLAB_KEM_H
#define PQLAB_KEM_H

#include <pqlab/random.h>
#include <pqlab/sets.h>
#include <pqlab/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The size of a shared secret, in every parameter set. */
#define PQLAB_KEM_SHARED_SECRET_BYTES 32

/* One parameter set. Sizes are in bytes; the `random_bytes` are what an operation draws. */
typedef struct pqlab_kem {
    const char *name;
    size_t public_key_bytes;
    size_t secret_key_bytes;
    size_t ciphertext_bytes;
    size_t keygen_random_bytes; /* sntrup761 draws 3,044 more about once in 10^9 keys */
    size_t encaps_random_bytes;
    size_t seed_bytes; /* 0 for NTRU and NTRU Prime, which define no seed */
    /* Private to the library. */
    size_t family;
    const void *parameters;
} pqlab_kem;

/* The parameter sets of this build, from index 0; null past the last. */
const pqlab_kem *pqlab_kem_at(size_t index);

/* The parameter set with this name, such as "saber"; null if there is none. */
const pqlab_kem *pqlab_kem_find(const char *name);

/* Makes a key pair. Here and below, each length must be exactly the one that `kem` gives. */
PQLAB_MUST_CHECK
pqlab_status pqlab_kem_keygen(const pqlab_kem *kem, uint8_t *public_key, size_t public_key_bytes,
                              uint8_t *secret_key, size_t secret_key_bytes,
                              const pqlab_random *random);

/* Makes the key pair that pqlab_kem_keygen would if it drew `seed`, of `kem->seed_bytes`. For
 * ML-KEM and Kyber that is d || z (FIPS 203, algorithm 16), as PKCS#8 stores it. For Saber it is
 * the coins of the matrix, the seed of s, and z. Keep a seed as secret as its key. A set without a
 * seed gives PQLAB_ERROR_ARGUMENT. */
PQLAB_MUST_CHECK
pqlab_status pqlab_kem_keygen_from_seed(const pqlab_kem *kem, uint8_t *public_key,
                                        size_t public_key_bytes, uint8_t *secret_key,
                                        size_t secret_key_bytes, const uint8_t *seed,
                                        size_t seed_bytes);

/* Whether a public key is well formed: PQLAB_OK or PQLAB_ERROR_KEY. For ML-KEM this is the input
 * check of FIPS 203, section 7.2, which encapsulation makes by itself. Any bytes are a public key
 * of the other schemes. */
PQLAB_MUST_CHECK
pqlab_status pqlab_kem_check_public_key(const pqlab_kem *kem, const uint8_t *public_key,
                                        size_t public_key_bytes);

/* Whether the parts of a secret key belong together: PQLAB_OK or PQLAB_ERROR_KEY. It recomputes how
 * the secret relates to the public key, and draws nothing. Decapsulation does not check its key, so
 * call this once, when a key is imported. docs/reference/key-formats.md lists what each scheme's
 * key must have. No check can see a change in the secret of implicit rejection, such as ML-KEM's z.
 */
PQLAB_MUST_CHECK
pqlab_status pqlab_kem_check_secret_key(const pqlab_kem *kem, const uint8_t *secret_key,
                                        size_t secret_key_bytes);

/* The quick part of that check. For ML-KEM it is just the input check of FIPS 203, section 7.3,
 * which validation suites ask for. It passes a key whose secret is not that of its public key. */
PQLAB_MUST_CHECK
pqlab_status pqlab_kem_check_secret_key_format(const pqlab_kem *kem, const uint8_t *secret_key,
                                               size_t secret_key_bytes);

/* Checks a secret key as pqlab_kem_check_secret_key does, and gives its public key. To learn
 * whether a public key belongs to a secret key, compare it with this one. */
PQLAB_MUST_CHECK
pqlab_status pqlab_kem_derive_public_key(const pqlab_kem *kem, uint8_t *public_key,
                                         size_t public_key_bytes, const uint8_t *secret_key,
                                         size_t secret_key_bytes);

/* Makes a shared secret and the ciphertext that carries it. A public key that fails its check gives
 * PQLAB_ERROR_KEY. */
PQLAB_MUST_CHECK
pqlab_status pqlab_kem_encaps(const pqlab_kem *kem, uint8_t *ciphertext, size_t ciphertext_bytes,
                              uint8_t shared_secret[PQLAB_KEM_SHARED_SECRET_BYTES],
                              const uint8_t *public_key, size_t public_key_bytes,
                              const pqlab_random *random);

/* Recovers the shared secret. A bad ciphertext of the right length gives a pseudorandom secret
 * and PQLAB_OK. A Saber or NTRU Prime key with a coefficient out of range gives PQLAB_ERROR_KEY. */
PQLAB_MUST_CHECK
pqlab_status pqlab_kem_decaps(const pqlab_kem *kem,
                              uint8_t shared_secret[PQLAB_KEM_SHARED_SECRET_BYTES],
                              const uint8_t *ciphertext, size_t ciphertext_bytes,
                              const uint8_t *secret_key, size_t secret_key_bytes);

#ifdef __cplusplus
}
#endif

#endif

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

/* Whether a key is well formed: PQLAB_OK or PQLAB_ERROR_KEY. For ML-KEM these are the input checks
 * of FIPS 203, sections 7.2 and 7.3. Encapsulation checks the public key by itself. Decapsulation
 * does not check the secret key, as that takes a hash: check it once, when it is imported.
 *
 * Any bytes are a public key of the other schemes. Kyber's secret key gets ML-KEM's check, and
 * Saber's must have its coefficients in range. NTRU's must hold f and its inverse mod 3. NTRU
 * Prime's must have its coefficients in range, the set's weight, and its public key's hash. */
PQLAB_MUST_CHECK
pqlab_status pqlab_kem_check_public_key(const pqlab_kem *kem, const uint8_t *public_key,
                                        size_t public_key_bytes);
PQLAB_MUST_CHECK
pqlab_status pqlab_kem_check_secret_key(const pqlab_kem *kem, const uint8_t *secret_key,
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

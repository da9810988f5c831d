/* The KEMs' public functions: the checks that all families share. */
#include <pqlab/kem.h>

#include "kernels/ct.h"
#include "schemes/kem_family.h"
#include "schemes/seed_source.h"

pqlab_status pqlab_kem_keygen(const pqlab_kem *kem, uint8_t *public_key, size_t public_key_bytes,
                              uint8_t *secret_key, size_t secret_key_bytes,
                              const pqlab_random *random) {
    if (!kem || !public_key || !secret_key || !random || !random->fill ||
        public_key_bytes != kem->public_key_bytes || secret_key_bytes != kem->secret_key_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    const pqlab_status status =
        PQLAB_KEM_OPERATION(kem, keygen)(kem, public_key, secret_key, random);
    if (status != PQLAB_OK) {
        pqlab_wipe(public_key, public_key_bytes);
        pqlab_wipe(secret_key, secret_key_bytes);
    }
    return status;
}

pqlab_status pqlab_kem_keygen_from_seed(const pqlab_kem *kem, uint8_t *public_key,
                                        size_t public_key_bytes, uint8_t *secret_key,
                                        size_t secret_key_bytes, const uint8_t *seed,
                                        size_t seed_bytes) {
    if (!kem || !seed || seed_bytes == 0 || seed_bytes != kem->seed_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_seed_source source = {seed, seed_bytes};
    const pqlab_random coins = {pqlab_seed_fill, &source};
    return pqlab_kem_keygen(kem, public_key, public_key_bytes, secret_key, secret_key_bytes,
                            &coins);
}

pqlab_status pqlab_kem_any_public_key(const pqlab_kem *kem, const uint8_t *public_key) {
    (void)kem;
    (void)public_key;
    return PQLAB_OK;
}

pqlab_status pqlab_kem_check_public_key(const pqlab_kem *kem, const uint8_t *public_key,
                                        size_t public_key_bytes) {
    if (!kem || !public_key || public_key_bytes != kem->public_key_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    return PQLAB_KEM_OPERATION(kem, check_public_key)(kem, public_key);
}

pqlab_status pqlab_kem_check_secret_key_format(const pqlab_kem *kem, const uint8_t *secret_key,
                                               size_t secret_key_bytes) {
    if (!kem || !secret_key || secret_key_bytes != kem->secret_key_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    return PQLAB_KEM_OPERATION(kem, check_format)(kem, secret_key);
}

pqlab_status pqlab_kem_check_secret_key(const pqlab_kem *kem, const uint8_t *secret_key,
                                        size_t secret_key_bytes) {
    if (!kem || !secret_key || secret_key_bytes != kem->secret_key_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    return PQLAB_KEM_OPERATION(kem, check_secret_key)(kem, NULL, secret_key);
}

pqlab_status pqlab_kem_derive_public_key(const pqlab_kem *kem, uint8_t *public_key,
                                         size_t public_key_bytes, const uint8_t *secret_key,
                                         size_t secret_key_bytes) {
    if (!kem || !public_key || !secret_key || public_key_bytes != kem->public_key_bytes ||
        secret_key_bytes != kem->secret_key_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    const pqlab_status status =
        PQLAB_KEM_OPERATION(kem, check_secret_key)(kem, public_key, secret_key);
    if (status != PQLAB_OK) {
        pqlab_wipe(public_key, public_key_bytes);
    }
    return status;
}

pqlab_status pqlab_kem_encaps(const pqlab_kem *kem, uint8_t *ciphertext, size_t ciphertext_bytes,
                              uint8_t shared_secret[PQLAB_KEM_SHARED_SECRET_BYTES],
                              const uint8_t *public_key, size_t public_key_bytes,
                              const pqlab_random *random) {
    if (!kem || !ciphertext || !shared_secret || !public_key || !random || !random->fill ||
        ciphertext_bytes != kem->ciphertext_bytes || public_key_bytes != kem->public_key_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    const pqlab_status status =
        PQLAB_KEM_OPERATION(kem, encaps)(kem, ciphertext, shared_secret, public_key, random);
    if (status != PQLAB_OK) {
        pqlab_wipe(ciphertext, ciphertext_bytes);
        pqlab_wipe(shared_secret, PQLAB_KEM_SHARED_SECRET_BYTES);
    }
    return status;
}

pqlab_status pqlab_kem_decaps(const pqlab_kem *kem,
                              uint8_t shared_secret[PQLAB_KEM_SHARED_SECRET_BYTES],
                              const uint8_t *ciphertext, size_t ciphertext_bytes,
                              const uint8_t *secret_key, size_t secret_key_bytes) {
    if (!kem || !shared_secret || !ciphertext || !secret_key ||
        ciphertext_bytes != kem->ciphertext_bytes || secret_key_bytes != kem->secret_key_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    return PQLAB_KEM_OPERATION(kem, decaps)(kem, shared_secret, ciphertext, secret_key);
}

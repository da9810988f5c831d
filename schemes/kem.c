/* The table of KEMs, and the checks that all of them share. */
#include <pqlab/kem.h>

#include <stdbool.h>

#include "kernels/ct.h"
#include "schemes/kem_family.h"

static const pqlab_kem *const kems[] = {
#include "schemes/kem_sets.inc"
    NULL,
};

const pqlab_kem *pqlab_kem_at(size_t index) {
    return index < sizeof kems / sizeof kems[0] ? kems[index] : NULL;
}

static bool same_name(const char *a, const char *b) {
    for (; *a != '\0' && *a == *b; a++, b++) {
    }
    return *a == *b;
}

const pqlab_kem *pqlab_kem_find(const char *name) {
    for (size_t i = 0; name && pqlab_kem_at(i); i++) {
        if (same_name(name, kems[i]->name)) {
            return kems[i];
        }
    }
    return NULL;
}

pqlab_status pqlab_kem_keygen(const pqlab_kem *kem, uint8_t *public_key, size_t public_key_bytes,
                              uint8_t *secret_key, size_t secret_key_bytes,
                              const pqlab_random *random) {
    if (!kem || !public_key || !secret_key || !random || !random->fill ||
        public_key_bytes != kem->public_key_bytes || secret_key_bytes != kem->secret_key_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    const pqlab_status status = kem->family->keygen(kem, public_key, secret_key, random);
    if (status != PQLAB_OK) {
        pqlab_wipe(public_key, public_key_bytes);
        pqlab_wipe(secret_key, secret_key_bytes);
    }
    return status;
}

pqlab_status pqlab_kem_check_public_key(const pqlab_kem *kem, const uint8_t *public_key,
                                        size_t public_key_bytes) {
    if (!kem || !public_key || public_key_bytes != kem->public_key_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    return kem->family->check_public_key ? kem->family->check_public_key(kem, public_key)
                                         : PQLAB_OK;
}

pqlab_status pqlab_kem_check_secret_key(const pqlab_kem *kem, const uint8_t *secret_key,
                                        size_t secret_key_bytes) {
    if (!kem || !secret_key || secret_key_bytes != kem->secret_key_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    return kem->family->check_secret_key(kem, secret_key);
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
        kem->family->encaps(kem, ciphertext, shared_secret, public_key, random);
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
    return kem->family->decaps(kem, shared_secret, ciphertext, secret_key);
}

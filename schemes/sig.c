/* The signatures' public functions: the checks that all families share. */
#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "schemes/seed_source.h"
#include "schemes/sig_mu.h"
#include "schemes/sig_verify.h"

const pqlab_random pqlab_deterministic = {NULL, NULL};

static bool can_sign(const pqlab_sig *sig, const uint8_t *signature, size_t signature_bytes,
                     const uint8_t *secret_key, size_t secret_key_bytes,
                     const pqlab_random *random) {
    return sig && signature && secret_key && signature_bytes == sig->signature_bytes &&
           secret_key_bytes == sig->secret_key_bytes && random &&
           (random->fill || random == &pqlab_deterministic);
}

/* Not inlined, so that its request has left the stack before signing starts. */
static __attribute__((noinline)) pqlab_status
hash_to_sign(const pqlab_sig *sig, uint8_t *mu, const uint8_t *message, size_t message_bytes,
             const uint8_t *context, size_t context_bytes, const uint8_t *secret_key) {
    pqlab_sig_request request;
    PQLAB_SIG_REQUEST(&request, context, context_bytes, NULL, 0, message, message_bytes);
    if (!pqlab_sig_is_message(sig, request.way)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_sig_compute_mu(sig, &request, secret_key, sig->secret_key_bytes);
    pqlab_copy(mu, request.mu, sizeof request.mu);
    return request.flaws != 0 ? PQLAB_ERROR_FAULT : PQLAB_OK;
}

static pqlab_status sign(const pqlab_sig *sig, uint8_t *signature, const uint8_t *mu,
                         const uint8_t *secret_key, const pqlab_random *random) {
    const pqlab_status status = PQLAB_SIG_OPERATION(sig, sign)(sig, signature, mu, secret_key,
                                                               random->fill ? random : NULL);
    if (status != PQLAB_OK) {
        pqlab_wipe(signature, sig->signature_bytes);
    }
    return status;
}

pqlab_status pqlab_sig_keygen(const pqlab_sig *sig, uint8_t *public_key, size_t public_key_bytes,
                              uint8_t *secret_key, size_t secret_key_bytes,
                              const pqlab_random *random) {
    if (!sig || !public_key || !secret_key || !random || !random->fill ||
        public_key_bytes != sig->public_key_bytes || secret_key_bytes != sig->secret_key_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    const pqlab_status status =
        PQLAB_SIG_OPERATION(sig, keygen)(sig, public_key, secret_key, random);
    if (status != PQLAB_OK) {
        pqlab_wipe(public_key, public_key_bytes);
        pqlab_wipe(secret_key, secret_key_bytes);
    }
    return status;
}

pqlab_status pqlab_sig_keygen_from_seed(const pqlab_sig *sig, uint8_t *public_key,
                                        size_t public_key_bytes, uint8_t *secret_key,
                                        size_t secret_key_bytes, const uint8_t *seed,
                                        size_t seed_bytes) {
    if (!sig || !seed || seed_bytes != sig->seed_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_seed_source source = {seed, seed_bytes};
    const pqlab_random coins = {pqlab_seed_fill, &source};
    return pqlab_sig_keygen(sig, public_key, public_key_bytes, secret_key, secret_key_bytes,
                            &coins);
}

pqlab_status pqlab_sig_check_secret_key(const pqlab_sig *sig, const uint8_t *secret_key,
                                        size_t secret_key_bytes) {
    if (!sig || !secret_key || secret_key_bytes != sig->secret_key_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    return PQLAB_SIG_OPERATION(sig, check_secret_key)(sig, NULL, secret_key);
}

pqlab_status pqlab_sig_derive_public_key(const pqlab_sig *sig, uint8_t *public_key,
                                         size_t public_key_bytes, const uint8_t *secret_key,
                                         size_t secret_key_bytes) {
    if (!sig || !public_key || !secret_key || public_key_bytes != sig->public_key_bytes ||
        secret_key_bytes != sig->secret_key_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    const pqlab_status status =
        PQLAB_SIG_OPERATION(sig, check_secret_key)(sig, public_key, secret_key);
    if (status != PQLAB_OK) {
        pqlab_wipe(public_key, public_key_bytes);
    }
    return status;
}

pqlab_status pqlab_sig_sign(const pqlab_sig *sig, uint8_t *signature, size_t signature_bytes,
                            const uint8_t *message, size_t message_bytes, const uint8_t *context,
                            size_t context_bytes, const uint8_t *secret_key,
                            size_t secret_key_bytes, const pqlab_random *random) {
    if (!can_sign(sig, signature, signature_bytes, secret_key, secret_key_bytes, random)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    uint8_t mu[PQLAB_SIG_MU_BYTES];
    const pqlab_status status =
        hash_to_sign(sig, mu, message, message_bytes, context, context_bytes, secret_key);
    if (status == PQLAB_ERROR_FAULT) {
        pqlab_wipe(signature, signature_bytes);
    }
    return status != PQLAB_OK ? status : sign(sig, signature, mu, secret_key, random);
}

pqlab_status pqlab_sig_verify(const pqlab_sig *sig, const uint8_t *signature,
                              size_t signature_bytes, const uint8_t *message,
                              volatile size_t message_bytes, const uint8_t *context,
                              volatile size_t context_bytes, const uint8_t *public_key,
                              size_t public_key_bytes) {
    pqlab_sig_request request;
    PQLAB_SIG_REQUEST(&request, context, context_bytes, NULL, 0, message, message_bytes);
    if (!pqlab_sig_can_verify(sig, signature, signature_bytes, public_key, public_key_bytes) ||
        !pqlab_sig_is_message(sig, request.way)) {
        return pqlab_sig_refuse(PQLAB_ERROR_ARGUMENT);
    }
    pqlab_sig_compute_mu(sig, &request, public_key, public_key_bytes);
    if (request.flaws != 0) {
        return pqlab_sig_refuse(PQLAB_ERROR_FAULT);
    }
    return pqlab_sig_decide(sig, signature, signature_bytes, request.mu, public_key);
}

pqlab_status pqlab_sig_sign_mu(const pqlab_sig *sig, uint8_t *signature, size_t signature_bytes,
                               const uint8_t mu[PQLAB_SIG_MU_BYTES], const uint8_t *secret_key,
                               size_t secret_key_bytes, const pqlab_random *random) {
    if (!can_sign(sig, signature, signature_bytes, secret_key, secret_key_bytes, random) || !mu) {
        return PQLAB_ERROR_ARGUMENT;
    }
    return sign(sig, signature, mu, secret_key, random);
}

pqlab_status pqlab_sig_verify_mu(const pqlab_sig *sig, const uint8_t *signature,
                                 size_t signature_bytes, const uint8_t mu[PQLAB_SIG_MU_BYTES],
                                 const uint8_t *public_key, size_t public_key_bytes) {
    if (!pqlab_sig_can_verify(sig, signature, signature_bytes, public_key, public_key_bytes) ||
        !mu) {
        return pqlab_sig_refuse(PQLAB_ERROR_ARGUMENT);
    }
    return pqlab_sig_decide(sig, signature, signature_bytes, mu, public_key);
}

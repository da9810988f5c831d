/* The signatures' public functions: the checks and the message hash that all families share. */
#include <pqlab/lab.h>

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "schemes/seed_source.h"
#include "schemes/sig_family.h"
#include "schemes/sig_verify.h"

const pqlab_random pqlab_deterministic = {NULL, NULL};

static bool is_buffer(const uint8_t *bytes, size_t length) {
    return bytes || length == 0;
}

static bool is_context(const pqlab_sig *sig, const uint8_t *context, size_t context_bytes) {
    return is_buffer(context, context_bytes) && context_bytes <= sig->max_context_bytes;
}

static bool is_key(const pqlab_sig *sig, const uint8_t *key, size_t key_bytes) {
    return key && (key_bytes == sig->public_key_bytes || key_bytes == sig->secret_key_bytes);
}

static bool can_sign(const pqlab_sig *sig, const uint8_t *signature, size_t signature_bytes,
                     const uint8_t *secret_key, size_t secret_key_bytes,
                     const pqlab_random *random) {
    return sig && signature && secret_key && signature_bytes == sig->signature_bytes &&
           secret_key_bytes == sig->secret_key_bytes && random &&
           (random->fill || random == &pqlab_deterministic);
}

static void start_mu(const pqlab_sig *sig, pqlab_sponge *sponge, const uint8_t *key,
                     size_t key_bytes) {
    PQLAB_STAGE(HASH);
    PQLAB_SIG_OPERATION(sig, start_mu)(sig, sponge, key, key_bytes == sig->secret_key_bytes);
}

/* What M' holds before the message (FIPS 204, algorithm 2, line 10). */
static void absorb_context(const pqlab_sig *sig, pqlab_sponge *sponge, const uint8_t *context,
                           size_t context_bytes) {
    if (sig->max_context_bytes > 0) {
        const uint8_t prefix[2] = {0, (uint8_t)context_bytes};
        pqlab_sponge_absorb(sponge, prefix, sizeof prefix);
        pqlab_sponge_absorb(sponge, context, context_bytes);
    }
}

static void finish_mu(pqlab_sponge *sponge, uint8_t *mu) {
    pqlab_sponge_finish(sponge, PQLAB_SHAKE_SUFFIX);
    pqlab_sponge_squeeze(sponge, mu, PQLAB_SIG_MU_BYTES);
}

/* Not inlined, so that its sponge has left the stack before the operation starts. */
static __attribute__((noinline)) void compute_mu(const pqlab_sig *sig, uint8_t *mu,
                                                 const uint8_t *message, size_t message_bytes,
                                                 const uint8_t *context, size_t context_bytes,
                                                 const uint8_t *key, size_t key_bytes) {
    pqlab_sponge sponge;
    start_mu(sig, &sponge, key, key_bytes);
    absorb_context(sig, &sponge, context, context_bytes);
    pqlab_sponge_absorb(&sponge, message, message_bytes);
    finish_mu(&sponge, mu);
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
    if (!can_sign(sig, signature, signature_bytes, secret_key, secret_key_bytes, random) ||
        !is_buffer(message, message_bytes) || !is_context(sig, context, context_bytes)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    uint8_t mu[PQLAB_SIG_MU_BYTES];
    compute_mu(sig, mu, message, message_bytes, context, context_bytes, secret_key,
               secret_key_bytes);
    return sign(sig, signature, mu, secret_key, random);
}

pqlab_status pqlab_sig_verify(const pqlab_sig *sig, const uint8_t *signature,
                              size_t signature_bytes, const uint8_t *message, size_t message_bytes,
                              const uint8_t *context, size_t context_bytes,
                              const uint8_t *public_key, size_t public_key_bytes) {
    if (!pqlab_sig_can_verify(sig, signature, signature_bytes, public_key, public_key_bytes) ||
        !is_buffer(message, message_bytes) || !is_context(sig, context, context_bytes)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    uint8_t mu[PQLAB_SIG_MU_BYTES];
    pqlab_wipe(mu, sizeof mu); /* it may hold that of the call before */
    compute_mu(sig, mu, message, message_bytes, context, context_bytes, public_key,
               public_key_bytes);
    return pqlab_sig_decide(sig, signature, signature_bytes, mu, public_key);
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
        return PQLAB_ERROR_ARGUMENT;
    }
    return pqlab_sig_decide(sig, signature, signature_bytes, mu, public_key);
}

/* The public header cannot name the sponge, so a hash is a copy of one. */
_Static_assert(sizeof(pqlab_sig_hash) == sizeof(pqlab_sponge), "a hash holds a sponge");

static void suspend(pqlab_sig_hash *hash, const pqlab_sponge *sponge) {
    pqlab_copy((uint8_t *)hash, (const uint8_t *)sponge, sizeof *hash);
}

/* False if `hash` is not between a start and a finish. */
static bool resume(pqlab_sponge *sponge, const pqlab_sig_hash *hash) {
    pqlab_copy((uint8_t *)sponge, (const uint8_t *)hash, sizeof *sponge);
    return sponge->rate == PQLAB_SHAKE256_RATE && sponge->position < sponge->rate;
}

pqlab_status pqlab_sig_hash_start(const pqlab_sig *sig, pqlab_sig_hash *hash,
                                  const uint8_t *context, size_t context_bytes, const uint8_t *key,
                                  size_t key_bytes) {
    if (!sig || !hash || !is_context(sig, context, context_bytes) || !is_key(sig, key, key_bytes)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_sponge sponge;
    start_mu(sig, &sponge, key, key_bytes);
    absorb_context(sig, &sponge, context, context_bytes);
    suspend(hash, &sponge);
    return PQLAB_OK;
}

pqlab_status pqlab_sig_hash_start_internal(const pqlab_sig *sig, pqlab_sig_hash *hash,
                                           const uint8_t *key, size_t key_bytes) {
    if (!sig || !hash || !is_key(sig, key, key_bytes)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_sponge sponge;
    start_mu(sig, &sponge, key, key_bytes);
    suspend(hash, &sponge);
    return PQLAB_OK;
}

pqlab_status pqlab_sig_hash_update(pqlab_sig_hash *hash, const uint8_t *piece, size_t piece_bytes) {
    pqlab_sponge sponge;
    if (!hash || !is_buffer(piece, piece_bytes) || !resume(&sponge, hash)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_sponge_absorb(&sponge, piece, piece_bytes);
    suspend(hash, &sponge);
    return PQLAB_OK;
}

pqlab_status pqlab_sig_hash_finish(pqlab_sig_hash *hash, uint8_t mu[PQLAB_SIG_MU_BYTES]) {
    pqlab_sponge sponge;
    if (!hash || !mu || !resume(&sponge, hash)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    finish_mu(&sponge, mu);
    pqlab_wipe(hash, sizeof *hash);
    return PQLAB_OK;
}

/* The public functions of pqlab/masked_sig.h. Every signature set is of this family. */
#include <pqlab/masked_sig.h>

#include "kernels/bytes.h"
#include "masked/arguments.h"
#include "masked/gadgets/audit.h"
#include "masked/mldsa/operations.h"
#include "masked/seed_source.h"

size_t pqlab_masked_sig_key_bytes(const pqlab_sig *sig) {
    return sig ? pqlab_masked_mldsa_key_bytes(sig->parameters) : 0;
}

static bool can_use(const pqlab_sig *sig, const uint8_t *key, size_t key_bytes,
                    const pqlab_random *masks) {
    return sig && pqlab_is_aligned(key) && key_bytes == pqlab_masked_sig_key_bytes(sig) &&
           pqlab_is_source(masks);
}

pqlab_status pqlab_masked_sig_keygen(const pqlab_sig *sig, uint8_t *public_key,
                                     size_t public_key_bytes, uint8_t *masked_key,
                                     size_t masked_key_bytes, const pqlab_random *coins,
                                     const pqlab_random *masks) {
    if (!can_use(sig, masked_key, masked_key_bytes, masks) || !public_key ||
        public_key_bytes != sig->public_key_bytes || !pqlab_is_source(coins)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_audit audit;
    if (!pqlab_audit_start(&audit, masks)) {
        return PQLAB_ERROR_PRIVILEGE;
    }
    const pqlab_status status =
        pqlab_masked_mldsa_keygen(sig, public_key, masked_key, coins, &audit.watch.masks);
    return pqlab_audit_end(&audit, status, masked_key, masked_key_bytes, public_key,
                           public_key_bytes);
}

pqlab_status pqlab_masked_sig_keygen_from_seed(const pqlab_sig *sig, uint8_t *public_key,
                                               size_t public_key_bytes, uint8_t *masked_key,
                                               size_t masked_key_bytes, const uint8_t *seed0,
                                               const uint8_t *seed1, size_t seed_bytes,
                                               const pqlab_random *masks) {
    if (!can_use(sig, masked_key, masked_key_bytes, masks) || !public_key ||
        public_key_bytes != sig->public_key_bytes ||
        !pqlab_are_seed_shares(seed0, seed1, seed_bytes) || seed_bytes != sig->seed_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_audit audit;
    if (!pqlab_audit_start(&audit, masks)) {
        return PQLAB_ERROR_PRIVILEGE;
    }
    pqlab_masked_seed seed;
    pqlab_audit_count(&audit.watch.masks, pqlab_masked_seed_receipt(seed0, seed1));
    pqlab_status status =
        pqlab_masked_seed_read(&seed, seed0, seed1, seed_bytes, &audit.watch.masks);
    if (status == PQLAB_OK) {
        status =
            pqlab_masked_mldsa_keygen(sig, public_key, masked_key, &seed.coins, &audit.watch.masks);
    }
    pqlab_wipe(&seed, sizeof seed);
    return pqlab_audit_end(&audit, status, masked_key, masked_key_bytes, public_key,
                           public_key_bytes);
}

static bool can_sign(const pqlab_sig *sig, const uint8_t *signature, size_t signature_bytes,
                     const uint8_t *key, size_t key_bytes, const pqlab_random *coins,
                     const pqlab_random *masks) {
    return can_use(sig, key, key_bytes, masks) && signature &&
           signature_bytes == sig->signature_bytes &&
           (coins == &pqlab_deterministic || pqlab_is_source(coins));
}

/* Signs `mu`, and keeps the signature only if it is confirmed for the claim's own mu. Always
 * inlined: a call that is skipped would leave a stale register as the status. */
PQLAB_PROOF_STEP pqlab_status sign(const pqlab_sig *sig, uint8_t *signature, const uint8_t *mu,
                                   uint8_t *const volatile *key, const pqlab_random *coins,
                                   const pqlab_random *masks, pqlab_masked_mldsa_claim *claim) {
    pqlab_mask_watch watch;
    pqlab_proof_start(&claim->proof, claim->signature);
    if (pqlab_mask_watch_start(&watch, masks) != PQLAB_OK) {
        return PQLAB_ERROR_PRIVILEGE;
    }
    const pqlab_status status = pqlab_mask_watch_end(
        &watch,
        pqlab_masked_mldsa_sign(sig, *key, signature, mu,
                                coins == &pqlab_deterministic ? NULL : coins, &watch.masks, claim));
    if (pqlab_proof_holds(&claim->proof)) {
        return pqlab_proof_status(&claim->proof, PQLAB_ERROR_FAULT);
    }
    pqlab_wipe(claim->signature, sig->signature_bytes);
    return status == PQLAB_ERROR_RANDOM || status == PQLAB_ERROR_KEY ? status : PQLAB_ERROR_FAULT;
}

/* In signing, the key's address stays in memory. In a saved register, one skipped move could make
 * it the output of any function below. */
pqlab_status pqlab_masked_sig_sign_mu(const pqlab_sig *sig, uint8_t *signature,
                                      size_t signature_bytes, const uint8_t mu[PQLAB_SIG_MU_BYTES],
                                      uint8_t *volatile masked_key, size_t masked_key_bytes,
                                      const pqlab_random *coins, const pqlab_random *masks) {
    pqlab_masked_mldsa_claim claim = {.signature = signature, .mu = mu};
    if (!can_sign(sig, signature, signature_bytes, masked_key, masked_key_bytes, coins, masks) ||
        !mu) {
        return PQLAB_ERROR_ARGUMENT;
    }
    uint8_t copy[PQLAB_SIG_MU_BYTES];
    pqlab_copy(copy, mu, sizeof copy);
    return sign(sig, signature, copy, &masked_key, coins, masks, &claim);
}

/* What a hash into mu reads. Each of the two has its own. */
typedef struct {
    const uint8_t *content; /* the message, or its digest */
    size_t content_bytes;
    const uint8_t *context;
    size_t context_bytes;
    pqlab_prehash prehash;
} message_copy;

/* As much of a secret key as mu needs: tr, in its place. The hashes get this and not the key, whose
 * address one skipped move could make their output. */
typedef struct {
    uint8_t bytes[PQLAB_MLDSA_TR_AT + PQLAB_MLDSA_WIDE_SEED_BYTES];
} key_start;

__attribute__((noinline)) static void read_tr(key_start *out, const pqlab_sig *sig,
                                              uint8_t *const volatile *key) {
    const pqlab_mldsa_parameters *p = sig->parameters;
    for (size_t i = PQLAB_MLDSA_TR_AT; i < PQLAB_MLDSA_TR_AT + (size_t)p->tr_bytes; i += 4) {
        pqlab_store32(out->bytes + i, pqlab_ct_barrier(pqlab_load32(*key + i)));
    }
}

/* These two are not inlined, so that their buffers have left the stack before signing starts. */
__attribute__((noinline)) static pqlab_status hash_message(const pqlab_sig *sig, uint8_t *mu,
                                                           const volatile message_copy *in,
                                                           uint8_t *const volatile *key) {
    key_start start;
    pqlab_sig_hash hash;
    read_tr(&start, sig, key);
    PQLAB_TRY(pqlab_sig_hash_start(sig, &hash, in->context, in->context_bytes, start.bytes,
                                   sig->secret_key_bytes));
    PQLAB_TRY(pqlab_sig_hash_update(&hash, in->content, in->content_bytes));
    return pqlab_sig_hash_finish(&hash, mu);
}

__attribute__((noinline)) static pqlab_status hash_digest(const pqlab_sig *sig, uint8_t *mu,
                                                          const volatile message_copy *in,
                                                          uint8_t *const volatile *key) {
    key_start start;
    read_tr(&start, sig, key);
    return pqlab_sig_digest_mu(sig, mu, in->prehash, in->content, in->content_bytes, in->context,
                               in->context_bytes, start.bytes, sig->secret_key_bytes);
}

/* The check of the signature would find it too if the two mu differ, but only after signing. */
PQLAB_PROOF_STEP pqlab_status hash_and_sign(__typeof__(hash_message) *hash, const pqlab_sig *sig,
                                            uint8_t *signature, size_t signature_bytes,
                                            const volatile message_copy *in,
                                            const volatile message_copy *again,
                                            uint8_t *const volatile *key, size_t key_bytes,
                                            const pqlab_random *coins, const pqlab_random *masks) {
    uint8_t mu[2][PQLAB_SIG_MU_BYTES];
    pqlab_masked_mldsa_claim claim = {.signature = signature, .mu = mu[1]};
    if (!can_sign(sig, signature, signature_bytes, *key, key_bytes, coins, masks)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    const pqlab_status first = hash(sig, mu[0], in, key);
    const pqlab_status second = hash(sig, mu[1], again, key);
    if (first == PQLAB_ERROR_ARGUMENT && second == PQLAB_ERROR_ARGUMENT) {
        return PQLAB_ERROR_ARGUMENT;
    }
    if (first != PQLAB_OK || second != PQLAB_OK || pqlab_ct_differ(mu[0], mu[1], sizeof mu[0])) {
        pqlab_wipe(claim.signature, sig->signature_bytes);
        return PQLAB_ERROR_FAULT;
    }
    return sign(sig, signature, mu[0], key, coins, masks, &claim);
}

pqlab_status pqlab_masked_sig_sign(const pqlab_sig *sig, uint8_t *signature, size_t signature_bytes,
                                   const uint8_t *message, volatile size_t message_bytes,
                                   const uint8_t *volatile context, volatile size_t context_bytes,
                                   uint8_t *volatile masked_key, size_t masked_key_bytes,
                                   const pqlab_random *coins, const pqlab_random *masks) {
    const volatile message_copy first = {message, message_bytes, context, context_bytes, 0};
    const volatile message_copy again = {message, message_bytes, context, context_bytes, 0};
    return hash_and_sign(hash_message, sig, signature, signature_bytes, &first, &again, &masked_key,
                         masked_key_bytes, coins, masks);
}

pqlab_status pqlab_masked_sig_sign_digest(const pqlab_sig *sig, uint8_t *signature,
                                          size_t signature_bytes, pqlab_prehash prehash,
                                          const uint8_t *volatile digest, size_t digest_bytes,
                                          const uint8_t *volatile context,
                                          volatile size_t context_bytes,
                                          uint8_t *volatile masked_key, size_t masked_key_bytes,
                                          const pqlab_random *coins, const pqlab_random *masks) {
    const volatile message_copy first = {digest, digest_bytes, context, context_bytes, prehash};
    const volatile message_copy again = {digest, digest_bytes, context, context_bytes, prehash};
    return hash_and_sign(hash_digest, sig, signature, signature_bytes, &first, &again, &masked_key,
                         masked_key_bytes, coins, masks);
}

pqlab_status pqlab_masked_sig_check_key(const pqlab_sig *sig, const uint8_t *masked_key,
                                        size_t masked_key_bytes, const pqlab_random *masks) {
    if (!can_use(sig, masked_key, masked_key_bytes, masks)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_mask_watch watch;
    PQLAB_TRY(pqlab_mask_watch_start(&watch, masks));
    return pqlab_mask_watch_end(
        &watch, pqlab_masked_mldsa_check_key(sig->parameters, masked_key, &watch.masks));
}

pqlab_status pqlab_masked_sig_refresh_key(const pqlab_sig *sig, uint8_t *masked_key,
                                          size_t masked_key_bytes, const pqlab_random *masks) {
    if (!can_use(sig, masked_key, masked_key_bytes, masks)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_mask_watch watch;
    PQLAB_TRY(pqlab_mask_watch_start(&watch, masks));
    return pqlab_mask_watch_end(
        &watch, pqlab_masked_mldsa_refresh_key(sig->parameters, masked_key, &watch.masks));
}

pqlab_status pqlab_masked_sig_import_key(const pqlab_sig *sig, uint8_t *masked_key,
                                         size_t masked_key_bytes, const uint8_t *secret_key,
                                         size_t secret_key_bytes, const pqlab_random *masks) {
    if (!can_use(sig, masked_key, masked_key_bytes, masks) || !secret_key ||
        secret_key_bytes != sig->secret_key_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_mask_watch watch;
    PQLAB_TRY(pqlab_mask_watch_start(&watch, masks));
    pqlab_status status =
        pqlab_masked_mldsa_import_key(sig->parameters, masked_key, secret_key, &watch.masks);
    /* The unmasked check would have the secret in registers while interrupts are served. */
    if (status == PQLAB_OK) {
        status = pqlab_masked_mldsa_check_key(sig->parameters, masked_key, &watch.masks);
    }
    return pqlab_wipe_on_failure(pqlab_mask_watch_end(&watch, status), masked_key,
                                 masked_key_bytes);
}

pqlab_status pqlab_masked_sig_export_key(const pqlab_sig *sig, uint8_t *secret_key,
                                         size_t secret_key_bytes, const uint8_t *masked_key,
                                         size_t masked_key_bytes, const pqlab_random *masks) {
    if (!can_use(sig, masked_key, masked_key_bytes, masks) || !secret_key ||
        secret_key_bytes != sig->secret_key_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_mask_watch watch;
    PQLAB_TRY(pqlab_mask_watch_start(&watch, masks));
    const pqlab_status status =
        pqlab_masked_mldsa_export_key(sig->parameters, secret_key, masked_key, &watch.masks);
    return pqlab_wipe_on_failure(pqlab_mask_watch_end(&watch, status), secret_key,
                                 secret_key_bytes);
}

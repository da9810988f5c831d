/* The masked KEMs' public functions: the checks and the steps that all families share. */
#include <pqlab/masked_kem.h>

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "masked/arguments.h"
#include "masked/key.h"
#include "masked/secret.h"
#include "masked/seed_source.h"

bool pqlab_masked_kem_describe(pqlab_masked_kem *set, const pqlab_kem *kem) {
    PQLAB_ENTRY_TYPE(masked_kem, describe) *describe =
        kem ? PQLAB_MASKED_KEM_ENTRY(kem, describe) : NULL;
    if (describe) {
        (*describe)(set, kem);
    }
    return describe != NULL;
}

/* Also false unless `key` can be a masked key of `kem`. Not inlined, so that the key's address
 * stays in no register of the caller. */
__attribute__((noinline)) static bool describe_for_key(pqlab_masked_kem *set, const pqlab_kem *kem,
                                                       const uint8_t *key, size_t bytes) {
    return pqlab_masked_kem_describe(set, kem) && pqlab_is_aligned(key) &&
           bytes == pqlab_masked_key_bytes(set);
}

size_t pqlab_masked_kem_key_bytes(const pqlab_kem *kem) {
    pqlab_masked_kem set;
    return pqlab_masked_kem_describe(&set, kem) ? pqlab_masked_key_bytes(&set) : 0;
}

static pqlab_status generate(const pqlab_masked_kem *set, uint8_t *public_key, uint8_t *key,
                             const pqlab_random *coins, const pqlab_random *masks) {
    const pqlab_kem *kem = set->kem;
    const pqlab_masked_job job = {set, coins, masks, .public_out = public_key, .key_out = key};
    pqlab_wipe(key, pqlab_masked_key_public(set));
    pqlab_wipe(public_key, kem->public_key_bytes);
    PQLAB_TRY(PQLAB_MASKED_KEM_OPERATION(kem, keygen)(&job));
    PQLAB_STAGE(HASH);
    pqlab_copy(key + pqlab_masked_key_public(set), public_key, kem->public_key_bytes);
    pqlab_sha3_256(key + pqlab_masked_key_hash(set), public_key, kem->public_key_bytes);
    for (size_t i = 0; i < set->rank; i++) {
        pqlab_audit_used(masks, key + pqlab_masked_key_s(set, 0, i));
    }
    pqlab_audit_debit_public(masks, key + pqlab_masked_key_public(set), kem->public_key_bytes);
    pqlab_audit_debit(masks, key + pqlab_masked_key_z(set, 0), key + pqlab_masked_key_z(set, 1),
                      PQLAB_MASKED_SEED_BYTES);
    pqlab_audit_close(masks);
    return PQLAB_OK;
}

pqlab_status pqlab_masked_kem_keygen(const pqlab_kem *kem, uint8_t *public_key,
                                     size_t public_key_bytes, uint8_t *masked_key,
                                     size_t masked_key_bytes, const pqlab_random *coins,
                                     const pqlab_random *masks) {
    pqlab_masked_kem set;
    if (!describe_for_key(&set, kem, masked_key, masked_key_bytes) || !public_key ||
        public_key_bytes != kem->public_key_bytes || !pqlab_is_source(coins) ||
        !pqlab_is_source(masks)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_audit audit;
    if (!pqlab_audit_start(&audit, masks)) {
        return PQLAB_ERROR_PRIVILEGE;
    }
    const pqlab_status status = generate(&set, public_key, masked_key, coins, &audit.watch.masks);
    return pqlab_audit_end(&audit, status, masked_key, masked_key_bytes, public_key,
                           public_key_bytes);
}

pqlab_status pqlab_masked_kem_keygen_from_seed(const pqlab_kem *kem, uint8_t *public_key,
                                               size_t public_key_bytes, uint8_t *masked_key,
                                               size_t masked_key_bytes, const uint8_t *seed0,
                                               const uint8_t *seed1, size_t seed_bytes,
                                               const pqlab_random *masks) {
    pqlab_masked_kem set;
    if (!describe_for_key(&set, kem, masked_key, masked_key_bytes) || !public_key ||
        public_key_bytes != kem->public_key_bytes ||
        !pqlab_are_seed_shares(seed0, seed1, seed_bytes) || seed_bytes != kem->seed_bytes ||
        !pqlab_is_source(masks)) {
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
        status = generate(&set, public_key, masked_key, &seed.coins, &audit.watch.masks);
    }
    pqlab_wipe(&seed, sizeof seed);
    return pqlab_audit_end(&audit, status, masked_key, masked_key_bytes, public_key,
                           public_key_bytes);
}

static pqlab_status encapsulate(const pqlab_masked_job *job) {
    const pqlab_kem *kem = job->set->kem;
    const pqlab_masked_secret *secret = job->secret_out;
    PQLAB_TRY(pqlab_kem_check_public_key(kem, job->key, kem->public_key_bytes));
    pqlab_wipe(job->public_out, kem->ciphertext_bytes);
    PQLAB_TRY(PQLAB_MASKED_KEM_OPERATION(kem, encaps)(job));
    pqlab_audit_debit_public(job->masks, job->public_out, kem->ciphertext_bytes);
    pqlab_audit_debit(job->masks, secret->share[0], secret->share[1], sizeof *secret->share);
    pqlab_audit_close(job->masks);
    return PQLAB_OK;
}

pqlab_status pqlab_masked_kem_encaps(const pqlab_kem *kem, uint8_t *ciphertext,
                                     size_t ciphertext_bytes, pqlab_masked_secret *shared_secret,
                                     const uint8_t *public_key, size_t public_key_bytes,
                                     const pqlab_random *coins, const pqlab_random *masks) {
    pqlab_masked_kem set;
    if (!pqlab_masked_kem_describe(&set, kem) || !ciphertext ||
        ciphertext_bytes != kem->ciphertext_bytes || !shared_secret || !public_key ||
        public_key_bytes != kem->public_key_bytes || !pqlab_is_source(coins) ||
        !pqlab_is_source(masks)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_audit audit;
    if (!pqlab_audit_start(&audit, masks)) {
        return PQLAB_ERROR_PRIVILEGE;
    }
    const pqlab_masked_job job = {&set,
                                  coins,
                                  &audit.watch.masks,
                                  public_key,
                                  .public_out = ciphertext,
                                  .secret_out = shared_secret};
    return pqlab_audit_end(&audit, encapsulate(&job), shared_secret, sizeof *shared_secret,
                           ciphertext, ciphertext_bytes);
}

/* The key's address waits in memory, like a pqlab_input_address. */
pqlab_status pqlab_masked_kem_decaps(const pqlab_kem *kem, pqlab_masked_secret *shared_secret,
                                     const uint8_t *ciphertext, size_t ciphertext_bytes,
                                     uint8_t *volatile masked_key, size_t masked_key_bytes,
                                     const pqlab_random *masks) {
    pqlab_masked_kem set;
    if (!describe_for_key(&set, kem, masked_key, masked_key_bytes) || !shared_secret ||
        !ciphertext || ciphertext_bytes != kem->ciphertext_bytes || !pqlab_is_source(masks)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    /* The output would destroy the key. A skipped move can make it so. */
    if ((uint8_t *)shared_secret == masked_key) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_mask_watch watch;
    PQLAB_TRY(pqlab_mask_watch_start(&watch, masks));
    pqlab_proof proof;
    pqlab_proof_start(&proof, ciphertext);
    pqlab_status status = pqlab_masked_key_refresh(&set, masked_key, &watch.masks);
    if (status == PQLAB_OK) {
        const pqlab_masked_job job = {&set,
                                      .masks = &watch.masks,
                                      .key = masked_key,
                                      .ciphertext = ciphertext,
                                      .secret_out = shared_secret,
                                      .proof = &proof};
        status = PQLAB_MASKED_KEM_OPERATION(kem, decaps)(&job);
    }
    if (status == PQLAB_OK && !pqlab_proof_holds(&proof)) {
        status = PQLAB_ERROR_FAULT;
    }
    return pqlab_wipe_on_failure(pqlab_mask_watch_end(&watch, status), shared_secret,
                                 sizeof *shared_secret);
}

/* The public key and its hash are public, so a fault in them may end the check at once. */
static pqlab_status check(const pqlab_masked_kem *set, const uint8_t *key,
                          const pqlab_random *masks) {
    const pqlab_kem *kem = set->kem;
    uint8_t hash[PQLAB_MASKED_SEED_BYTES];
    PQLAB_STAGE(HASH);
    pqlab_sha3_256(hash, key + pqlab_masked_key_public(set), kem->public_key_bytes);
    if (pqlab_ct_differ(hash, key + pqlab_masked_key_hash(set), sizeof hash)) {
        return PQLAB_ERROR_KEY;
    }
    const pqlab_masked_job job = {set, .masks = masks, .key = key};
    return PQLAB_MASKED_KEM_OPERATION(kem, check_key)(&job);
}

pqlab_status pqlab_masked_kem_check_key(const pqlab_kem *kem, const uint8_t *masked_key,
                                        size_t masked_key_bytes, const pqlab_random *masks) {
    pqlab_masked_kem set;
    if (!describe_for_key(&set, kem, masked_key, masked_key_bytes) || !pqlab_is_source(masks)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_mask_watch watch;
    PQLAB_TRY(pqlab_mask_watch_start(&watch, masks));
    return pqlab_mask_watch_end(&watch, check(&set, masked_key, &watch.masks));
}

pqlab_status pqlab_masked_kem_refresh_key(const pqlab_kem *kem, uint8_t *masked_key,
                                          size_t masked_key_bytes, const pqlab_random *masks) {
    pqlab_masked_kem set;
    if (!describe_for_key(&set, kem, masked_key, masked_key_bytes) || !pqlab_is_source(masks)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_mask_watch watch;
    PQLAB_TRY(pqlab_mask_watch_start(&watch, masks));
    return pqlab_mask_watch_end(&watch, pqlab_masked_key_refresh(&set, masked_key, &watch.masks));
}

pqlab_status pqlab_masked_kem_import_key(const pqlab_kem *kem, uint8_t *masked_key,
                                         size_t masked_key_bytes, const uint8_t *secret_key,
                                         size_t secret_key_bytes, const pqlab_random *masks) {
    pqlab_masked_kem set;
    if (!describe_for_key(&set, kem, masked_key, masked_key_bytes) || !secret_key ||
        secret_key_bytes != kem->secret_key_bytes || !pqlab_is_source(masks)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_mask_watch watch;
    PQLAB_TRY(pqlab_mask_watch_start(&watch, masks));
    pqlab_masked_key_import(&set, masked_key, secret_key);
    /* The unmasked check would have the secret in registers while interrupts are served. This one
     * comes before the refresh, which can hide that a coefficient was not reduced. */
    pqlab_status status = check(&set, masked_key, &watch.masks);
    if (status == PQLAB_OK) {
        status = pqlab_masked_key_refresh(&set, masked_key, &watch.masks);
    }
    return pqlab_wipe_on_failure(pqlab_mask_watch_end(&watch, status), masked_key,
                                 masked_key_bytes);
}

pqlab_status pqlab_masked_kem_export_key(const pqlab_kem *kem, uint8_t *secret_key,
                                         size_t secret_key_bytes, const uint8_t *masked_key,
                                         size_t masked_key_bytes, const pqlab_random *masks) {
    pqlab_masked_kem set;
    if (!describe_for_key(&set, kem, masked_key, masked_key_bytes) || !secret_key ||
        secret_key_bytes != kem->secret_key_bytes || !pqlab_is_source(masks)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_mask_watch watch;
    PQLAB_TRY(pqlab_mask_watch_start(&watch, masks));
    const pqlab_status status = pqlab_masked_key_export(&set, secret_key, masked_key, &watch.masks);
    return pqlab_wipe_on_failure(pqlab_mask_watch_end(&watch, status), secret_key,
                                 secret_key_bytes);
}

pqlab_status pqlab_masked_secret_export(uint8_t out[PQLAB_KEM_SHARED_SECRET_BYTES],
                                        const pqlab_masked_secret *secret,
                                        const pqlab_random *masks) {
    if (!out || !secret || !pqlab_is_source(masks)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_mask_watch watch;
    PQLAB_TRY(pqlab_mask_watch_start(&watch, masks));
    pqlab_masked_secret copy;
    pqlab_masked_secret_read(&copy, (const uint8_t *)secret->share[0],
                             (const uint8_t *)secret->share[1]);
    const pqlab_status status =
        pqlab_masked_release(PQLAB_RELEASE_EXPORT, out, copy.share[0], copy.share[1],
                             sizeof copy.share[0], 0, &watch.masks);
    pqlab_wipe(&copy, sizeof copy);
    return pqlab_wipe_on_failure(pqlab_mask_watch_end(&watch, status), out,
                                 PQLAB_KEM_SHARED_SECRET_BYTES);
}

/* Saber.KEM (round 3) in shares, and its parameter sets. */
#include "kernels/ct.h"
#include "masked/saber/pke.h"
#include "schemes/saber/secret.h"

enum { SEED_BYTES = PQLAB_SABER_SEED_BYTES };

typedef struct {
    pqlab_masked_secret message;
    pqlab_masked_secret seed;
    pqlab_masked_equality equal;
} secrets;

/* The message's place holds the matrix seed's coins, and then that seed. */
static pqlab_status keygen_work(secrets *held, const pqlab_masked_job *job) {
    pqlab_masked_saber_task task = {
        job, &held->seed, NULL, job->public_out,
        .sink = {job->public_out, PQLAB_RELEASE_PUBLIC_KEY, NULL, NULL}};
    PQLAB_TRY(pqlab_masked_secret_draw(&held->message, job->coins, job->masks));
    PQLAB_TRY(pqlab_masked_secret_draw(&held->seed, job->coins, job->masks));
    PQLAB_TRY(pqlab_masked_key_draw_z(job));
    PQLAB_TRY(pqlab_masked_hash(&held->message, NULL, PQLAB_HASH_SHAKE128, &held->message, NULL, 0,
                                job->masks));
    PQLAB_TRY(pqlab_masked_release_seed(job->public_out + job->set->rank * PQLAB_SABER_POLY_P_BYTES,
                                        &held->message, job->masks));
    return pqlab_masked_saber_run(pqlab_masked_saber_pke_keygen, &task);
}

/* Derives the pre-key and the seed from the message, and encrypts it. */
static pqlab_status encrypt(secrets *held, const pqlab_masked_job *job, const uint8_t *public_key,
                            const uint8_t *key_hash) {
    pqlab_masked_saber_task task = {
        job, &held->seed, &held->message, public_key,
        .sink = {job->public_out, PQLAB_RELEASE_CIPHERTEXT, job->ciphertext, &held->equal}};
    PQLAB_TRY(pqlab_masked_hash(job->secret_out, &held->seed, PQLAB_HASH_SHA3_512, &held->message,
                                key_hash, SEED_BYTES, job->masks));
    return pqlab_masked_saber_run(pqlab_masked_saber_pke_encrypt, &task);
}

static pqlab_status encaps_work(secrets *held, const pqlab_masked_job *job) {
    const pqlab_kem *kem = job->set->kem;
    uint8_t key_hash[SEED_BYTES];
    PQLAB_TRY(pqlab_masked_secret_draw(&held->message, job->coins, job->masks));
    PQLAB_TRY(pqlab_masked_hash(&held->message, NULL, PQLAB_HASH_SHA3_256, &held->message, NULL, 0,
                                job->masks));
    PQLAB_STAGE(HASH);
    pqlab_sha3_256(key_hash, job->key, kem->public_key_bytes);
    PQLAB_TRY(encrypt(held, job, job->key, key_hash));
    return pqlab_masked_bind_ciphertext(kem, job->secret_out, PQLAB_HASH_SHA3_256, job->public_out,
                                        job->masks);
}

/* After re-encryption the message's place holds z. */
static pqlab_status decaps_work(secrets *held, const pqlab_masked_job *job) {
    PQLAB_TRY(pqlab_masked_saber_pke_decrypt(&held->message, job));
    pqlab_masked_compare_start(&held->equal);
    PQLAB_TRY(encrypt(held, job, job->key + pqlab_masked_key_public(job->set),
                      job->key + pqlab_masked_key_hash(job->set)));
    PQLAB_STAGE(SELECT);
    pqlab_masked_key_read_z(job->set, &held->message, job->key);
    PQLAB_TRY(pqlab_masked_select(job->secret_out, &held->message, &held->equal, job->masks));
    return pqlab_masked_bind_ciphertext(job->set->kem, job->secret_out, PQLAB_HASH_SHA3_256,
                                        job->ciphertext, job->masks);
}

static pqlab_status with_secrets(pqlab_status (*work)(secrets *, const pqlab_masked_job *),
                                 const pqlab_masked_job *job) {
    secrets held;
    const pqlab_status status = work(&held, job);
    pqlab_wipe(&held, sizeof held);
    return status;
}

static pqlab_status keygen(const pqlab_masked_job *job) {
    return with_secrets(keygen_work, job);
}

static pqlab_status encaps(const pqlab_masked_job *job) {
    return with_secrets(encaps_work, job);
}

static pqlab_status decaps(const pqlab_masked_job *job) {
    return with_secrets(decaps_work, job);
}

PQLAB_PHASE uint32_t is_malformed(const pqlab_saber_parameters *set, const uint8_t *polynomial) {
    const pqlab_saber_parameters one = {1, set->mu, set->t_bits};
    return pqlab_saber_secret_is_malformed(&one, polynomial);
}

static pqlab_status check_key(const pqlab_kem *kem, const uint8_t *secret_key) {
    const pqlab_saber_parameters *set = pqlab_saber_parameters_of(kem);
    uint32_t malformed = 0;
    for (size_t j = 0; j < set->l; j++) {
        PQLAB_RUN(malformed |= is_malformed(set, secret_key + j * PQLAB_SABER_POLY_Q_BYTES));
    }
    return (pqlab_status)(malformed & PQLAB_ERROR_KEY);
}

#define SET(set_kem, l)                                                                            \
    {                                                                                              \
        &(set_kem), l, PQLAB_SABER_Q_BITS, 1U << PQLAB_SABER_Q_BITS, check_key, keygen, encaps,    \
            decaps                                                                                 \
    }

const pqlab_masked_kem pqlab_masked_saber_sets[] = {
#ifndef PQLAB_WITHOUT_LIGHTSABER
    SET(pqlab_lightsaber, 2),
#endif
#ifndef PQLAB_WITHOUT_SABER
    SET(pqlab_saber, 3),
#endif
#ifndef PQLAB_WITHOUT_FIRESABER
    SET(pqlab_firesaber, 4),
#endif
    {0},
};

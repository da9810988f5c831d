/* Saber.KEM (round 3) in shares. */
#include "kernels/bits.h"
#include "kernels/ct.h"
#include "masked/decision.h"
#include "masked/saber/check.h"
#include "masked/saber/pke.h"

enum { SEED_BYTES = PQLAB_SABER_HASH_BYTES };

typedef struct {
    pqlab_masked_secret message;
    pqlab_masked_secret seed;
    pqlab_masked_equality equal;
    pqlab_masked_decision decision;
} secrets;

PQLAB_TEMPLATE pqlab_status shake128(pqlab_masked_secret *out, pqlab_masked_secret *in,
                                     const pqlab_random *masks) {
    return pqlab_masked_hash(out, NULL, PQLAB_HASH_SHAKE128, in, NULL, 0, masks);
}

PQLAB_TEMPLATE pqlab_status sha3_256(pqlab_masked_secret *out, pqlab_masked_secret *in,
                                     const pqlab_random *masks) {
    return pqlab_masked_hash(out, NULL, PQLAB_HASH_SHA3_256, in, NULL, 0, masks);
}

/* The specification's G: (pre-key, seed of s') = SHA3-512(message || key hash). */
PQLAB_TEMPLATE pqlab_status hash_g(pqlab_masked_secret *pre_key, pqlab_masked_secret *seed,
                                   pqlab_masked_secret *message, const uint8_t *key_hash,
                                   const pqlab_random *masks) {
    return pqlab_masked_hash(pre_key, seed, PQLAB_HASH_SHA3_512, message, key_hash, SEED_BYTES,
                             masks);
}

/* Its H: turns the pre-key into the shared secret, SHA3-256(pre-key || SHA3-256(ciphertext)). */
PQLAB_TEMPLATE pqlab_status hash_h(const pqlab_kem *kem, pqlab_masked_secret *key,
                                   const uint8_t *ciphertext, const pqlab_random *masks) {
    return pqlab_masked_bind_ciphertext(kem, key, PQLAB_HASH_SHA3_256, ciphertext, masks);
}

/* The message's place holds the matrix seed's coins, and then that seed. */
static pqlab_status keygen_work(secrets *held, const pqlab_masked_job *job) {
    pqlab_masked_saber_task task = {
        job, &held->seed, NULL, job->public_out,
        .sink = {.out = job->public_out, .tag = PQLAB_RELEASE_PUBLIC_KEY}};
    pqlab_masked_secret *matrix_coins = &held->message;
    pqlab_masked_secret *matrix_seed = &held->message;
    PQLAB_TRY(pqlab_masked_secret_draw(matrix_coins, job->coins, job->masks));
    PQLAB_TRY(pqlab_masked_secret_draw(&held->seed, job->coins, job->masks));
    PQLAB_TRY(pqlab_masked_key_draw_z(job));
    PQLAB_TRY(shake128(matrix_seed, matrix_coins, job->masks));
    PQLAB_TRY(pqlab_masked_release_seed(job->public_out + job->set->rank * PQLAB_SABER_POLY_P_BYTES,
                                        matrix_seed, job->masks));
    return pqlab_masked_saber_run(pqlab_masked_saber_pke_keygen, &task);
}

/* Derives the pre-key and the seed from the message, and encrypts it. The public key
 * starts at that byte of the job's key. */
PQLAB_TEMPLATE pqlab_status encrypt(secrets *held, const pqlab_masked_job *job,
                                    pqlab_masked_secret *pre_key, size_t public_key_at,
                                    const uint8_t *key_hash, pqlab_masked_sink sink) {
    pqlab_masked_saber_task task = {job, &held->seed, &held->message, .sink = sink};
    pqlab_masked_key_locate(&task.public_key, job, public_key_at);
    PQLAB_TRY(hash_g(pre_key, &held->seed, &held->message, key_hash, job->masks));
    return pqlab_masked_saber_run(pqlab_masked_saber_pke_encrypt, &task);
}

static pqlab_status encaps_work(secrets *held, const pqlab_masked_job *job) {
    const pqlab_kem *kem = job->set->kem;
    uint8_t key_hash[SEED_BYTES];
    PQLAB_TRY(pqlab_masked_secret_draw(&held->message, job->coins, job->masks));
    PQLAB_TRY(sha3_256(&held->message, &held->message, job->masks));
    PQLAB_STAGE(HASH);
    pqlab_sha3_256(key_hash, job->key, kem->public_key_bytes);
    const pqlab_masked_sink sink = {.out = job->public_out, .tag = PQLAB_RELEASE_CIPHERTEXT};
    PQLAB_TRY(encrypt(held, job, job->secret_out, 0, key_hash, sink));
    return hash_h(kem, job->secret_out, job->public_out, job->masks);
}

/* After re-encryption the message's place holds z. */
static pqlab_status decaps_work(secrets *held, const pqlab_masked_job *job) {
    PQLAB_TRY(pqlab_masked_saber_pke_decrypt(&held->message, job));
    uint8_t key_hash[SEED_BYTES];
    pqlab_masked_key_read_hash(key_hash, job);
    const pqlab_masked_sink sink = pqlab_masked_decision_start(&held->decision, &held->equal, job);
    PQLAB_TRY(encrypt(held, job, &held->decision.secret, pqlab_masked_key_public(job->set),
                      key_hash, sink));
    PQLAB_STAGE(SELECT);
    pqlab_masked_secret *z = &held->message;
    pqlab_wipe(z, sizeof *z); /* or a skipped call would reject with the message */
    pqlab_masked_key_read_z(job->set, z, job->key);
    static const pqlab_hash h = PQLAB_HASH_SHA3_256;
    return pqlab_masked_decide(&held->decision, &held->equal, z, &h, job);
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

static void describe(pqlab_masked_kem *set, const pqlab_kem *kem) {
    *set = (pqlab_masked_kem){kem, pqlab_saber_parameters_of(kem)->l, PQLAB_SABER_Q_BITS,
                              1U << PQLAB_SABER_Q_BITS};
}

PQLAB_MASKED_KEM_FAMILY(saber, describe, pqlab_masked_saber_check, keygen, encaps, decaps);

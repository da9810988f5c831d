/* Saber.KEM: the Fujisaki-Okamoto transform with implicit rejection, and the parameter sets. */
#include <pqlab/lab.h>

#include "kernels/bits.h"
#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "kernels/public.h"
#include "kernels/sha3.h"
#include "schemes/kem_family.h"
#include "schemes/saber/key_check.h"
#include "schemes/saber/pke.h"
#include "schemes/saber/secret.h"

#define SEED_BYTES ((size_t)PQLAB_SABER_HASH_BYTES)
#define PUBLIC_KEY_BYTES(l) ((size_t)(l)*PQLAB_SABER_POLY_P_BYTES + SEED_BYTES)
#define SECRET_KEY_BYTES(l)                                                                        \
    ((size_t)(l)*PQLAB_SABER_POLY_Q_BYTES + PUBLIC_KEY_BYTES(l) + 2 * SEED_BYTES)
#define CIPHERTEXT_BYTES(l, t_bits)                                                                \
    ((size_t)(l)*PQLAB_SABER_POLY_P_BYTES + (size_t)(t_bits)*PQLAB_SABER_N / 8)

/* Where the parts of a secret key start. */
typedef struct {
    size_t public_key;
    size_t public_key_hash;
    size_t z;
} key_layout;

static key_layout layout_of(const pqlab_kem *kem) {
    const size_t z = kem->secret_key_bytes - SEED_BYTES;
    return (key_layout){z - SEED_BYTES - kem->public_key_bytes, z - SEED_BYTES, z};
}

static void prepare(pqlab_saber_encryption *job, const pqlab_kem *kem, const uint8_t *public_key,
                    uint8_t *ciphertext, const uint8_t *expected, pqlab_comparison *comparisons) {
    job->set = pqlab_saber_parameters_of(kem);
    job->public_key = public_key;
    job->ciphertext = ciphertext;
    job->expected = expected;
    job->comparisons = comparisons;
}

/* The specification's F: out = SHA3-256(public key). */
PQLAB_TEMPLATE void hash_f(const pqlab_kem *kem, uint8_t out[SEED_BYTES],
                           const uint8_t *public_key) {
    pqlab_sha3_256(out, public_key, kem->public_key_bytes);
}

/* Its G: (pre-key, the job's seed of s') = SHA3-512(the job's message || key hash). Neither G nor
 * H is inlined, which spares the stack of encryption. */
__attribute__((noinline)) static void hash_g(uint8_t pre_key[SEED_BYTES],
                                             pqlab_saber_encryption *job,
                                             const uint8_t key_hash[SEED_BYTES]) {
    pqlab_sponge sponge;
    pqlab_sponge_init(&sponge, PQLAB_SHA3_512_RATE);
    pqlab_sponge_absorb(&sponge, job->message, SEED_BYTES);
    pqlab_sponge_absorb(&sponge, key_hash, SEED_BYTES);
    pqlab_sponge_finish(&sponge, PQLAB_SHA3_SUFFIX);
    pqlab_sponge_squeeze(&sponge, pre_key, SEED_BYTES);
    pqlab_sponge_squeeze(&sponge, job->secret_seed, SEED_BYTES);
    pqlab_wipe(&sponge, sizeof sponge);
}

/* Its H: turns the pre-key into the shared secret, SHA3-256(pre-key || SHA3-256(ciphertext)). */
__attribute__((noinline)) static void hash_h(const pqlab_kem *kem, uint8_t out[SEED_BYTES],
                                             const uint8_t key[SEED_BYTES],
                                             const uint8_t *ciphertext) {
    uint8_t pair[2 * SEED_BYTES];
    PQLAB_STAGE(HASH);
    pqlab_copy(pair, key, SEED_BYTES);
    pqlab_forget_addresses();
    pqlab_sha3_256(pair + SEED_BYTES, ciphertext, kem->ciphertext_bytes);
    pqlab_sha3_256(out, pair, sizeof pair);
    pqlab_wipe(pair, sizeof pair);
}

static pqlab_status keygen(const pqlab_kem *kem, uint8_t *public_key, uint8_t *secret_key,
                           const pqlab_random *random) {
    const key_layout layout = layout_of(kem);
    uint8_t matrix_coins[SEED_BYTES];
    uint8_t secret_seed[SEED_BYTES];
    pqlab_status status = PQLAB_ERROR_RANDOM;
    if (random->fill(random->context, matrix_coins, SEED_BYTES) == 0 &&
        random->fill(random->context, secret_seed, SEED_BYTES) == 0 &&
        random->fill(random->context, secret_key + layout.z, SEED_BYTES) == 0) {
        const pqlab_saber_key_generation job = {pqlab_saber_parameters_of(kem), public_key,
                                                secret_key, secret_seed};
        PQLAB_STAGE(HASH);
        uint8_t *matrix_seed = public_key + kem->public_key_bytes - SEED_BYTES;
        pqlab_shake128(matrix_seed, SEED_BYTES, matrix_coins, SEED_BYTES);
        pqlab_saber_pke_keygen(&job);
        PQLAB_STAGE(HASH);
        pqlab_copy(secret_key + layout.public_key, public_key, kem->public_key_bytes);
        hash_f(kem, secret_key + layout.public_key_hash, public_key);
        status = PQLAB_OK;
    }
    PQLAB_STAGE(WIPE);
    pqlab_wipe(matrix_coins, sizeof matrix_coins);
    pqlab_wipe(secret_seed, sizeof secret_seed);
    pqlab_wipe_stack();
    return status;
}

static pqlab_status encaps(const pqlab_kem *kem, uint8_t *ciphertext, uint8_t *shared_secret,
                           const uint8_t *public_key, const pqlab_random *random) {
    pqlab_saber_encryption job;
    uint8_t *key_hash = job.secret_seed; /* until G gives the seed */
    uint8_t *pre_key = shared_secret;
    pqlab_status status = PQLAB_ERROR_RANDOM;
    if (random->fill(random->context, job.message, SEED_BYTES) == 0) {
        PQLAB_STAGE(HASH);
        prepare(&job, kem, public_key, ciphertext, NULL, NULL);
        pqlab_sha3_256(job.message, job.message, SEED_BYTES);
        hash_f(kem, key_hash, public_key);
        hash_g(pre_key, &job, key_hash);
        pqlab_saber_pke_encrypt(&job);
        hash_h(kem, shared_secret, pre_key, ciphertext);
        status = PQLAB_OK;
    }
    PQLAB_STAGE(WIPE);
    pqlab_wipe(&job, sizeof job);
    pqlab_wipe_stack();
    return status;
}

static pqlab_status check_format(const pqlab_kem *kem, const uint8_t *secret_key) {
    const uint32_t malformed =
        pqlab_saber_secret_is_malformed(pqlab_saber_parameters_of(kem), secret_key);
    pqlab_wipe_stack();
    return (pqlab_status)(PQLAB_PUBLIC_WORD(KEY_FORMAT, malformed) & PQLAB_ERROR_KEY);
}

/* Nothing reaches the output before both comparisons and the proof have had their say. */
static pqlab_status decaps(const pqlab_kem *kem, uint8_t *shared_secret, const uint8_t *ciphertext,
                           const uint8_t *secret_key) {
    const pqlab_input_address key = secret_key;
    uint8_t *volatile const output = shared_secret;
    struct {
        pqlab_saber_encryption job;
        pqlab_comparison comparisons[2];
        uint8_t secret[SEED_BYTES];
        uint8_t rejection[SEED_BYTES];
    } held;
    uint8_t *result = held.rejection;
    uint8_t *key_hash = held.job.secret_seed; /* until G gives the seed */
    pqlab_proof proof;
    pqlab_proof_start(&proof, ciphertext);
    prepare(&held.job, kem, NULL, NULL, ciphertext, held.comparisons);
    pqlab_forget_addresses();
    const key_layout layout = layout_of(kem);
    const uint32_t malformed =
        pqlab_saber_secret_is_malformed(pqlab_saber_parameters_of(kem), pqlab_input_at(&key, 0));
    pqlab_forget_addresses();

    /* This comes first: later, a stray store could have put the real secret over z. */
    pqlab_input_copy(result, &key, layout.z);
    pqlab_comparisons_start(held.comparisons, kem->ciphertext_bytes);
    pqlab_saber_pke_decrypt(kem, held.job.message, &key, &held.job.expected);
    PQLAB_STAGE(HASH);
    pqlab_input_copy(key_hash, &key, layout.public_key_hash);
    hash_g(held.secret, &held.job, key_hash);
    pqlab_input_pass(&held.job.public_key, &key, layout.public_key);
    pqlab_saber_pke_encrypt(&held.job);

    PQLAB_STAGE(COMPARE);
    pqlab_reject(held.secret, held.secret, result, &held.comparisons[0]);
    pqlab_reject(result, held.secret, result, &held.comparisons[1]);
    pqlab_comparisons_settle(held.comparisons, &proof, held.job.expected);
    if (!pqlab_proof_holds(&proof)) {
        pqlab_wipe(&held, sizeof held);
        pqlab_wipe_stack();
        pqlab_wipe(output, PQLAB_KEM_SHARED_SECRET_BYTES);
        return PQLAB_ERROR_FAULT;
    }
    hash_h(kem, output, result, held.job.expected);
    /* The status itself zeroes the output, so the two agree whatever has happened to it. */
    const uint32_t status =
        pqlab_ct_barrier(PQLAB_PUBLIC_WORD(KEY_FORMAT, malformed) & PQLAB_ERROR_KEY);
    pqlab_ct_zero_if(output, PQLAB_KEM_SHARED_SECRET_BYTES, pqlab_ct_nonzero(status));
    pqlab_forget_addresses();

    PQLAB_STAGE(WIPE);
    pqlab_wipe(&held, sizeof held);
    pqlab_wipe_stack();
    return (pqlab_status)(pqlab_success() | status);
}

static pqlab_status check_secret_key(const pqlab_kem *kem, uint8_t *public_key,
                                     const uint8_t *secret_key) {
    const key_layout layout = layout_of(kem);
    uint8_t key_hash[SEED_BYTES];
    if (public_key) {
        pqlab_copy(public_key, secret_key + layout.public_key, kem->public_key_bytes);
    }
    PQLAB_STAGE(HASH);
    hash_f(kem, key_hash, secret_key + layout.public_key);
    if (pqlab_ct_differ(key_hash, secret_key + layout.public_key_hash, SEED_BYTES) != 0 ||
        check_format(kem, secret_key) != PQLAB_OK) {
        return PQLAB_ERROR_KEY;
    }
    const uint32_t refused =
        pqlab_saber_secret_disagrees(pqlab_saber_parameters_of(kem), secret_key);
    return (pqlab_status)(PQLAB_PUBLIC_WORD(KEY_FORMAT, refused) & PQLAB_ERROR_KEY);
}

PQLAB_KEM_FAMILY(saber, keygen, encaps, decaps, pqlab_kem_any_public_key, check_format,
                 check_secret_key);

#define SABER(set_name, l, mu, t_bits)                                                             \
    {                                                                                              \
        .name = (set_name), .public_key_bytes = PUBLIC_KEY_BYTES(l),                               \
        .secret_key_bytes = SECRET_KEY_BYTES(l), .ciphertext_bytes = CIPHERTEXT_BYTES(l, t_bits),  \
        .keygen_random_bytes = 3 * SEED_BYTES, .encaps_random_bytes = SEED_BYTES,                  \
        .seed_bytes = 3 * SEED_BYTES, .family = PQLAB_FAMILY_saber,                                \
        .parameters = &(const pqlab_saber_parameters){(l), (mu), (t_bits)},                        \
    }

#ifndef PQLAB_WITHOUT_LIGHTSABER
const pqlab_kem pqlab_lightsaber = SABER("lightsaber", 2, 10, 3);
#endif
#ifndef PQLAB_WITHOUT_SABER
const pqlab_kem pqlab_saber = SABER("saber", 3, 8, 4);
#endif
#ifndef PQLAB_WITHOUT_FIRESABER
const pqlab_kem pqlab_firesaber = SABER("firesaber", 4, 6, 6);
#endif

/* ML-KEM (FIPS 203, sections 6 and 7) and round-3 Kyber: the Fujisaki-Okamoto transform with
 * implicit rejection, and the parameter sets. */
#include <pqlab/lab.h>

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "kernels/public.h"
#include "kernels/q3329_pack.h"
#include "schemes/kem_family.h"
#include "schemes/mlkem/pke.h"

#define SEED_BYTES ((size_t)PQLAB_MLKEM_SEED_BYTES)

/* Which hash: its rate and its suffix. */
enum {
    H = PQLAB_SHA3_256_RATE << 8 | PQLAB_SHA3_SUFFIX,
    G = PQLAB_SHA3_512_RATE << 8 | PQLAB_SHA3_SUFFIX,
    J = PQLAB_SHAKE256_RATE << 8 | PQLAB_SHAKE_SUFFIX,
};

/* The first 32 bytes of function(seed || in). `seed` may be null, and `out` may be an input. */
static void hash(pqlab_mlkem_workspace *space, unsigned function, uint8_t *out, const uint8_t *seed,
                 const uint8_t *in, size_t length) {
    pqlab_sponge_init(&space->sponge, function >> 8);
    if (seed) {
        pqlab_sponge_absorb(&space->sponge, seed, SEED_BYTES);
    }
    pqlab_sponge_absorb(&space->sponge, in, length);
    pqlab_sponge_finish(&space->sponge, (uint8_t)function);
    pqlab_sponge_squeeze(&space->sponge, out, SEED_BYTES);
}

/* G(seed || in): its first half goes to `out`, and its second, still as lanes, is the noise seed.
 */
static void derive(pqlab_mlkem_workspace *space, uint8_t *out, const uint8_t *seed,
                   const uint8_t *in, size_t length) {
    hash(space, G, out, seed, in, length);
    space->noise_seed = *(const pqlab_mlkem_seed *)(space->sponge.state + PQLAB_MLKEM_SEED_WORDS);
}

/* Kyber's last step: SHAKE256(key || H(ciphertext)), in place. */
static void bind_ciphertext(pqlab_mlkem_workspace *space, const pqlab_kem *kem, uint8_t *key,
                            const uint8_t *ciphertext) {
    PQLAB_STAGE(HASH);
    hash(space, H, space->message, NULL, ciphertext, kem->ciphertext_bytes);
    hash(space, J, key, key, space->message, SEED_BYTES);
}

/* Algorithm 16. The secret key arrives with d at its start and z in place. */
static void keygen_work(pqlab_mlkem_workspace *space, const pqlab_mlkem_job *job) {
    const pqlab_kem *kem = job->kem;
    const size_t vector_bytes = pqlab_mlkem_vector_bytes(space->set);
    uint8_t *public_key = job->public_out;
    uint8_t *secret_key = job->secret_out;

    PQLAB_STAGE(HASH);
    space->message[0] = (uint8_t)space->set->k;
    derive(space, public_key + vector_bytes, secret_key, space->message,
           space->set->round3 ? 0 : 1);
    PQLAB_PUBLIC_BYTES(MATRIX_SEED, public_key + vector_bytes, SEED_BYTES);
    pqlab_mlkem_pke_keygen(space, public_key, secret_key);
    PQLAB_STAGE(HASH);
    pqlab_copy(secret_key + vector_bytes, public_key, kem->public_key_bytes);
    hash(space, H, secret_key + pqlab_mlkem_hash_offset(kem), NULL, public_key,
         kem->public_key_bytes);
}

/* Algorithm 17. The shared secret's buffer arrives with the coins in it. */
static void encaps_work(pqlab_mlkem_workspace *space, const pqlab_mlkem_job *job) {
    uint8_t *shared_secret = job->secret_out;

    PQLAB_STAGE(HASH);
    if (space->set->round3) {
        hash(space, H, shared_secret, NULL, shared_secret, SEED_BYTES);
    }
    pqlab_copy(space->message, shared_secret, SEED_BYTES);
    hash(space, H, shared_secret, NULL, job->key, job->kem->public_key_bytes);
    derive(space, shared_secret, space->message, shared_secret, SEED_BYTES);
    pqlab_mlkem_pke_encrypt(space, job->public_out, NULL, job->key);
    if (space->set->round3) {
        bind_ciphertext(space, job->kem, shared_secret, job->public_out);
    }
}

/* Algorithm 18. */
static void decaps_work(pqlab_mlkem_workspace *space, const pqlab_mlkem_job *job) {
    const pqlab_kem *kem = job->kem;
    uint8_t *shared_secret = job->secret_out;

    pqlab_mlkem_pke_decrypt(space, job->key, job->ciphertext);
    PQLAB_STAGE(HASH);
    derive(space, shared_secret, space->message, job->key + pqlab_mlkem_hash_offset(kem),
           SEED_BYTES);
    const uint32_t rejected = pqlab_mlkem_pke_encrypt(
        space, NULL, job->ciphertext, job->key + pqlab_mlkem_vector_bytes(space->set));

    const uint8_t *z = job->key + pqlab_mlkem_z_offset(kem);
    if (space->set->round3) {
        pqlab_ct_copy_if(shared_secret, z, SEED_BYTES, rejected);
        bind_ciphertext(space, kem, shared_secret, job->ciphertext);
    } else {
        PQLAB_STAGE(HASH);
        hash(space, J, space->message, z, job->ciphertext, kem->ciphertext_bytes);
        PQLAB_STAGE(COMPARE);
        pqlab_ct_copy_if(shared_secret, space->message, SEED_BYTES, rejected);
    }
}

/* Section 7.2. Kyber takes any bytes as a public key. */
static pqlab_status check_public_key(const pqlab_kem *kem, const uint8_t *public_key) {
    const pqlab_mlkem_parameters *set = pqlab_mlkem_parameters_of(kem);
    const bool refused = !set->round3 && pqlab_q3329_unreduced(public_key, set->k * PQLAB_MLKEM_N);
    return refused ? PQLAB_ERROR_KEY : PQLAB_OK;
}

/* Section 7.3. It reads only the public parts of the key. */
static pqlab_status check_secret_key(const pqlab_kem *kem, const uint8_t *secret_key) {
    uint8_t digest[SEED_BYTES];
    PQLAB_STAGE(HASH);
    pqlab_sha3_256(digest, secret_key + pqlab_mlkem_vector_bytes(pqlab_mlkem_parameters_of(kem)),
                   kem->public_key_bytes);
    const uint32_t differs =
        pqlab_ct_differ(digest, secret_key + pqlab_mlkem_hash_offset(kem), SEED_BYTES);
    return (pqlab_status)(differs & PQLAB_ERROR_KEY);
}

/* Coins are drawn into the outputs, before the workspace takes its share of the stack. */
static pqlab_status keygen(const pqlab_kem *kem, uint8_t *public_key, uint8_t *secret_key,
                           const pqlab_random *random) {
    if (random->fill(random->context, secret_key, SEED_BYTES) != 0 ||
        random->fill(random->context, secret_key + pqlab_mlkem_z_offset(kem), SEED_BYTES) != 0) {
        pqlab_wipe_stack();
        return PQLAB_ERROR_RANDOM;
    }
    const pqlab_mlkem_job job = {keygen_work, kem, secret_key, public_key, NULL, NULL};
    pqlab_mlkem_parameters_of(kem)->run(&job);
    return PQLAB_OK;
}

static pqlab_status encaps(const pqlab_kem *kem, uint8_t *ciphertext, uint8_t *shared_secret,
                           const uint8_t *public_key, const pqlab_random *random) {
    if (check_public_key(kem, public_key) != PQLAB_OK) {
        return PQLAB_ERROR_KEY;
    }
    if (random->fill(random->context, shared_secret, SEED_BYTES) != 0) {
        pqlab_wipe_stack();
        return PQLAB_ERROR_RANDOM;
    }
    const pqlab_mlkem_job job = {encaps_work, kem, shared_secret, ciphertext, public_key, NULL};
    pqlab_mlkem_parameters_of(kem)->run(&job);
    return PQLAB_OK;
}

static pqlab_status decaps(const pqlab_kem *kem, uint8_t *shared_secret, const uint8_t *ciphertext,
                           const uint8_t *secret_key) {
    const pqlab_mlkem_job job = {decaps_work, kem, shared_secret, NULL, secret_key, ciphertext};
    pqlab_mlkem_parameters_of(kem)->run(&job);
    return PQLAB_OK;
}

static const struct pqlab_kem_family family = {keygen, encaps, decaps, check_public_key,
                                               check_secret_key};

#define VECTOR_BYTES(k) ((size_t)(k)*PQLAB_MLKEM_POLY_BYTES)
#define SET(set_name, k, eta1, du, dv, round3)                                                     \
    {                                                                                              \
        .name = (set_name), .public_key_bytes = VECTOR_BYTES(k) + SEED_BYTES,                      \
        .secret_key_bytes = 2 * VECTOR_BYTES(k) + 3 * SEED_BYTES,                                  \
        .ciphertext_bytes = ((size_t)(k) * (du) + (dv)) * PQLAB_MLKEM_N / 8,                       \
        .keygen_random_bytes = 2 * SEED_BYTES, .encaps_random_bytes = SEED_BYTES,                  \
        .family = &family,                                                                         \
        .parameters =                                                                              \
            &(const pqlab_mlkem_parameters){k, eta1, du, dv, round3, pqlab_mlkem_run_##k},         \
    }

#ifndef PQLAB_WITHOUT_ML_KEM_512
const pqlab_kem pqlab_ml_kem_512 = SET("ml-kem-512", 2, 3, 10, 4, false);
#endif
#ifndef PQLAB_WITHOUT_ML_KEM_768
const pqlab_kem pqlab_ml_kem_768 = SET("ml-kem-768", 3, 2, 10, 4, false);
#endif
#ifndef PQLAB_WITHOUT_ML_KEM_1024
const pqlab_kem pqlab_ml_kem_1024 = SET("ml-kem-1024", 4, 2, 11, 5, false);
#endif
#ifndef PQLAB_WITHOUT_KYBER512
const pqlab_kem pqlab_kyber512 = SET("kyber512", 2, 3, 10, 4, true);
#endif
#ifndef PQLAB_WITHOUT_KYBER768
const pqlab_kem pqlab_kyber768 = SET("kyber768", 3, 2, 10, 4, true);
#endif
#ifndef PQLAB_WITHOUT_KYBER1024
const pqlab_kem pqlab_kyber1024 = SET("kyber1024", 4, 2, 11, 5, true);
#endif

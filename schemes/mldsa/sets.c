/* The parameter sets, and the seeds and hashes in which ML-DSA and Dilithium differ. */
#include <pqlab/lab.h>

#include "kernels/bits.h"
#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "kernels/public.h"
#include "schemes/mldsa/hint.h"
#include "schemes/mldsa/key_check.h"
#include "schemes/mldsa/pack.h"
#include "schemes/mldsa/strategy.h"
#include "schemes/sig_family.h"

enum { SEED_BYTES = PQLAB_MLDSA_SEED_BYTES, WIDE_SEED_BYTES = PQLAB_MLDSA_WIDE_SEED_BYTES };

/* H of FIPS 204, section 3.7. */
PQLAB_TEMPLATE void hash_h(uint8_t *out, size_t out_length, const uint8_t *in, size_t length) {
    pqlab_shake256(out, out_length, in, length);
}

/* Algorithm 6, but for the lattice part. */
static pqlab_status keygen(const pqlab_sig *sig, uint8_t *public_key, uint8_t *secret_key,
                           const pqlab_random *random) {
    const pqlab_mldsa_parameters *p = sig->parameters;
    uint8_t seeds[SEED_BYTES + WIDE_SEED_BYTES + SEED_BYTES];
    uint8_t *xi = seeds; /* with k and l behind it, until H overwrites them */
    const uint8_t *rho = seeds;
    const uint8_t *rho_prime = rho + SEED_BYTES;
    const uint8_t *big_k = rho_prime + WIDE_SEED_BYTES;
    pqlab_status status = PQLAB_ERROR_RANDOM;
    if (random->fill(random->context, xi, SEED_BYTES) == 0) {
        PQLAB_STAGE(HASH);
        xi[SEED_BYTES] = p->k;
        xi[SEED_BYTES + 1] = p->l;
        hash_h(seeds, sizeof seeds, xi, p->round3 ? SEED_BYTES : SEED_BYTES + 2);
        PQLAB_PUBLIC_BYTES(MATRIX_SEED, rho, SEED_BYTES);
        pqlab_copy(public_key, rho, SEED_BYTES);
        pqlab_copy(secret_key, rho, SEED_BYTES);
        pqlab_copy(secret_key + PQLAB_MLDSA_K_AT, big_k, SEED_BYTES);
        pqlab_mldsa_keygen(p, public_key, secret_key, rho_prime);
        PQLAB_STAGE(HASH);
        hash_h(secret_key + PQLAB_MLDSA_TR_AT, p->tr_bytes, public_key, sig->public_key_bytes);
        status = PQLAB_OK;
    }
    PQLAB_STAGE(WIPE);
    pqlab_wipe(seeds, sizeof seeds);
    pqlab_wipe_stack();
    return status;
}

/* A hash's first lanes are tr, just as a new sponge would absorb them. */
static __attribute__((noinline)) void keep_tr(pqlab_sponge *sponge, const pqlab_sig *sig) {
    const pqlab_mldsa_parameters *p = sig->parameters;
    sponge->position = p->tr_bytes;
    pqlab_wipe((uint8_t *)sponge->state + p->tr_bytes, sizeof sponge->state - p->tr_bytes);
}

static void start_mu(const pqlab_sig *sig, pqlab_twin *twin, const uint8_t *key, bool secret) {
    const pqlab_mldsa_parameters *p = sig->parameters;
    pqlab_twin_give(twin, secret ? key + PQLAB_MLDSA_TR_AT : key,
                    secret ? p->tr_bytes : sig->public_key_bytes);
    if (secret) {
        twin->steps = PQLAB_SIG_START_STEPS - PQLAB_TWIN_ABSORB_STEPS;
        pqlab_twin_absorb(twin);
        return;
    }
    pqlab_twin_hash(twin);
    keep_tr(&twin->way[0].sponge, sig);
    keep_tr(&twin->way[1].sponge, sig);
}

/* rho'' = H(K || rnd || mu). False if the random source fails. Not inlined, so that its frame is
 * gone by signing. */
static __attribute__((noinline)) bool derive_mask_seed(const pqlab_mldsa_parameters *p,
                                                       uint8_t seed[WIDE_SEED_BYTES],
                                                       const uint8_t *mu, const uint8_t *secret_key,
                                                       const pqlab_random *random) {
    if (p->round3 && random) {
        return random->fill(random->context, seed, WIDE_SEED_BYTES) == 0;
    }
    uint8_t *rnd = seed;
    pqlab_wipe(rnd, SEED_BYTES);
    if (random && random->fill(random->context, rnd, SEED_BYTES) != 0) {
        return false;
    }
    PQLAB_STAGE(HASH);
    pqlab_sponge sponge;
    pqlab_sponge_init(&sponge, PQLAB_SHAKE256_RATE);
    pqlab_sponge_absorb(&sponge, secret_key + PQLAB_MLDSA_K_AT, SEED_BYTES);
    pqlab_sponge_absorb(&sponge, rnd, p->round3 ? 0 : SEED_BYTES);
    pqlab_sponge_absorb(&sponge, mu, PQLAB_SIG_MU_BYTES);
    pqlab_sponge_finish(&sponge, PQLAB_SHAKE_SUFFIX);
    pqlab_sponge_squeeze(&sponge, seed, WIDE_SEED_BYTES);
    pqlab_wipe(&sponge, sizeof sponge);
    pqlab_wipe_stack();
    return true;
}

static pqlab_status sign(const pqlab_sig *sig, uint8_t *signature, const uint8_t *mu,
                         const uint8_t *secret_key, const pqlab_random *random) {
    const pqlab_mldsa_parameters *p = sig->parameters;
    uint8_t mask_seed[WIDE_SEED_BYTES];
    pqlab_status status = PQLAB_ERROR_KEY;
    PQLAB_STAGE(UNPACK);
    if (PQLAB_PUBLIC_WORD(KEY_FORMAT, pqlab_mldsa_secret_is_malformed(p, secret_key)) == 0) {
        if (!derive_mask_seed(p, mask_seed, mu, secret_key, random)) {
            status = PQLAB_ERROR_RANDOM;
        } else if (pqlab_mldsa_sign(p, signature, mu, secret_key, mask_seed)) {
            status = PQLAB_OK;
        }
    }
    PQLAB_STAGE(WIPE);
    pqlab_wipe(mask_seed, sizeof mask_seed);
    pqlab_wipe_stack();
    return status;
}

static void verify(const pqlab_sig *sig, const uint8_t *signature, const uint8_t *mu,
                   const uint8_t *public_key, pqlab_proof *proof) {
    const pqlab_mldsa_parameters *p = sig->parameters;
    pqlab_proof_refute(proof, 0,
                       !pqlab_mldsa_hints_are_well_formed(p, signature + pqlab_mldsa_hints_at(p)));
    pqlab_proof_refute(proof, 1,
                       !pqlab_mldsa_hints_are_well_formed(p, signature + pqlab_mldsa_hints_at(p)));
    if (!pqlab_proof_is_refuted(proof)) {
        pqlab_mldsa_verify(p, signature, mu, public_key, proof);
    }
}

static pqlab_status check_secret_key(const pqlab_sig *sig, uint8_t *public_key,
                                     const uint8_t *secret_key) {
    const uint32_t refused = pqlab_mldsa_secret_disagrees(sig->parameters, public_key, secret_key);
    return (pqlab_status)(PQLAB_PUBLIC_WORD(KEY_FORMAT, refused) & PQLAB_ERROR_KEY);
}

PQLAB_SIG_FAMILY(mldsa, keygen, start_mu, sign, verify, check_secret_key);

#define SHORT_BYTES(eta) ((size_t)((eta) == 2 ? 3 : 4) * 32)
#define Z_BYTES(gamma1_bits) (((size_t)(gamma1_bits) + 1) * 32)
#define TR_BYTES(round3) ((size_t)((round3) ? SEED_BYTES : WIDE_SEED_BYTES))

/* w1 takes `steps` values. */
#define SET(set_name, round3, commitment, k, l, eta, tau, omega, gamma1_bits, steps)               \
    {                                                                                              \
        .name = (set_name), .public_key_bytes = SEED_BYTES + (size_t)(k)*PQLAB_MLDSA_T1_BYTES,     \
        .secret_key_bytes = PQLAB_MLDSA_TR_AT + TR_BYTES(round3) +                                 \
                            ((k) + (l)) * SHORT_BYTES(eta) + (size_t)(k)*PQLAB_MLDSA_T0_BYTES,     \
        .signature_bytes = (commitment) + (l)*Z_BYTES(gamma1_bits) + (omega) + (k),                \
        .max_context_bytes = (round3) ? 0 : 255, .keygen_random_bytes = SEED_BYTES,                \
        .sign_random_bytes = (round3) ? WIDE_SEED_BYTES : SEED_BYTES, .seed_bytes = SEED_BYTES,    \
        .min_digest_bytes = (round3) ? 0 : (commitment), .family = PQLAB_FAMILY_mldsa,             \
        .parameters = &(const pqlab_mldsa_parameters){(k),                                         \
                                                      (l),                                         \
                                                      (eta),                                       \
                                                      (tau),                                       \
                                                      (omega),                                     \
                                                      (commitment),                                \
                                                      TR_BYTES(round3),                            \
                                                      (round3),                                    \
                                                      1 << (gamma1_bits),                          \
                                                      (PQLAB_MLDSA_Q - 1) / (2 * (steps)),         \
                                                      SHORT_BYTES(eta),                            \
                                                      Z_BYTES(gamma1_bits),                        \
                                                      ((steps) == 16 ? 4 : 6) * 32},               \
    }

#define LEVEL2(name, round3, commitment) SET(name, round3, commitment, 4, 4, 2, 39, 80, 17, 44)
#define LEVEL3(name, round3, commitment) SET(name, round3, commitment, 6, 5, 4, 49, 55, 19, 16)
#define LEVEL5(name, round3, commitment) SET(name, round3, commitment, 8, 7, 2, 60, 75, 19, 16)

#ifndef PQLAB_WITHOUT_ML_DSA_44
const pqlab_sig pqlab_ml_dsa_44 = LEVEL2("ml-dsa-44", false, 32);
#endif
#ifndef PQLAB_WITHOUT_ML_DSA_65
const pqlab_sig pqlab_ml_dsa_65 = LEVEL3("ml-dsa-65", false, 48);
#endif
#ifndef PQLAB_WITHOUT_ML_DSA_87
const pqlab_sig pqlab_ml_dsa_87 = LEVEL5("ml-dsa-87", false, 64);
#endif
#ifndef PQLAB_WITHOUT_DILITHIUM2
const pqlab_sig pqlab_dilithium2 = LEVEL2("dilithium2", true, 32);
#endif
#ifndef PQLAB_WITHOUT_DILITHIUM3
const pqlab_sig pqlab_dilithium3 = LEVEL3("dilithium3", true, 32);
#endif
#ifndef PQLAB_WITHOUT_DILITHIUM5
const pqlab_sig pqlab_dilithium5 = LEVEL5("dilithium5", true, 32);
#endif

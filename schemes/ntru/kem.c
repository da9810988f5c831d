/* NTRU's KEM, with implicit rejection and no second encryption, and the parameter sets. */
#include <pqlab/lab.h>

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "kernels/public.h"
#include "kernels/sha3.h"
#include "schemes/kem_family.h"
#include "schemes/ntru/key_check.h"

#define KEY_BYTES ((size_t)PQLAB_KEM_SHARED_SECRET_BYTES)

/* SHA3-256(r || m), packed in the workspace's polynomials. */
static void hash_message(const pqlab_ntru_parameters *set, uint8_t *out,
                         pqlab_ntru_workspace *work) {
    const size_t bytes = set->trit_bytes;
    uint8_t *packed = (uint8_t *)work->polys;
    PQLAB_STAGE(PACK);
    pqlab_trits_pack5(packed, work->pair[0].at, set->n - 1);
    pqlab_trits_pack5(packed + bytes, work->pair[1].at, set->n - 1);
    PQLAB_STAGE(HASH);
    pqlab_sha3_256(out, packed, 2 * bytes);
}

static inline __attribute__((always_inline)) void wipe(pqlab_ntru_workspace *work) {
    PQLAB_STAGE(WIPE);
    pqlab_wipe(work, sizeof *work);
    pqlab_wipe_stack();
}

static pqlab_status keygen(const pqlab_kem *kem, uint8_t *public_key, uint8_t *secret_key,
                           const pqlab_random *random) {
    uint8_t *rejection_key = secret_key + kem->secret_key_bytes - KEY_BYTES;
    pqlab_ntru_workspace work;
    pqlab_status status = PQLAB_ERROR_RANDOM;
    if (pqlab_ntru_sample_key(kem->parameters, work.pair, &work.sampler, random) &&
        random->fill(random->context, rejection_key, KEY_BYTES) == 0) {
        pqlab_ntru_pke_keygen(kem->parameters, &work, public_key, secret_key);
        status = PQLAB_OK;
    }
    wipe(&work);
    return status;
}

static pqlab_status encaps(const pqlab_kem *kem, uint8_t *ciphertext, uint8_t *shared_secret,
                           const uint8_t *public_key, const pqlab_random *random) {
    pqlab_ntru_workspace work;
    pqlab_status status = PQLAB_ERROR_RANDOM;
    if (pqlab_ntru_sample_message(kem->parameters, work.pair, &work.sampler, random)) {
        hash_message(kem->parameters, shared_secret, &work);
        pqlab_ntru_pke_encrypt(kem->parameters, &work, ciphertext, public_key);
        status = PQLAB_OK;
    }
    wipe(&work);
    return status;
}

/* Not inlined, so that what it spills lies where the caller wipes. */
__attribute__((noinline)) static void recover(const pqlab_kem *kem, pqlab_ntru_workspace *work,
                                              uint8_t *shared_secret, const uint8_t *ciphertext,
                                              const uint8_t *secret_key) {
    const uint32_t invalid = pqlab_ntru_pke_decrypt(kem->parameters, work, ciphertext, secret_key);
    hash_message(kem->parameters, shared_secret, work);

    /* SHA3-256(rejection key || ciphertext), in the place of the polynomials. */
    uint8_t *joined = (uint8_t *)work->polys;
    uint8_t *rejection_secret = joined;
    pqlab_copy(joined, secret_key + kem->secret_key_bytes - KEY_BYTES, KEY_BYTES);
    pqlab_copy(joined + KEY_BYTES, ciphertext, kem->ciphertext_bytes);
    pqlab_sha3_256(rejection_secret, joined, KEY_BYTES + kem->ciphertext_bytes);
    PQLAB_STAGE(SELECT);
    pqlab_ct_copy_if(shared_secret, rejection_secret, KEY_BYTES, invalid);
}

static pqlab_status decaps(const pqlab_kem *kem, uint8_t *shared_secret, const uint8_t *ciphertext,
                           const uint8_t *secret_key) {
    pqlab_ntru_workspace work;
    recover(kem, &work, shared_secret, ciphertext, secret_key);
    wipe(&work);
    return PQLAB_OK;
}

static pqlab_status check_format(const pqlab_kem *kem, const uint8_t *secret_key) {
    pqlab_ntru_workspace work;
    const uint32_t malformed = pqlab_ntru_pke_key_is_malformed(kem->parameters, &work, secret_key);
    wipe(&work);
    return (pqlab_status)(PQLAB_PUBLIC_WORD(KEY_FORMAT, malformed) & PQLAB_ERROR_KEY);
}

static pqlab_status check_secret_key(const pqlab_kem *kem, uint8_t *public_key,
                                     const uint8_t *secret_key) {
    pqlab_ntru_workspace work;
    uint32_t refused = pqlab_ntru_pke_key_is_malformed(kem->parameters, &work, secret_key);
    refused |= pqlab_ntru_secret_disagrees(kem->parameters, &work, public_key, secret_key);
    wipe(&work);
    return (pqlab_status)(PQLAB_PUBLIC_WORD(KEY_FORMAT, refused) & PQLAB_ERROR_KEY);
}

PQLAB_KEM_FAMILY(ntru, keygen, encaps, decaps, pqlab_kem_any_public_key, check_format,
                 check_secret_key);

#define NTRU(set_name, n, q_bits, weight)                                                          \
    {                                                                                              \
        .name = (set_name), .public_key_bytes = PQLAB_NTRU_POLY_BYTES(n, q_bits),                  \
        .secret_key_bytes =                                                                        \
            2 * PQLAB_NTRU_TRIT_BYTES(n) + PQLAB_NTRU_POLY_BYTES(n, q_bits) + KEY_BYTES,           \
        .ciphertext_bytes = PQLAB_NTRU_POLY_BYTES(n, q_bits),                                      \
        .keygen_random_bytes = PQLAB_NTRU_SEED_BYTES(n, weight) + KEY_BYTES,                       \
        .encaps_random_bytes = PQLAB_NTRU_SEED_BYTES(n, weight), .family = PQLAB_FAMILY_ntru,      \
        .parameters = &(const pqlab_ntru_parameters){                                              \
            (n), (q_bits), (weight), PQLAB_NTRU_TRIT_BYTES(n), pqlab_cyclic##n##_multiply},        \
    }

#ifndef PQLAB_WITHOUT_NTRUHPS2048677
const pqlab_kem pqlab_ntruhps2048677 = NTRU("ntruhps2048677", 677, 11, 254);
#endif
#ifndef PQLAB_WITHOUT_NTRUHPS4096821
const pqlab_kem pqlab_ntruhps4096821 = NTRU("ntruhps4096821", 821, 12, 510);
#endif
#ifndef PQLAB_WITHOUT_NTRUHRSS701
const pqlab_kem pqlab_ntruhrss701 = NTRU("ntruhrss701", 701, 13, 0);
#endif

#include "masked/secret.h"

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "kernels/public.h"
#include "masked/gadgets/refresh.h"
#include "masked/seed_source.h"

enum { SECRET_BYTES = PQLAB_KEM_SHARED_SECRET_BYTES };

/* What the audit counts for each test that a seed is not zero, until it has passed. */
enum { UNCHECKED = 1 << 16 };

void pqlab_masked_secret_read(pqlab_masked_secret *out, const uint8_t *in0, const uint8_t *in1) {
    pqlab_masked_copy(out->share[0], in0, SECRET_BYTES);
    pqlab_masked_copy(out->share[1], in1, SECRET_BYTES);
    __asm__ volatile(""); /* a skipped tail call would run on into the writer, with `in1` at hand */
}

void pqlab_masked_secret_write(uint8_t *out0, uint8_t *out1, const pqlab_masked_secret *in) {
    pqlab_masked_copy(out0, in->share[0], SECRET_BYTES);
    pqlab_masked_copy(out1, in->share[1], SECRET_BYTES);
}

static pqlab_status refresh(pqlab_masked_secret *secret, const pqlab_random *masks) {
    return pqlab_masked_refresh_bytes((uint8_t *)secret->share[0], (uint8_t *)secret->share[1],
                                      SECRET_BYTES, masks);
}

PQLAB_PHASE void complement_share(uint32_t *share) {
    for (size_t i = 0; i < SECRET_BYTES / 4; i++) {
        share[i] = ~share[i];
    }
}

/* The complement of a seed is all ones only if its draws were equal. */
__attribute__((noinline)) static pqlab_status refuse_zero(const pqlab_masked_secret *seed,
                                                          const pqlab_random *masks) {
    pqlab_masked_equality equal;
    uint32_t is_zero = 0;
    pqlab_masked_copy(equal.share[0], seed->share[0], SECRET_BYTES);
    pqlab_masked_copy(equal.share[1], seed->share[1], SECRET_BYTES);
    PQLAB_RUN(complement_share(equal.share[0])); /* in place, so that no skip aims it at the seed */
    pqlab_status status = pqlab_masked_fold(&equal, masks);
    if (status == PQLAB_OK) {
        status = pqlab_masked_release(PQLAB_RELEASE_SEED_CHECK, &is_zero, equal.share[0],
                                      equal.share[1], sizeof is_zero, 0, masks);
    }
    pqlab_wipe(&equal, sizeof equal);
    PQLAB_TRY(status);
    is_zero = PQLAB_PUBLIC_WORD(RNG_HEALTH, is_zero);
    pqlab_audit_count(masks, is_zero - UNCHECKED);
    return is_zero ? PQLAB_ERROR_RANDOM : PQLAB_OK;
}

pqlab_status pqlab_masked_secret_draw(pqlab_masked_secret *out, const pqlab_random *coins,
                                      const pqlab_random *masks) {
    /* If a skip loses a draw, masks stand in for it, and not what the stack held. */
    PQLAB_TRY(pqlab_masked_draw(out, sizeof *out, masks));
    PQLAB_TRY(pqlab_masked_draw_coins(out->share[0], SECRET_BYTES, coins));
    PQLAB_TRY(pqlab_masked_draw_coins(out->share[1], SECRET_BYTES, coins));
    if (!pqlab_masked_is_seed(coins)) { /* a stored seed was credited as it was read */
        pqlab_audit_credit(masks, out->share[0], out->share[1], SECRET_BYTES);
        /* Only a skipped instruction can pass the watch over the masks as the coins. */
        pqlab_audit_count(masks, 2 * UNCHECKED + (uint32_t)(coins == masks));
    }
    /* The shares of a stored seed are the same each time. */
    PQLAB_TRY(refresh(out, masks));
    if (pqlab_masked_is_seed(coins)) {
        return PQLAB_OK;
    }
    /* Twice, since almost any skip in the test makes equal draws look different. */
    PQLAB_TRY(refuse_zero(out, masks));
    return refuse_zero(out, masks);
}

pqlab_status pqlab_masked_hash_start_many(pqlab_masked_sponge *sponge, pqlab_hash function,
                                          pqlab_masked_secret *secrets, size_t count,
                                          const uint8_t *tail, size_t tail_bytes,
                                          const pqlab_random *masks) {
    PQLAB_STAGE(SHARE_STATE);
    for (size_t i = 0; i < count; i++) {
        PQLAB_TRY(refresh(&secrets[i], masks));
    }
    PQLAB_TRY(pqlab_masked_sponge_init(sponge, (size_t)function >> 8, masks));
    for (size_t i = 0; i < count; i++) {
        pqlab_masked_sponge_absorb(sponge, (const uint8_t *)secrets[i].share[0],
                                   (const uint8_t *)secrets[i].share[1], SECRET_BYTES);
    }
    if (tail_bytes > 0) {
        pqlab_masked_sponge_absorb_public(sponge, tail, tail_bytes);
    }
    pqlab_masked_sponge_finish(sponge, (uint8_t)function);
    pqlab_audit_absorbed(masks, sponge, count * SECRET_BYTES, tail, tail_bytes);
    return PQLAB_OK;
}

void pqlab_masked_squeeze_secret(pqlab_masked_sponge *sponge, pqlab_masked_secret *out,
                                 const pqlab_random *masks) {
    pqlab_audit_squeeze(masks, sponge, (uint8_t *)out->share[0], (uint8_t *)out->share[1],
                        SECRET_BYTES);
}

pqlab_status pqlab_masked_hash(pqlab_masked_secret *first, pqlab_masked_secret *second,
                               pqlab_hash function, pqlab_masked_secret *secret,
                               const uint8_t *tail, size_t tail_bytes, const pqlab_random *masks) {
    pqlab_masked_sponge sponge;
    PQLAB_TRY(pqlab_masked_hash_start(&sponge, function, secret, tail, tail_bytes, masks));
    pqlab_masked_squeeze_secret(&sponge, first, masks);
    if (second) {
        pqlab_masked_squeeze_secret(&sponge, second, masks);
    }
    pqlab_masked_sponge_wipe(&sponge);
    return PQLAB_OK;
}

pqlab_status pqlab_masked_bind_ciphertext(const pqlab_kem *kem, pqlab_masked_secret *secret,
                                          pqlab_hash function, const uint8_t *ciphertext,
                                          const pqlab_random *masks) {
    uint8_t digest[SECRET_BYTES];
    PQLAB_STAGE(HASH);
    pqlab_sha3_256(digest, ciphertext, kem->ciphertext_bytes);
    return pqlab_masked_hash(secret, NULL, function, secret, digest, sizeof digest, masks);
}

pqlab_status pqlab_masked_release_seed(uint8_t out[32], pqlab_masked_secret *seed,
                                       const pqlab_random *masks) {
    PQLAB_STAGE(RELEASE);
    PQLAB_TRY(pqlab_masked_release(PQLAB_RELEASE_MATRIX_SEED, out, seed->share[0], seed->share[1],
                                   SECRET_BYTES, 0, masks));
    PQLAB_PUBLIC_BYTES(MATRIX_SEED, out, SECRET_BYTES);
    pqlab_audit_debit(masks, seed->share[0], seed->share[1], SECRET_BYTES);
    pqlab_audit_credit_public(masks, out, SECRET_BYTES);
    return PQLAB_OK;
}

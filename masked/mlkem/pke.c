#include "masked/mlkem/pke.h"

#include "kernels/ct.h"
#include "kernels/q3329_pack.h"
#include "masked/gadgets/binomial.h"
#include "masked/gadgets/convert.h"
#include "masked/gadgets/lift.h"
#include "masked/gadgets/refresh.h"
#include "masked/mlkem/linear.h"

enum { Q = PQLAB_Q3329, ETA2 = 2, MAX_NOISE_BYTES = 64 * 3 };

/* Not inlined, so that its sponge does not add to the sampler's buffers. */
__attribute__((noinline)) static pqlab_status expand(pqlab_masked_mlkem_workspace *space,
                                                     uint8_t *out0, uint8_t *out1, size_t length,
                                                     uint8_t nonce) {
    pqlab_masked_sponge sponge;
    PQLAB_TRY(pqlab_masked_hash_start(&sponge, PQLAB_HASH_SHAKE256, &space->noise_seed, &nonce, 1,
                                      space->masks));
    pqlab_audit_squeeze(space->masks, &sponge, out0, out1, length);
    pqlab_masked_sponge_wipe(&sponge);
    return PQLAB_OK;
}

__attribute__((noinline)) static pqlab_status
sample(pqlab_masked_mlkem_workspace *space, pqlab_masked_poly *out, size_t nonce, unsigned eta) {
    _Alignas(uint32_t) uint8_t bytes[2][MAX_NOISE_BYTES];
    pqlab_status status = expand(space, bytes[0], bytes[1], (size_t)64 * eta, (uint8_t)nonce);
    if (status == PQLAB_OK) {
        PQLAB_STAGE(SAMPLE_SECRET);
        status = pqlab_masked_binomial(out, bytes[0], bytes[1], eta, Q, space->masks);
    }
    pqlab_wipe(bytes, sizeof bytes);
    return status;
}

/* Leaves the noise of this nonce in the sum, in NTT form, and credits so many uses of it. */
static pqlab_status sample_transformed(pqlab_masked_mlkem_workspace *space, size_t nonce,
                                       size_t uses) {
    PQLAB_TRY(sample(space, &space->sum, nonce, space->set->eta1));
    pqlab_audit_used(space->masks, space->sum.share);
    pqlab_masked_mlkem_transform(space);
    pqlab_audit_made(space->masks, space->sum.share, uses);
    return PQLAB_OK;
}

/* Fills the vector with s or y. Each element meets k entries of the matrix, and then the key. */
static pqlab_status sample_vector(pqlab_masked_mlkem_workspace *space) {
    for (size_t i = 0; i < space->set->k; i++) {
        PQLAB_TRY(sample_transformed(space, i, space->set->k + 1U));
        pqlab_masked_mlkem_keep(space, i);
    }
    return PQLAB_OK;
}

pqlab_status pqlab_masked_mlkem_pke_keygen(pqlab_masked_mlkem_workspace *space,
                                           uint8_t *public_key) {
    const pqlab_mlkem_parameters *set = space->set;
    pqlab_share *sum = space->sum.share;
    pqlab_audit_plan_nonces(space->masks, &space->noise_seed, 1, (size_t)2 * set->k);
    PQLAB_TRY(sample_vector(space));
    for (size_t i = 0; i < set->k; i++) {
        PQLAB_TRY(sample_transformed(space, set->k + i, 1));
        pqlab_masked_mlkem_times_matrix(space, public_key + pqlab_mlkem_vector_bytes(set),
                                        PQLAB_MLKEM_ADD_ROW, i);
        pqlab_masked_mlkem_reduce(space, PQLAB_Q3329_UNSCALE);
        PQLAB_STAGE(RELEASE);
        PQLAB_TRY(pqlab_masked_release(PQLAB_RELEASE_PUBLIC_KEY, &sum[0], &sum[0], &sum[1],
                                       sizeof *sum, Q, space->masks));
        PQLAB_STAGE(PACK);
        pqlab_q3329_pack(public_key + i * PQLAB_MLKEM_POLY_BYTES,
                         (const int16_t *)sum[0].coefficient, PQLAB_Q3329_ONE);
        pqlab_audit_credit_public(space->masks, public_key + i * PQLAB_MLKEM_POLY_BYTES,
                                  PQLAB_MLKEM_POLY_BYTES);
    }
    return PQLAB_OK;
}

/* Adds a polynomial of e1, or e2. */
static void add_error(pqlab_masked_mlkem_workspace *space) {
    pqlab_audit_used(space->masks, space->noise->share);
    pqlab_audit_mark(space->masks, space->sum.share);
    pqlab_masked_mlkem_add_noise(space);
    pqlab_audit_made(space->masks, space->sum.share, 0);
}

static pqlab_status add_message(pqlab_masked_mlkem_workspace *space) {
    PQLAB_STAGE(CONVERT);
    pqlab_masked_unpack(space->noise, (const uint8_t *)space->message.share[0],
                        (const uint8_t *)space->message.share[1], 1);
    /* Lifted as they are and scaled afterwards, the bits never become words of 0 or (q + 1) / 2. */
    PQLAB_TRY(pqlab_masked_lift(space->noise, 1, 0, Q, space->masks));
    PQLAB_EACH_SHARE(i, pqlab_q3329_reduce((int16_t *)space->noise->share[i].coefficient,
                                           PQLAB_Q3329_FACTOR((Q + 1) / 2)));
    pqlab_masked_mlkem_add_noise(space);
    return PQLAB_OK;
}

static pqlab_status put_sum(pqlab_masked_mlkem_workspace *space, pqlab_masked_sink *sink,
                            unsigned d) {
    PQLAB_STAGE(CONVERT);
    PQLAB_TRY(pqlab_masked_compress(&space->sum, d, space->masks));
    return pqlab_masked_sink_put(sink, &space->sum, d, space->masks);
}

pqlab_status pqlab_masked_mlkem_pke_encrypt(pqlab_masked_mlkem_workspace *space,
                                            pqlab_masked_sink *sink, const uint8_t *public_key) {
    const pqlab_mlkem_parameters *set = space->set;
    pqlab_audit_plan_nonces(space->masks, &space->noise_seed, 1, (size_t)2 * set->k + 1);
    PQLAB_TRY(sample_vector(space));
    /* The noise brings fresh masks, whatever the public key is. */
    for (size_t i = 0; i < set->k; i++) {
        pqlab_masked_mlkem_times_matrix(space, public_key + pqlab_mlkem_vector_bytes(set),
                                        PQLAB_MLKEM_COLUMN, i);
        pqlab_masked_mlkem_untransform(space);
        PQLAB_TRY(sample(space, space->noise, set->k + i, ETA2));
        add_error(space);
        PQLAB_TRY(put_sum(space, sink, set->du));
    }
    pqlab_masked_mlkem_times_packed(space, public_key);
    pqlab_masked_mlkem_untransform(space);
    PQLAB_TRY(sample(space, space->noise, 2 * set->k, ETA2));
    add_error(space);
    PQLAB_TRY(add_message(space));
    return put_sum(space, sink, set->dv);
}

pqlab_status pqlab_masked_mlkem_pke_decrypt(pqlab_masked_mlkem_workspace *space,
                                            const uint8_t *ciphertext) {
    pqlab_masked_mlkem_times_u(space, ciphertext);
    pqlab_masked_mlkem_untransform(space);
    pqlab_masked_mlkem_subtract_v(space, ciphertext);
    pqlab_masked_mlkem_reduce(space, PQLAB_Q3329_FACTOR(Q - 1));
    /* A u with few terms in NTT form would leave the coefficients with few masks between them. */
    PQLAB_TRY(pqlab_masked_refresh(&space->sum, Q, space->masks));
    PQLAB_TRY(pqlab_masked_compress(&space->sum, 1, space->masks));
    PQLAB_STAGE(PACK);
    pqlab_masked_pack_planes((uint8_t *)space->message.share[0], (uint8_t *)space->message.share[1],
                             &space->sum, 1);
    return PQLAB_OK;
}

#include "masked/mlkem/pke.h"

#include "kernels/ct.h"
#include "kernels/q3329_pack.h"
#include "masked/gadgets/binomial.h"
#include "masked/gadgets/convert.h"
#include "masked/gadgets/lift.h"
#include "masked/gadgets/refresh.h"
#include "masked/mlkem/linear.h"

enum { Q = PQLAB_Q3329, ETA2 = 2, MAX_NOISE_BYTES = 64 * 3 };

typedef struct {
    _Alignas(uint32_t) uint8_t share[2][MAX_NOISE_BYTES];
} noise_bytes;

/* Not inlined, so that its sponge does not add to the sampler's buffers. */
__attribute__((noinline)) static pqlab_status
expand(pqlab_masked_mlkem_workspace *space, noise_bytes *out, unsigned eta, uint8_t nonce) {
    pqlab_masked_sponge sponge;
    PQLAB_TRY(pqlab_masked_hash_start(&sponge, PQLAB_HASH_SHAKE256, &space->noise_seed, &nonce, 1,
                                      space->masks));
    pqlab_audit_squeeze(space->masks, &sponge, out->share[0], out->share[1], (size_t)64 * eta);
    pqlab_masked_sponge_wipe(&sponge);
    return PQLAB_OK;
}

static pqlab_status binomial(pqlab_masked_poly *out, const noise_bytes *bytes, unsigned eta,
                             const pqlab_random *masks) {
    PQLAB_STAGE(SAMPLE_SECRET);
    return pqlab_masked_binomial(out, bytes->share[0], bytes->share[1], eta, Q, masks);
}

__attribute__((noinline)) static pqlab_status sample(pqlab_masked_mlkem_workspace *space,
                                                     size_t nonce) {
    noise_bytes bytes;
    pqlab_status status = expand(space, &bytes, space->set->eta1, (uint8_t)nonce);
    if (status == PQLAB_OK) {
        status = binomial(&space->sum, &bytes, space->set->eta1, space->masks);
    }
    pqlab_wipe(&bytes, sizeof bytes);
    return status;
}

/* Leaves the noise of this nonce in the sum, in NTT form, and credits so many uses of it. */
static pqlab_status sample_transformed(pqlab_masked_mlkem_workspace *space, size_t nonce,
                                       size_t uses) {
    PQLAB_TRY(sample(space, nonce));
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

/* What a polynomial of the ciphertext is made from, with the product in the workspace's sum. The
 * noise brings fresh masks, whatever the public key is. */
typedef struct {
    const pqlab_masked_mlkem_workspace *space;
    noise_bytes error; /* of a polynomial of e1, or of e2 */
} inputs;

static pqlab_status sample_error(const pqlab_masked_recipe *recipe, const pqlab_random *masks) {
    const inputs *from = recipe->inputs;
    PQLAB_TRY(binomial(recipe->poly, &from->error, ETA2, masks));
    pqlab_audit_used(masks, recipe->poly->share);
    PQLAB_STAGE(CONVERT);
    return PQLAB_OK;
}

static pqlab_status make_u(const pqlab_masked_recipe *recipe, const pqlab_random *masks) {
    const inputs *from = recipe->inputs;
    PQLAB_TRY(sample_error(recipe, masks));
    return pqlab_masked_compress_sum(recipe->poly, &from->space->sum, recipe->width, masks);
}

static pqlab_status make_v(const pqlab_masked_recipe *recipe, const pqlab_random *masks) {
    const inputs *from = recipe->inputs;
    const pqlab_masked_secret *message = &from->space->message;
    pqlab_masked_poly *mu = from->space->spare;
    PQLAB_TRY(sample_error(recipe, masks));
    pqlab_wipe(mu, sizeof *mu);
    pqlab_masked_unpack(mu, (const uint8_t *)message->share[0], (const uint8_t *)message->share[1],
                        1);
    /* Lifted as they are and scaled afterwards, the bits never become words of 0 or (q + 1) / 2. */
    PQLAB_TRY(pqlab_masked_lift(mu, 1, 0, Q, masks));
    PQLAB_EACH_SHARE(i, pqlab_q3329_reduce((int16_t *)mu->share[i].coefficient,
                                           PQLAB_Q3329_FACTOR((Q + 1) / 2)));
    PQLAB_EACH_SHARE_KERNEL(i, pqlab_q3329_add((int16_t *)recipe->poly->share[i].coefficient,
                                               (const int16_t *)mu->share[i].coefficient));
    return pqlab_masked_compress_sum(recipe->poly, &from->space->sum, recipe->width, masks);
}

pqlab_status pqlab_masked_mlkem_release(pqlab_masked_mlkem_workspace *space,
                                        pqlab_masked_sink *sink, size_t index) {
    const pqlab_mlkem_parameters *set = space->set;
    const bool is_u = index < set->k;
    inputs from;
    from.space = space;
    const pqlab_masked_recipe recipe = {is_u ? make_u : make_v, &from, space->noise,
                                        is_u ? set->du : set->dv};
    pqlab_masked_mlkem_untransform(space);
    pqlab_status status = expand(space, &from.error, ETA2, (uint8_t)(set->k + index));
    if (status == PQLAB_OK) {
        status = pqlab_masked_sink_put(sink, &recipe, space->masks);
    }
    pqlab_wipe(&from, sizeof from);
    return status;
}

pqlab_status pqlab_masked_mlkem_pke_encrypt(pqlab_masked_mlkem_workspace *space,
                                            pqlab_masked_mlkem_ending *end, pqlab_masked_sink *sink,
                                            const uint8_t *public_key) {
    pqlab_input_address key = public_key;
    const pqlab_mlkem_parameters *set = space->set;
    pqlab_audit_plan_nonces(space->masks, &space->noise_seed, 1, (size_t)2 * set->k + 1);
    PQLAB_TRY(sample_vector(space));
    uint8_t rho[PQLAB_MASKED_SEED_BYTES];
    pqlab_masked_copy_from(rho, &key, pqlab_mlkem_vector_bytes(set), sizeof rho);
    for (size_t i = 0; i < set->k; i++) {
        pqlab_masked_mlkem_times_matrix(space, rho, PQLAB_MLKEM_COLUMN, i);
        PQLAB_TRY(end(space, sink, i));
    }
    pqlab_masked_mlkem_times_packed(space, key);
    return end(space, sink, set->k);
}

pqlab_status pqlab_masked_mlkem_pke_decrypt(pqlab_masked_mlkem_workspace *space,
                                            const uint8_t *ciphertext) {
    pqlab_input_address c = ciphertext; /* a key may lie just behind it */
    pqlab_masked_mlkem_times_u(space, c);
    pqlab_masked_mlkem_untransform(space);
    pqlab_masked_mlkem_subtract_v(space, c);
    pqlab_masked_mlkem_reduce(space, PQLAB_Q3329_FACTOR(Q - 1));
    /* A u with few terms in NTT form would leave the coefficients with few masks between them. */
    PQLAB_TRY(pqlab_masked_refresh(&space->sum, Q, space->masks));
    PQLAB_TRY(pqlab_masked_compress(&space->sum, 1, space->masks));
    PQLAB_STAGE(PACK);
    pqlab_masked_pack_planes((uint8_t *)space->message.share[0], (uint8_t *)space->message.share[1],
                             &space->sum, 1);
    return PQLAB_OK;
}

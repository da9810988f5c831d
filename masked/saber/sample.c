#include "masked/saber/sample.h"

#include "kernels/ntt32.h"
#include "masked/gadgets/binomial.h"
#include "masked/gadgets/lift.h"

static unsigned eta_of(const pqlab_masked_saber_workspace *space) {
    return space->set->mu / 2;
}

static uint32_t factor_of(const pqlab_masked_saber_workspace *space) {
    return 1U << pqlab_binomial_levels(eta_of(space));
}

/* A polynomial meets l entries of the matrix, and in encryption one of the public key. */
static size_t products(const pqlab_masked_saber_workspace *space) {
    return space->set->l + (size_t)(space->task->message != NULL);
}

/* Leaves the sampler's count in the poly. Each share's bytes pass through that share of `scratch`.
 */
static pqlab_status count(pqlab_masked_saber_workspace *space, pqlab_masked_poly32 *scratch,
                          pqlab_masked_sponge *source, size_t index) {
    if (space->task->count) {
        return space->task->count(space, index);
    }
    uint8_t *bytes0 = (uint8_t *)scratch->share[0];
    uint8_t *bytes1 = (uint8_t *)scratch->share[1];
    pqlab_audit_squeeze(space->masks, source, bytes0, bytes1, (size_t)32 * space->set->mu);
    PQLAB_STAGE(SAMPLE_SECRET);
    return pqlab_masked_binomial_count(&space->poly, bytes0, bytes1, eta_of(space), space->masks);
}

/* From the count in the poly. It credits so many uses of the result. */
static pqlab_status transform(pqlab_masked_saber_workspace *space, pqlab_masked_poly32 *out,
                              size_t uses) {
    PQLAB_STAGE(CONVERT);
    pqlab_audit_filled(space->masks, space->poly.share, 1);
    PQLAB_TRY(pqlab_masked_lift32(out, &space->poly, factor_of(space), eta_of(space),
                                  PQLAB_NTT26_MODULUS, space->masks));
    pqlab_audit_made(space->masks, out->share[0], 0);
    PQLAB_STAGE(NTT_SECRET);
    PQLAB_EACH_SHARE_KERNEL(i, pqlab_ntt26_forward(out->share[i]));
    pqlab_audit_made(space->masks, out->share[0], uses);
    return PQLAB_OK;
}

#ifdef PQLAB_PROFILE_STACK

static pqlab_status make_factor(pqlab_masked_saber_workspace *space, pqlab_masked_saber_factor *out,
                                pqlab_masked_sponge *source, size_t index) {
    PQLAB_TRY(count(space, &space->factor, source, index));
    PQLAB_STAGE(PACK);
    pqlab_masked_pack(out->share[0], out->share[1], &space->poly, PQLAB_MASKED_SABER_COUNT_BITS);
    pqlab_audit_made(space->masks, space->poly.share, products(space));
    return PQLAB_OK;
}

pqlab_status pqlab_masked_saber_factor_at(pqlab_masked_saber_workspace *space,
                                          const pqlab_masked_poly32 **out, size_t index) {
    const pqlab_masked_saber_factor *in = &space->vector[index];
    PQLAB_STAGE(UNPACK);
    pqlab_masked_unpack(&space->poly, in->share[0], in->share[1], PQLAB_MASKED_SABER_COUNT_BITS);
    pqlab_audit_used(space->masks, space->poly.share);
    *out = &space->factor;
    return transform(space, &space->factor, 1);
}

#else

static pqlab_status make_factor(pqlab_masked_saber_workspace *space, pqlab_masked_saber_factor *out,
                                pqlab_masked_sponge *source, size_t index) {
    PQLAB_TRY(count(space, out, source, index));
    return transform(space, out, products(space));
}

#endif

pqlab_status pqlab_masked_saber_start_secret(pqlab_masked_saber_workspace *space,
                                             pqlab_masked_sponge *source) {
    if (space->task->count) {
        return PQLAB_OK;
    }
    return pqlab_masked_hash_start(source, PQLAB_HASH_SHAKE128, space->task->seed, NULL, 0,
                                   space->masks);
}

pqlab_status pqlab_masked_saber_sample(pqlab_masked_saber_workspace *space,
                                       pqlab_masked_saber_factor *out, pqlab_masked_sponge *source,
                                       size_t index) {
    const pqlab_masked_job *job = space->task->job;
    PQLAB_TRY(make_factor(space, out, source, index));
    pqlab_audit_used(space->masks, space->poly.share);
    if (job->key_out) {
        PQLAB_STAGE(CONVERT);
        PQLAB_TRY(pqlab_masked_lift(&space->poly, factor_of(space), eta_of(space),
                                    job->set->modulus, space->masks));
        pqlab_audit_made(space->masks, space->poly.share, 1);
        PQLAB_STAGE(PACK);
        pqlab_masked_key_write_s(job->set, job->key_out, index, &space->poly);
        const uint8_t *stored = job->key_out + pqlab_masked_key_s(job->set, 0, index);
        pqlab_audit_stored(space->masks, space->poly.share, stored, job->set->bits);
        pqlab_audit_filled(space->masks, stored, 1);
    }
    return PQLAB_OK;
}

/* Not inlined, so that its sponge does not add to the matrix's. */
__attribute__((noinline)) pqlab_status
pqlab_masked_saber_sample_vector(pqlab_masked_saber_workspace *space) {
    pqlab_masked_sponge source;
    pqlab_status status = pqlab_masked_saber_start_secret(space, &source);
    for (size_t j = 0; j < space->set->l && status == PQLAB_OK; j++) {
        status = pqlab_masked_saber_sample(space, &space->vector[j], &source, j);
    }
    pqlab_masked_sponge_wipe(&source);
    return status;
}

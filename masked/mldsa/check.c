/* A key is sound if s1 and s2 are in range, t1 = (A s1 + s2 - t0) / 2^13 has ten bits, and tr is
 * the hash of rho and t1.
 *
 * t1 is hashed in shares. It is public only if the key is sound: with a damaged rho it would be a
 * second sample under the same s1 and s2, and with a damaged s1 it would show the bit that was
 * there.
 */
#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "masked/gadgets/bound.h"
#include "masked/gadgets/refresh.h"
#include "masked/mldsa/operations.h"
#include "masked/mldsa/steps.h"
#include "masked/verdict.h"
#include "schemes/mldsa/pack.h"

enum { N = PQLAB_MLDSA_N, SEED_BYTES = PQLAB_MLDSA_SEED_BYTES };

/* Steps are not inlined, so that their buffers take turns on the stack. */
#define STEP __attribute__((noinline)) static

typedef struct {
    pqlab_masked_sponge tr;
    pqlab_masked_equality equal;
    pqlab_masked_equality finding;
} evidence;

static pqlab_status check_short(const pqlab_masked_mldsa_job *job, evidence *found,
                                pqlab_masked_wide out, size_t index) {
    PQLAB_TRY(pqlab_masked_mldsa_copy_short(job, job->checked, out, index));
    PQLAB_STAGE(COMPARE);
    PQLAB_TRY(pqlab_masked_within(&found->finding, out, job->p->eta + 1, job->masks));
    return pqlab_masked_require(&found->equal, &found->finding, job->masks);
}

/* Divides by 2^13, modulo Q. */
PQLAB_PHASE void divide(int32_t *a) {
    for (size_t i = 0; i < N; i++) {
        a[i] = pqlab_ntt23_montgomery((int64_t)a[i] * (1 << (32 - PQLAB_MLDSA_T0_BITS)));
    }
}

STEP pqlab_status absorb_t1(evidence *found, pqlab_masked_wide t1, const pqlab_random *masks) {
    pqlab_masked_poly fields;
    _Alignas(uint32_t) uint8_t packed[2][PQLAB_MLDSA_T1_BYTES];
    pqlab_status status =
        pqlab_masked_narrow(&fields, &found->equal, t1, PQLAB_MLDSA_T1_BITS, masks);
    if (status == PQLAB_OK) {
        PQLAB_STAGE(PACK);
        pqlab_masked_pack_planes(packed[0], packed[1], &fields, PQLAB_MLDSA_T1_BITS);
        status = pqlab_masked_refresh_bytes(packed[0], packed[1], sizeof packed[0], masks);
    }
    if (status == PQLAB_OK) {
        pqlab_masked_sponge_absorb(&found->tr, packed[0], packed[1], sizeof packed[0]);
    }
    pqlab_wipe(&fields, sizeof fields);
    pqlab_wipe(packed, sizeof packed);
    return status;
}

/* Leaves a one wherever a bit is the expected one. */
PQLAB_PHASE void match(uint32_t *share0, const uint8_t *expected) {
    for (size_t i = 0; i < PQLAB_PLANE_WORDS; i++) {
        share0[i] ^= ~pqlab_load32(expected + 4 * i);
    }
}

static pqlab_status examine(pqlab_masked_mldsa_workspace *space, evidence *found) {
    const pqlab_masked_mldsa_job *job = &space->job;
    const pqlab_mldsa_parameters *p = job->p;
    const pqlab_masked_wide t = pqlab_masked_mldsa_row(space, 0);
    const pqlab_masked_wide s2 = pqlab_masked_mldsa_scratch(space);
    pqlab_masked_compare_start(&found->equal);
    PQLAB_TRY(pqlab_masked_sponge_init(&found->tr, PQLAB_SHAKE256_RATE, job->masks));
    pqlab_masked_sponge_absorb_public(&found->tr, job->checked, SEED_BYTES);
    for (size_t column = 0; column < p->l; column++) {
        PQLAB_TRY(check_short(job, found, pqlab_masked_mldsa_element(space, column), column));
        pqlab_masked_mldsa_transform(pqlab_masked_mldsa_element(space, column));
    }
    for (size_t row = 0; row < p->k; row++) {
        pqlab_masked_mldsa_times_row(space, t, row);
        PQLAB_TRY(check_short(job, found, s2, p->l + row));
        PQLAB_STAGE(CONVERT);
        PQLAB_EACH_SHARE(i, pqlab_ntt23_combine(t.share[i], s2.share[i], 1, 1));
        pqlab_mldsa_unpack_t0(space->public, job->checked + pqlab_mldsa_t0_at(p, row));
        PQLAB_RUN(pqlab_ntt23_combine(t.share[0], space->public, 1, -1));
        PQLAB_EACH_SHARE(i, divide(t.share[i]));
        PQLAB_TRY(absorb_t1(found, t, job->masks));
    }
    pqlab_masked_sponge_finish(&found->tr, PQLAB_SHAKE_SUFFIX);
    for (size_t at = 0; at < p->tr_bytes; at += SEED_BYTES) {
        pqlab_masked_squeeze_secret(&found->tr, &found->finding, job->masks);
        PQLAB_STAGE(COMPARE);
        PQLAB_RUN(match(found->finding.share[0], job->checked + PQLAB_MLDSA_TR_AT + at));
        PQLAB_TRY(pqlab_masked_require(&found->equal, &found->finding, job->masks));
    }
    return pqlab_masked_key_verdict(&found->equal, job->masks);
}

static pqlab_status check_work(pqlab_masked_mldsa_workspace *space) {
    evidence found;
    const pqlab_status status = examine(space, &found);
    pqlab_wipe(&found, sizeof found);
    return status;
}

pqlab_status pqlab_masked_mldsa_check_key(const pqlab_mldsa_parameters *p, const uint8_t *key,
                                          const pqlab_random *masks) {
    uint8_t rho[SEED_BYTES];
    pqlab_copy(rho, key, sizeof rho);
    const pqlab_masked_mldsa_job job = {.p = p, .masks = masks, .key = rho, .checked = key};
    return pqlab_masked_mldsa_run_keygen(check_work, &job);
}

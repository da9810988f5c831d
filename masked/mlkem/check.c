/* A key is sound if t and its shares are reduced, and both s and e = t - A s are as small as key
 * generation makes them. */
#include "masked/mlkem/check.h"

#include "kernels/ct.h"
#include "kernels/q3329_pack.h"
#include "masked/gadgets/refresh.h"
#include "masked/gadgets/small.h"
#include "masked/mlkem/linear.h"
#include "masked/verdict.h"

enum { N = PQLAB_MLKEM_N, Q = PQLAB_Q3329 };

PQLAB_PHASE void mark_reduced(uint32_t *plane, const uint8_t *share, size_t rank) {
    const uint32_t reduced = ~pqlab_ct_nonzero(pqlab_q3329_unreduced(share, rank * N));
    for (size_t i = 0; i < PQLAB_PLANE_WORDS; i++) {
        plane[i] = reduced;
    }
}

/* Starts the equality. A share's own verdict is a share of it as it stands, beside zeros. */
static pqlab_status require_reduced(pqlab_masked_mlkem_workspace *space,
                                    const pqlab_masked_job *job) {
    pqlab_masked_equality *verdicts[2] = {&space->equal, &space->message};
    PQLAB_STAGE(COMPARE);
    pqlab_wipe(verdicts[0], sizeof *verdicts[0]);
    pqlab_wipe(verdicts[1], sizeof *verdicts[1]);
    PQLAB_EACH_SHARE(i,
                     mark_reduced(verdicts[i]->share[i],
                                  job->key + pqlab_masked_key_s(job->set, i, 0), job->set->rank));
    return pqlab_masked_require(verdicts[0], verdicts[1], job->masks);
}

/* Takes a scaled sum in NTT form. */
static pqlab_status require_small(pqlab_masked_mlkem_workspace *space) {
    pqlab_masked_mlkem_untransform(space);
    pqlab_masked_mlkem_reduce(space, PQLAB_Q3329_ONE);
    PQLAB_STAGE(COMPARE);
    return pqlab_masked_require_small(&space->equal, &space->sum, space->set->eta1, Q,
                                      space->masks);
}

static pqlab_status check_work(pqlab_masked_mlkem_workspace *space, const pqlab_masked_job *job) {
    const uint8_t *public_key = job->key + pqlab_masked_key_public(job->set);
    if (pqlab_q3329_unreduced(public_key, space->set->k * N)) {
        return PQLAB_ERROR_KEY;
    }
    PQLAB_TRY(require_reduced(space, job));
    for (size_t i = 0; i < space->set->k; i++) {
        PQLAB_STAGE(REFRESH);
        pqlab_masked_key_read_s(job->set, &space->sum, job->key, i);
        PQLAB_TRY(pqlab_masked_refresh(&space->sum, Q, job->masks));
        pqlab_masked_mlkem_keep(space, i);
        pqlab_masked_mlkem_scale(space);
        PQLAB_TRY(require_small(space));
    }
    for (size_t i = 0; i < space->set->k; i++) {
        pqlab_masked_mlkem_start_with_minus(space, public_key + i * PQLAB_MLKEM_POLY_BYTES);
        pqlab_masked_mlkem_times_matrix(space, public_key + pqlab_mlkem_vector_bytes(space->set),
                                        PQLAB_MLKEM_ADD_ROW, i);
        PQLAB_TRY(require_small(space));
    }
    return pqlab_masked_key_verdict(&space->equal, job->masks);
}

pqlab_status pqlab_masked_mlkem_check(const pqlab_masked_job *job) {
    return pqlab_masked_mlkem_run(check_work, job);
}

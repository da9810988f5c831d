/* A key is sound if s is in range, and key generation's product with it gives the key's own b. */
#include "masked/saber/check.h"

#include "kernels/ct.h"
#include "masked/gadgets/binomial.h"
#include "masked/gadgets/modular.h"
#include "masked/gadgets/refresh.h"
#include "masked/gadgets/small.h"
#include "masked/saber/pke.h"
#include "masked/verdict.h"

/* With x_0 = a_0 + eta and x_1 = -a_1, the count s + eta is x_0 - x_1 modulo 2^(k + 1). As it is at
 * most 2^k, it is the difference of their low k bits, plus 2^k if their bits k differ. So each
 * share alone gives its part of what binomial.h calls the count. */
PQLAB_PHASE void to_count(pqlab_share *share, uint32_t flip, uint32_t addend, unsigned k) {
    const uint32_t low = ((1U << k) - 1) * PQLAB_BOTH;
    for (size_t i = 0; i < PQLAB_SHARE_PAIRS; i++) {
        const uint32_t x = (share->pair[i] ^ flip * PQLAB_BOTH) + addend * PQLAB_BOTH;
        share->pair[i] = (x & low) << 1 | (x >> k & PQLAB_BOTH);
    }
}

static pqlab_status count_from_key(pqlab_masked_saber_workspace *space, size_t index) {
    const pqlab_masked_job *job = space->task->job;
    const uint32_t modulus = job->set->modulus;
    const unsigned eta = space->set->mu / 2;
    const unsigned k = pqlab_binomial_levels(eta);
    pqlab_masked_poly *s = &space->poly;
    PQLAB_STAGE(REFRESH);
    pqlab_masked_key_read_s(job->set, s, job->key, index);
    PQLAB_TRY(pqlab_masked_refresh(s, modulus, job->masks));
    PQLAB_STAGE(COMPARE);
    PQLAB_TRY(pqlab_masked_require_small(space->task->sink.equal, s, eta, modulus, job->masks));
    PQLAB_STAGE(CONVERT);
    PQLAB_RUN(to_count(&s->share[0], 0, eta, k));
    PQLAB_RUN(to_count(&s->share[1], modulus - 1, 1, k));
    return PQLAB_OK;
}

pqlab_status pqlab_masked_saber_check(const pqlab_masked_job *job) {
    const uint8_t *public_key = job->key + pqlab_masked_key_public(job->set);
    pqlab_masked_equality equal;
    pqlab_masked_saber_task task = {job,
                                    NULL,
                                    NULL,
                                    public_key,
                                    .sink = {.expected = public_key, .equal = &equal},
                                    .count = count_from_key};
    pqlab_masked_compare_start(&equal);
    pqlab_status status = pqlab_masked_saber_run(pqlab_masked_saber_pke_keygen, &task);
    if (status == PQLAB_OK) {
        status = pqlab_masked_key_verdict(&equal, job->masks);
    }
    pqlab_wipe(&equal, sizeof equal);
    return status;
}

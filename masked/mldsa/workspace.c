#include "masked/mldsa/workspace.h"

#include <pqlab/lab.h>

#include "kernels/bytes.h"
#include "kernels/ct.h"

/* How many entries of the matrix signing keeps across its attempts. */
#ifdef PQLAB_PROFILE_STACK
#define KEPT(k, l) 0
#else
#define KEPT(k, l) ((k) * (l))
#endif

static pqlab_status run(pqlab_masked_mldsa_work *work, const pqlab_masked_mldsa_job *job,
                        int32_t *memory, size_t polys, bool keeps_matrix) {
    const size_t words = polys * PQLAB_MLDSA_N;
    pqlab_masked_mldsa_workspace space;
    pqlab_copy((uint8_t *)&space.job, (const uint8_t *)job, sizeof *job);
    space.polys[0] = memory;
    space.polys[1] = memory + words;
    space.matrix = keeps_matrix ? memory + 2 * words : NULL;
    const pqlab_status status = work(&space);
    PQLAB_STAGE(WIPE);
    pqlab_wipe(memory, 2 * words * sizeof *memory);
    return status;
}

#define DEFINE_RUN(name, l, rows, entries)                                                         \
    __attribute__((noinline)) static pqlab_status name(pqlab_masked_mldsa_work *work,              \
                                                       const pqlab_masked_mldsa_job *job) {        \
        int32_t memory[(2 * ((l) + 1 + (rows)) + (entries)) * PQLAB_MLDSA_N];                      \
        return run(work, job, memory, (l) + 1 + (rows), (entries) > 0);                            \
    }

DEFINE_RUN(keygen_4, 4, 1, 0)
DEFINE_RUN(keygen_5, 5, 1, 0)
DEFINE_RUN(keygen_7, 7, 1, 0)
DEFINE_RUN(sign_4, 4, 4, KEPT(4, 4))
DEFINE_RUN(sign_5, 5, 6, KEPT(6, 5))
DEFINE_RUN(sign_7, 7, 8, KEPT(8, 7))

pqlab_status pqlab_masked_mldsa_run_keygen(pqlab_masked_mldsa_work *work,
                                           const pqlab_masked_mldsa_job *job) {
    return (job->p->l == 4 ? keygen_4 : job->p->l == 5 ? keygen_5 : keygen_7)(work, job);
}

pqlab_status pqlab_masked_mldsa_run_sign(pqlab_masked_mldsa_work *work,
                                         const pqlab_masked_mldsa_job *job) {
    return (job->p->l == 4 ? sign_4 : job->p->l == 5 ? sign_5 : sign_7)(work, job);
}

#include "masked/saber/workspace.h"

#include "kernels/ct.h"

#define DEFINE_RUN(l)                                                                              \
    __attribute__((noinline)) static pqlab_status run_##l(pqlab_masked_saber_work *work,           \
                                                          pqlab_masked_saber_task *task) {         \
        struct {                                                                                   \
            pqlab_masked_saber_workspace space;                                                    \
            pqlab_masked_saber_factor vector[l];                                                   \
        } memory;                                                                                  \
        memory.space.task = task;                                                                  \
        memory.space.set = pqlab_saber_parameters_of(task->job->set->kem);                         \
        memory.space.masks = task->job->masks;                                                     \
        memory.space.vector = memory.vector;                                                       \
        const pqlab_status status = work(&memory.space);                                           \
        PQLAB_STAGE(WIPE);                                                                         \
        pqlab_wipe(&memory, sizeof memory);                                                        \
        return status;                                                                             \
    }

DEFINE_RUN(2)
DEFINE_RUN(3)
DEFINE_RUN(4)

pqlab_status pqlab_masked_saber_run(pqlab_masked_saber_work *work, pqlab_masked_saber_task *task) {
    const size_t l = task->job->set->rank;
    return l == 2 ? run_2(work, task) : l == 3 ? run_3(work, task) : run_4(work, task);
}

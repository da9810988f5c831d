#include "masked/mlkem/workspace.h"

#include "kernels/ct.h"

#define DEFINE_RUN(k)                                                                              \
    __attribute__((noinline)) static pqlab_status run_##k(pqlab_masked_mlkem_work *work,           \
                                                          const pqlab_masked_job *job) {           \
        struct {                                                                                   \
            pqlab_masked_mlkem_workspace space;                                                    \
            union {                                                                                \
                int16_t vector[2][(k)*PQLAB_MLKEM_N];                                              \
                pqlab_masked_poly spare;                                                           \
            };                                                                                     \
            union {                                                                                \
                int16_t operand[PQLAB_MASKED_MLKEM_BATCH(k) * PQLAB_MLKEM_N +                      \
                                PQLAB_MLKEM_ENTRY_SLACK];                                          \
                pqlab_masked_poly noise;                                                           \
            };                                                                                     \
        } memory;                                                                                  \
        memory.space.set = pqlab_mlkem_parameters_of(job->set->kem);                               \
        memory.space.masks = job->masks;                                                           \
        memory.space.vector[0] = memory.vector[0];                                                 \
        memory.space.vector[1] = memory.vector[1];                                                 \
        memory.space.spare = &memory.spare;                                                        \
        memory.space.operand = memory.operand;                                                     \
        memory.space.noise = &memory.noise;                                                        \
        const pqlab_status status = work(&memory.space, job);                                      \
        PQLAB_STAGE(WIPE);                                                                         \
        pqlab_wipe(&memory, sizeof memory);                                                        \
        return status;                                                                             \
    }

DEFINE_RUN(2)
DEFINE_RUN(3)
DEFINE_RUN(4)

pqlab_status pqlab_masked_mlkem_run(pqlab_masked_mlkem_work *work, const pqlab_masked_job *job) {
    const size_t k = job->set->rank;
    return k == 2 ? run_2(work, job) : k == 3 ? run_3(work, job) : run_4(work, job);
}

#include "schemes/mlkem/workspace.h"

#include <pqlab/lab.h>

#include "kernels/ct.h"

/* How far calls reach below the workspace. The wipe itself counts towards the peak, so the `stack`
 * profile leaves little to spare; a test checks it at -O2, -O3 and -Os. The portable twins that
 * `size` takes have larger frames. */
#if defined(PQLAB_PROFILE_STACK) && !defined(PQLAB_PROFILE_SIZE)
enum { DEEPEST_CALLS = 272 + PQLAB_SPILL_BYTES };
#else
enum { DEEPEST_CALLS = PQLAB_WIPE_STACK_BYTES };
#endif

#define WORKSPACE_BYTES(k)                                                                         \
    (sizeof(pqlab_mlkem_workspace) +                                                               \
     sizeof(int16_t) * ((k)*PQLAB_MLKEM_N + PQLAB_MLKEM_OPERAND_LENGTH(k)))

#define RUN(k)                                                                                     \
    void pqlab_mlkem_run_##k(const pqlab_mlkem_job *job) {                                         \
        union {                                                                                    \
            pqlab_mlkem_workspace space;                                                           \
            uint8_t bytes[WORKSPACE_BYTES(k)];                                                     \
        } memory;                                                                                  \
        memory.space.set = pqlab_mlkem_parameters_of(job->kem);                                    \
        job->work(&memory.space, job);                                                             \
        PQLAB_STAGE(WIPE);                                                                         \
        pqlab_wipe(&memory, sizeof memory);                                                        \
        pqlab_wipe_stack_bytes(DEEPEST_CALLS);                                                     \
    }

RUN(2)
RUN(3)
RUN(4)

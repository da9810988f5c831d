/* The memory of one masked ML-KEM operation. It lies on the stack, sized for the parameter set and
 * the profile, and is wiped as a whole. */
#ifndef PQLAB_MASKED_MLKEM_WORKSPACE_H
#define PQLAB_MASKED_MLKEM_WORKSPACE_H

#include "masked/decision.h"
#include "masked/key.h"
#include "schemes/mlkem/sample.h"

/* How many public polynomials are held at once, and multiplied in one pass. */
#ifdef PQLAB_PROFILE_STACK
#define PQLAB_MASKED_MLKEM_BATCH(k) ((size_t)1)
#else
#define PQLAB_MASKED_MLKEM_BATCH(k) ((size_t)(k))
#endif

typedef struct {
    const pqlab_mlkem_parameters *set;
    const pqlab_random *masks;
    int16_t *vector[2];       /* each share of s or y: k polynomials in NTT form */
    pqlab_masked_poly *spare; /* in the vector's memory, once that has served; wipe it first */
    int16_t *operand;         /* a batch of public polynomials */
    pqlab_masked_poly *noise; /* in the same memory; whoever fills it wipes it */
    pqlab_masked_poly sum;
    pqlab_masked_secret message;
    pqlab_masked_secret noise_seed;
    pqlab_masked_equality equal;
    pqlab_masked_decision decision;
} pqlab_masked_mlkem_workspace;

typedef pqlab_status pqlab_masked_mlkem_work(pqlab_masked_mlkem_workspace *space,
                                             const pqlab_masked_job *job);

/* Calls `work` with a workspace, and wipes that afterwards. */
pqlab_status pqlab_masked_mlkem_run(pqlab_masked_mlkem_work *work, const pqlab_masked_job *job);

#endif

/* The memory of one masked ML-DSA operation. It lies on the stack, sized for the parameter set and
 * the profile, and whatever held a share is wiped as a whole. */
#ifndef PQLAB_MASKED_MLDSA_WORKSPACE_H
#define PQLAB_MASKED_MLDSA_WORKSPACE_H

#include <pqlab/masked_kem.h>

#include "kernels/proof.h"
#include "masked/gadgets/wide.h"
#include "masked/mldsa/key.h"

/* rho' or rho'', in two halves. */
typedef struct {
    pqlab_masked_secret half[2];
} pqlab_masked_mldsa_seed;

/* What signing must show: that a sound signature of `mu` lies at `signature`. Both come from the
 * caller's arguments by a way of their own. */
typedef struct {
    pqlab_proof proof;
    uint8_t *volatile signature;
    const uint8_t *volatile mu;
} pqlab_masked_mldsa_claim;

/* An operation's arguments. Key generation has none from `mu` on. */
typedef struct {
    const pqlab_mldsa_parameters *p;
    const pqlab_random *masks;
    pqlab_masked_mldsa_seed *seed;
    uint8_t *key;
    uint8_t *out; /* the public key, or the signature */
    const uint8_t *mu;
    size_t attempts;        /* at most */
    const uint8_t *checked; /* the key of a check, which may be read-only; `key` is then just rho */
    pqlab_masked_mldsa_seed *seed_again; /* rho'' once more, for the y that goes into z */
    pqlab_masked_mldsa_claim *claim;     /* null in the lab's single attempt */
} pqlab_masked_mldsa_job;

typedef struct {
    pqlab_masked_mldsa_job job;
    /* Each share's polynomials: l of s1 or y, one of scratch, and for signing k of w. */
    int32_t *polys[2];
    int32_t *matrix;         /* all of it, or null if each entry is sampled when it is needed */
    pqlab_mldsa_poly public; /* such an entry, or c */
} pqlab_masked_mldsa_workspace;

static inline pqlab_masked_wide
pqlab_masked_mldsa_element(const pqlab_masked_mldsa_workspace *space, size_t index) {
    const size_t at = index * PQLAB_MLDSA_N;
    return (pqlab_masked_wide){{space->polys[0] + at, space->polys[1] + at}};
}

static inline pqlab_masked_wide
pqlab_masked_mldsa_scratch(const pqlab_masked_mldsa_workspace *space) {
    return pqlab_masked_mldsa_element(space, space->job.p->l);
}

static inline pqlab_masked_wide pqlab_masked_mldsa_row(const pqlab_masked_mldsa_workspace *space,
                                                       size_t row) {
    return pqlab_masked_mldsa_element(space, (size_t)space->job.p->l + 1 + row);
}

typedef pqlab_status pqlab_masked_mldsa_work(pqlab_masked_mldsa_workspace *space);

/* Each calls `work` with a workspace for that operation, and wipes it afterwards. Key generation
 * has one row. */
pqlab_status pqlab_masked_mldsa_run_keygen(pqlab_masked_mldsa_work *work,
                                           const pqlab_masked_mldsa_job *job);
pqlab_status pqlab_masked_mldsa_run_sign(pqlab_masked_mldsa_work *work,
                                         const pqlab_masked_mldsa_job *job);

#endif

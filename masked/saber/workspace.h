/* The memory of masked Saber's key generation and encryption. It lies on the stack, sized for the
 * parameter set and the profile, and is wiped as a whole. */
#ifndef PQLAB_MASKED_SABER_WORKSPACE_H
#define PQLAB_MASKED_SABER_WORKSPACE_H

#include "masked/gadgets/lift32.h"
#include "masked/key.h"
#include "masked/secret.h"
#include "masked/sink.h"
#include "schemes/saber/params.h"

/* A secret polynomial that waits to be multiplied. */
#ifdef PQLAB_PROFILE_STACK
enum { PQLAB_MASKED_SABER_COUNT_BITS = 5 };
/* Pack_5 of the sampler's count. Each product lifts and transforms it anew. */
typedef struct {
    _Alignas(uint32_t) uint8_t share[2][32 * PQLAB_MASKED_SABER_COUNT_BITS];
} pqlab_masked_saber_factor;
#else
/* Its transform. */
typedef pqlab_masked_poly32 pqlab_masked_saber_factor;
#endif

typedef struct pqlab_masked_saber_workspace pqlab_masked_saber_workspace;

/* The arguments of key generation, a key's check or encryption. */
typedef struct {
    const pqlab_masked_job *job;
    pqlab_masked_secret *seed;          /* of s or s' */
    const pqlab_masked_secret *message; /* encryption only */
    const uint8_t *public_key;          /* in key generation, only its matrix seed is there yet */
    pqlab_masked_sink sink;
    /* A check has no seed. This leaves the sampler's count for s[index] in the workspace's poly. */
    pqlab_status (*count)(pqlab_masked_saber_workspace *space, size_t index);
} pqlab_masked_saber_task;

struct pqlab_masked_saber_workspace {
    pqlab_masked_saber_task *task;
    const pqlab_saber_parameters *set;
    const pqlab_random *masks;
    pqlab_masked_saber_factor *vector; /* l of them */
    pqlab_masked_poly32 sum;
#ifdef PQLAB_PROFILE_STACK
    pqlab_masked_poly32 factor; /* the transform of one element of the vector */
#endif
    union {
        pqlab_masked_poly poly;
        int32_t entry[PQLAB_SABER_N]; /* public; whoever fills it wipes `poly` first */
    };
};

typedef pqlab_status pqlab_masked_saber_work(pqlab_masked_saber_workspace *space);

/* Calls `work` with a workspace, and wipes that afterwards. */
pqlab_status pqlab_masked_saber_run(pqlab_masked_saber_work *work, pqlab_masked_saber_task *task);

#endif

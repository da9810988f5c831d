/* The memory of one operation. It lies on the stack, sized for the parameter set and the profile,
 * and is wiped as a whole. */
#ifndef PQLAB_SCHEMES_MLKEM_WORKSPACE_H
#define PQLAB_SCHEMES_MLKEM_WORKSPACE_H

#include "schemes/mlkem/sample.h"

/* How many coefficients of a public operand are held at once, and how deep the calls below the
 * workspace go. */
#ifdef PQLAB_PROFILE_STACK
#define PQLAB_MLKEM_PIECE 64
#define PQLAB_MLKEM_OPERAND_LENGTH(k) (PQLAB_MLKEM_PIECE + 4)
#else
#define PQLAB_MLKEM_OPERAND_LENGTH(k) ((k)*PQLAB_MLKEM_N + PQLAB_MLKEM_ENTRY_SLACK)
#endif

typedef struct {
    const pqlab_mlkem_parameters *set;
    pqlab_sponge sponge; /* for every hash and sampler in turn */
    pqlab_mlkem_seed matrix_seed;
    pqlab_mlkem_seed noise_seed;
    uint8_t message[PQLAB_MLKEM_SEED_BYTES];
    int16_t sum[PQLAB_MLKEM_N];
    int16_t vector[]; /* k polynomials in NTT form, then the operand that they are multiplied by */
} pqlab_mlkem_workspace;

static inline int16_t *pqlab_mlkem_element(pqlab_mlkem_workspace *space, size_t index) {
    return space->vector + index * PQLAB_MLKEM_N;
}

static inline int16_t *pqlab_mlkem_operand(pqlab_mlkem_workspace *space) {
    return pqlab_mlkem_element(space, space->set->k);
}

/* An operation and its buffers. */
typedef struct pqlab_mlkem_job {
    void (*work)(pqlab_mlkem_workspace *space, const struct pqlab_mlkem_job *job);
    const pqlab_kem *kem;
    uint8_t *secret_out;
    uint8_t *public_out;
    const uint8_t *key;
    const uint8_t *ciphertext;
} pqlab_mlkem_job;

/* Each calls job->work with a workspace for that k, then wipes it and the stack below it. */
void pqlab_mlkem_run_2(const pqlab_mlkem_job *job);
void pqlab_mlkem_run_3(const pqlab_mlkem_job *job);
void pqlab_mlkem_run_4(const pqlab_mlkem_job *job);

#endif

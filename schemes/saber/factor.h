/* A secret polynomial that waits to be multiplied. The speed profile keeps its transform. The stack
 * profile keeps four bits a coefficient, and transforms them for each product, a quarter at a time.
 *
 * What may leak: nothing through branches or addresses.
 * What may alias: nothing, except where stated.
 */
#ifndef PQLAB_SCHEMES_SABER_FACTOR_H
#define PQLAB_SCHEMES_SABER_FACTOR_H

#include "kernels/asymmetric.h"
#include "schemes/saber/params.h"

#ifdef PQLAB_PROFILE_STACK
typedef struct {
    uint32_t nibbles[PQLAB_SABER_N / 8];
} pqlab_saber_factor;
#else
typedef struct {
    int32_t transform[PQLAB_SABER_N];
#if PQLAB_ASYMMETRIC
    int32_t twisted[PQLAB_NTT25_TWISTED];
#endif
} pqlab_saber_factor;
#endif

/* The most stack that the functions here, the kernels or the sponge take below their caller. */
enum { PQLAB_SABER_CALLEE_STACK_BYTES = 336 };

/* Where to put the coefficients for pqlab_saber_factor_set: in the factor, or else in `spare`. */
static inline int32_t *pqlab_saber_factor_input(pqlab_saber_factor *factor,
                                                int32_t spare[PQLAB_SABER_N]) {
#ifdef PQLAB_PROFILE_STACK
    (void)factor;
    return spare;
#else
    (void)spare;
    return factor->transform;
#endif
}

/* `input` came from pqlab_saber_factor_input. */
void pqlab_saber_factor_set(pqlab_saber_factor *factor, int32_t input[PQLAB_SABER_N]);

/* sum += entry * factor, with `sum` and `entry` transformed.
 * Stages: BASE_MUL, or four times NTT_SECRET and BASE_MUL in the stack profile. */
void pqlab_saber_add_product(int32_t sum[PQLAB_SABER_N], const int32_t entry[PQLAB_SABER_N],
                             const pqlab_saber_factor *factor);

#endif

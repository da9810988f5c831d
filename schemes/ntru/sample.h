/* NTRU's ternary polynomials, from the caller's randomness. */
#ifndef PQLAB_SCHEMES_NTRU_SAMPLE_H
#define PQLAB_SCHEMES_NTRU_SAMPLE_H

#include <pqlab/random.h>

#include "kernels/sort.h"
#include "schemes/ntru/params.h"

typedef struct {
    _Alignas(16) int32_t words[PQLAB_SORT_LENGTH];
    uint8_t seed[PQLAB_NTRU_SEED_BYTES(PQLAB_NTRU_MOST_N, 1)];
} pqlab_ntru_sampler;

/* r and m, from one draw. False if the source fails. The caller wipes `scratch`. */
bool pqlab_ntru_sample_message(const pqlab_ntru_parameters *set, pqlab_ntru_trits pair[2],
                               pqlab_ntru_sampler *scratch, const pqlab_random *random);

/* The same for f and g. */
bool pqlab_ntru_sample_key(const pqlab_ntru_parameters *set, pqlab_ntru_trits pair[2],
                           pqlab_ntru_sampler *scratch, const pqlab_random *random);

#endif

/* The parameter sets of NTRU, round 3. */
#ifndef PQLAB_SCHEMES_NTRU_PARAMS_H
#define PQLAB_SCHEMES_NTRU_PARAMS_H

#include <stdbool.h>

#include "kernels/cyclic.h"
#include "kernels/trits.h"

typedef struct {
    size_t n;
    unsigned q_bits;
    size_t weight; /* of g and m; 0 for HRSS, where they have none */
    size_t trit_bytes;
    void (*multiply)(uint16_t out[], const uint16_t *a, const uint16_t *b);
} pqlab_ntru_parameters;

#define PQLAB_NTRU_TRIT_BYTES(n) (((size_t)(n) + 3) / 5)
#define PQLAB_NTRU_POLY_BYTES(n, q_bits) ((((size_t)(n)-1) * (q_bits) + 7) / 8)
/* A byte for each coefficient of the first polynomial, and a byte or 30 bits for the second. */
#define PQLAB_NTRU_SEED_BYTES(n, weight) (((size_t)(n)-1) * ((weight) ? 38 : 16) / 8)

enum { PQLAB_NTRU_MOST_N = 821 };

/* The arrays of kernels/cyclic.h and kernels/trits.h. */
typedef struct {
    _Alignas(16) uint16_t at[PQLAB_CYCLIC_LENGTH];
} pqlab_ntru_poly;

typedef struct {
    _Alignas(16) int8_t at[PQLAB_TRITS_LENGTH];
} pqlab_ntru_trits;

static inline bool pqlab_ntru_is_hps(const pqlab_ntru_parameters *set) {
    return set->weight != 0;
}

#endif

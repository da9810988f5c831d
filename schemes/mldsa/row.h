/* A row of the matrix times a vector, for the operations that need each entry only once.
 *
 * What may leak: the matrix.
 * What may alias: nothing.
 */
#ifndef PQLAB_SCHEMES_MLDSA_ROW_H
#define PQLAB_SCHEMES_MLDSA_ROW_H

#include "schemes/mldsa/sample.h"

/* The polynomials of scratch that a row of `terms` needs. The longest rows go in two parts. */
#define PQLAB_MLDSA_ROW_POLYS(terms) ((terms) <= 6 ? (terms) : (terms)-3)

/* Leaves in scratch[0] the sum of A[row][j] vector[j], transformed back. If `t1` is not null, it
 * is that row's packed t1, vector[l] is c, and the sum takes away 2^13 c t1.
 * Stages: SAMPLE_MATRIX, NTT_PUBLIC, BASE_MUL, INVERSE_NTT. */
void pqlab_mldsa_row_product(const pqlab_mldsa_parameters *p, pqlab_sponge *sponge,
                             int32_t *scratch, const uint8_t rho[PQLAB_MLDSA_SEED_BYTES],
                             size_t row, const int32_t *vector, const uint8_t *t1);

/* a += b. */
static inline void pqlab_mldsa_add(pqlab_mldsa_poly a, const pqlab_mldsa_poly b) {
    pqlab_ntt23_combine(a, b, 1, 1);
}

#endif

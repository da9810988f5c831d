/* A column of the matrix times one polynomial, for the stack profile, which stores no entry.
 *
 * What may leak: the matrix.
 * What may alias: nothing.
 */
#ifndef PQLAB_SCHEMES_MLDSA_COLUMN_H
#define PQLAB_SCHEMES_MLDSA_COLUMN_H

#include <pqlab/lab.h>

#include "kernels/sum23.h"
#include "schemes/mldsa/sample.h"

/* Adds A[row][column] factor to the sum of each row from `first` to `end` - 1. `factor` is
 * transformed. The sums lie one after the other, and not at the start of their object.
 * Stage: SAMPLE_MATRIX. */
static inline void pqlab_mldsa_add_column(pqlab_sponge *sponge, uint8_t *sums,
                                          const uint8_t rho[PQLAB_MLDSA_SEED_BYTES], size_t first,
                                          size_t end, size_t column,
                                          const pqlab_mldsa_poly factor) {
    PQLAB_STAGE(SAMPLE_MATRIX);
    for (size_t row = first; row < end; row++, sums += PQLAB_SUM23_BYTES) {
        pqlab_mldsa_start_matrix(sponge, rho, row, column);
        for (size_t done = 0; done < PQLAB_MLDSA_N;) {
            pqlab_keccak_f1600(sponge->state);
            done += pqlab_sum23_add_uniform(sums + done * PQLAB_SUM23_WIDTH, factor + done,
                                            PQLAB_MLDSA_N - done, sponge->state);
        }
    }
}

#endif

#include "schemes/mldsa/row.h"

#include <pqlab/lab.h>

#include "schemes/mldsa/pack.h"
#include "schemes/mldsa/streams.h"

enum { N = PQLAB_MLDSA_N };

/* Leaves the sum of terms `first` to `end` - 1 in scratch[0]. */
static void partial_sum(const pqlab_mldsa_parameters *p, pqlab_sponge *sponge, int32_t *scratch,
                        const uint8_t *rho, size_t row, const int32_t *vector, const uint8_t *t1,
                        size_t first, size_t end) {
    int32_t *entry = scratch;
    PQLAB_STAGE(SAMPLE_MATRIX);
    for (size_t column = first; column < end && column < p->l; column++, entry += N) {
        pqlab_mldsa_expand_a_next(sponge, entry, rho, row, first, column, end < p->l ? end : p->l);
    }
    if (end > p->l) {
        PQLAB_STAGE(NTT_PUBLIC);
        pqlab_mldsa_unpack_minus_t1(entry, t1);
        pqlab_ntt23_forward(entry);
    }
    PQLAB_STAGE(BASE_MUL);
    pqlab_ntt23_dot_row(scratch, scratch, vector + first * N, end - first);
}

void pqlab_mldsa_row_product(const pqlab_mldsa_parameters *p, pqlab_sponge *sponge,
                             int32_t *scratch, const uint8_t rho[PQLAB_MLDSA_SEED_BYTES],
                             size_t row, const int32_t *vector, const uint8_t *t1) {
    const size_t terms = t1 ? p->l + 1U : p->l;
    const size_t split = PQLAB_MLDSA_ROW_POLYS(terms);
    partial_sum(p, sponge, scratch, rho, row, vector, t1, 0, split);
    if (split < terms) {
        partial_sum(p, sponge, scratch + N, rho, row, vector, t1, split, terms);
        pqlab_mldsa_add(scratch, scratch + N);
    }
    PQLAB_STAGE(INVERSE_NTT);
    pqlab_ntt23_inverse(scratch);
}

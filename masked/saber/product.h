/* Products of public polynomials and secret ones, on one share after the other, and their rounding.
 *
 * What may leak: public operands, and anything at second order. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_SABER_PRODUCT_H
#define PQLAB_MASKED_SABER_PRODUCT_H

#include "masked/saber/workspace.h"

enum { PQLAB_MASKED_SABER_H1 = 1 << (PQLAB_SABER_Q_BITS - PQLAB_SABER_P_BITS - 1) };

/* Leaves `matrix` ready to give the matrix of the task's public key, row by row. */
void pqlab_masked_saber_start_matrix(const pqlab_masked_saber_workspace *space,
                                     pqlab_sponge *matrix);

/* These two add factor times a public polynomial to `sum`: the next entry of the matrix, or
 * polynomial `index` of the public key. They overwrite the workspace's poly. */
void pqlab_masked_saber_add_entry(pqlab_masked_saber_workspace *space, pqlab_masked_poly32 *sum,
                                  const pqlab_masked_poly32 *factor, pqlab_sponge *matrix);
void pqlab_masked_saber_add_packed(pqlab_masked_saber_workspace *space, pqlab_masked_poly32 *sum,
                                   const pqlab_masked_poly32 *factor, size_t index);

/* These two overwrite `sum`, and give the task's sink a polynomial: (sum + h1) >> 3, or c for the
 * task's message. */
pqlab_status pqlab_masked_saber_put_rounded(pqlab_masked_saber_workspace *space,
                                            pqlab_masked_poly32 *sum);
pqlab_status pqlab_masked_saber_put_message(pqlab_masked_saber_workspace *space,
                                            pqlab_masked_poly32 *sum);

#endif

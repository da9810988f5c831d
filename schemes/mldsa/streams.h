/* The samplers of sample.h for a loop over polynomials that lie one after the other. Each makes
 * sure that the polynomial of this turn is there. With two-way Keccak, every other turn draws the
 * next one too, so the loop must leave that one alone until its turn.
 *
 * What may leak and alias: as in sample.h.
 */
#ifndef PQLAB_SCHEMES_MLDSA_STREAMS_H
#define PQLAB_SCHEMES_MLDSA_STREAMS_H

#include "kernels/bits.h"
#include "schemes/mldsa/sample.h"

#if PQLAB_KECCAK_WAYS > 1

/* A[row][column], of the columns `first` to `end` - 1. */
void pqlab_mldsa_expand_a_next(pqlab_sponge *sponge, int32_t *out, const uint8_t *rho, size_t row,
                               size_t first, size_t column, size_t end);

/* s1[column]. */
void pqlab_mldsa_expand_s_next(const pqlab_mldsa_parameters *p, pqlab_sponge *sponge, int32_t *out,
                               const uint8_t *seed, size_t column);

/* An attempt's y[column], packed, in the vector at *y. */
void pqlab_mldsa_expand_mask_next(const pqlab_mldsa_parameters *p, pqlab_sponge *sponge,
                                  uint8_t *const *y, const uint8_t *seed, size_t attempt,
                                  size_t column);

#else

#define pqlab_mldsa_expand_a_next(sponge, out, rho, row, first, column, end)                       \
    pqlab_mldsa_expand_a(sponge, out, rho, row, column)

#define pqlab_mldsa_expand_s_next pqlab_mldsa_expand_s

PQLAB_TEMPLATE void pqlab_mldsa_expand_mask_next(const pqlab_mldsa_parameters *p,
                                                 pqlab_sponge *sponge, uint8_t *const *y,
                                                 const uint8_t *seed, size_t attempt,
                                                 size_t column) {
    pqlab_mldsa_start_secret(sponge, seed, attempt * p->l + column);
    pqlab_sponge_squeeze(sponge, *y + column * p->z_bytes, p->z_bytes);
}

#endif

#endif

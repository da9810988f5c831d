/* The commitment hash c~ = H(mu || w1Encode(w1)) of signing and verification (FIPS 204, algorithms
 * 7 and 8). Each function works in the caller's sponge.
 *
 * What may leak: the parameter set. No branch or address depends on the data.
 * What may alias: c~ may overwrite w1.
 */
#ifndef PQLAB_SCHEMES_MLDSA_COMMITMENT_H
#define PQLAB_SCHEMES_MLDSA_COMMITMENT_H

#include "kernels/bits.h"
#include "kernels/sha3.h"
#include "schemes/mldsa/params.h"

/* Use: start, absorb each row of w1 in order, finish. */
PQLAB_TEMPLATE void pqlab_mldsa_commitment_start(pqlab_sponge *sponge,
                                                 const uint8_t mu[PQLAB_SIG_MU_BYTES]) {
    pqlab_sponge_init(sponge, PQLAB_SHAKE256_RATE);
    pqlab_sponge_absorb(sponge, mu, PQLAB_SIG_MU_BYTES);
}

PQLAB_TEMPLATE void pqlab_mldsa_commitment_absorb(const pqlab_mldsa_parameters *p,
                                                  pqlab_sponge *sponge, const uint8_t *w1,
                                                  size_t rows) {
    pqlab_sponge_absorb(sponge, w1, rows * p->w1_bytes);
}

PQLAB_TEMPLATE void pqlab_mldsa_commitment_finish(const pqlab_mldsa_parameters *p,
                                                  pqlab_sponge *sponge, uint8_t *c_tilde) {
    pqlab_sponge_finish(sponge, PQLAB_SHAKE_SUFFIX);
    pqlab_sponge_squeeze(sponge, c_tilde, p->commitment_bytes);
}

/* The three at once. */
PQLAB_TEMPLATE void pqlab_mldsa_hash_commitment(const pqlab_mldsa_parameters *p,
                                                pqlab_sponge *sponge, uint8_t *c_tilde,
                                                const uint8_t mu[PQLAB_SIG_MU_BYTES],
                                                const uint8_t *w1) {
    pqlab_mldsa_commitment_start(sponge, mu);
    pqlab_mldsa_commitment_absorb(p, sponge, w1, p->k);
    pqlab_mldsa_commitment_finish(p, sponge, c_tilde);
}

#endif

/* The decisions of verification that both profiles share. Each is made twice, into the two words
 * of a proof about the public key.
 *
 * What may leak: everything. What may alias: nothing.
 */
#ifndef PQLAB_SCHEMES_MLDSA_VERDICT_H
#define PQLAB_SCHEMES_MLDSA_VERDICT_H

#include <pqlab/lab.h>

#include "kernels/bytes.h"
#include "kernels/proof.h"
#include "kernels/round23.h"
#include "schemes/mldsa/commitment.h"
#include "schemes/sig_twin.h"

PQLAB_TEMPLATE void pqlab_mldsa_judge_norm(const pqlab_mldsa_parameters *p, pqlab_proof *proof,
                                           size_t word, const pqlab_mldsa_poly z) {
    pqlab_proof_refute(proof, word, pqlab_round23_exceeds(z, p->gamma1 - pqlab_mldsa_beta(p)));
}

/* Finishes the commitment into the scratch `c_tilde`, and settles the proof if it is the
 * signature's. The scratch starts as its complement, since a forger could choose what it held. */
PQLAB_TEMPLATE void pqlab_mldsa_judge_commitment(const pqlab_mldsa_parameters *p,
                                                 pqlab_proof *proof, pqlab_sponge *commitment,
                                                 uint8_t *c_tilde, const uint8_t *signature,
                                                 const uint8_t *public_key) {
    for (size_t i = 0; i < PQLAB_MLDSA_MAX_COMMITMENT_BYTES; i += 4) {
        pqlab_store32(c_tilde + i, ~pqlab_load32(signature + i));
    }
    pqlab_mldsa_commitment_finish(p, commitment, c_tilde);
    PQLAB_STAGE(COMPARE);
    pqlab_proof_settle(proof, 0, public_key,
                       pqlab_twin_differ(c_tilde, signature, p->commitment_bytes));
    pqlab_proof_settle(proof, 1, public_key,
                       pqlab_twin_differ(signature, c_tilde, p->commitment_bytes));
}

#endif

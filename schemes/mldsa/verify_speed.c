/* Verification that keeps z and c transformed, and samples the matrix a row at a time. */
#include <pqlab/lab.h>

#include "kernels/round23.h"
#include "schemes/mldsa/hint.h"
#include "schemes/mldsa/pack.h"
#include "schemes/mldsa/row.h"
#include "schemes/mldsa/strategy.h"
#include "schemes/mldsa/verdict.h"
#include "schemes/sig_twin.h"

#ifndef PQLAB_PROFILE_STACK

enum { N = PQLAB_MLDSA_N };

#define WORDS(l) ((size_t)((l) + 1 + PQLAB_MLDSA_ROW_POLYS((l) + 1)) * N)

static __attribute__((noinline)) void verify(const pqlab_mldsa_parameters *p,
                                             const uint8_t *signature, const uint8_t *mu,
                                             const uint8_t *volatile public_key, pqlab_proof *proof,
                                             int32_t *workspace) {
    int32_t *z = workspace;
    int32_t *c = z + (size_t)p->l * N;
    int32_t *w = c + N;
    uint8_t *w1 = (uint8_t *)(w + N);
    uint8_t *c_tilde = w1;
    pqlab_sponge sponge;
    pqlab_sponge commitment;
    volatile size_t left = (size_t)p->l + p->k; /* in case a loop is cut short */
    PQLAB_STAGE(NTT_PUBLIC);
    for (size_t column = 0; column < p->l; column++) {
        pqlab_mldsa_unpack_z(p, z + column * N, signature + pqlab_mldsa_z_at(p, column));
        pqlab_mldsa_judge_norm(p, proof, 0, z + column * N);
        pqlab_mldsa_judge_norm(p, proof, 1, z + column * N);
        if (pqlab_proof_is_refuted(proof)) {
            return;
        }
        pqlab_ntt23_forward(z + column * N);
        left--;
    }
    PQLAB_STAGE(CHALLENGE);
    /* Twice, since anyone can answer a challenge that does not depend on c~. */
    pqlab_twin *twin = (pqlab_twin *)(w + N);
    pqlab_twin_start(twin);
    pqlab_twin_give(twin, signature, p->commitment_bytes);
    pqlab_twin_hash(twin);
    pqlab_mldsa_draw_challenge(p, &twin->way[0].sponge, c);
    pqlab_mldsa_draw_challenge(p, &twin->way[1].sponge, w);
    pqlab_proof_refute(proof, 0,
                       pqlab_twin_differ(c, w, sizeof(pqlab_mldsa_poly)) |
                           pqlab_twin_flaws(twin, PQLAB_TWIN_HASH_STEPS));
    pqlab_ntt23_forward(c);
    pqlab_mldsa_commitment_start(&commitment, mu);
    /* w1 = UseHint(h, A z - 2^13 c t1) */
    for (volatile size_t row = 0; row < p->k; row++) {
        pqlab_mldsa_row_product(p, &sponge, w, public_key, row, z,
                                public_key + pqlab_mldsa_t1_at(row));
        PQLAB_STAGE(HINT);
        pqlab_mldsa_use_hints(p, w, signature + pqlab_mldsa_hints_at(p), row);
        pqlab_round23_pack_high(w1, w, p->gamma2);
        PQLAB_STAGE(HASH);
        pqlab_mldsa_commitment_absorb(p, &commitment, w1, 1);
        left--;
    }
    pqlab_proof_refute(proof, 0, left != 0);
    pqlab_mldsa_judge_commitment(p, proof, &commitment, c_tilde, signature, public_key);
}

/* Each size has a frame of its own, so that a small set does not pay for a large one. */
#define WITH_WORKSPACE(name, l)                                                                    \
    static __attribute__((noinline)) void name(const pqlab_mldsa_parameters *p,                    \
                                               const uint8_t *signature, const uint8_t *mu,        \
                                               const uint8_t *public_key, pqlab_proof *proof) {    \
        _Alignas(pqlab_twin) int32_t workspace[WORDS(l)];                                          \
        verify(p, signature, mu, public_key, proof, workspace);                                    \
    }

WITH_WORKSPACE(verify_4, 4)
WITH_WORKSPACE(verify_5, 5)
WITH_WORKSPACE(verify_7, 7)

void pqlab_mldsa_verify(const pqlab_mldsa_parameters *p, const uint8_t *signature,
                        const uint8_t mu[PQLAB_SIG_MU_BYTES], const uint8_t *public_key,
                        pqlab_proof *proof) {
    (p->l == 4 ? verify_4 : p->l == 5 ? verify_5 : verify_7)(p, signature, mu, public_key, proof);
}

#endif

/* Verification in two polynomials' space. It takes a row at a time, and derives z and c anew for
 * each. */
#include "kernels/ct.h"
#include "kernels/round23.h"
#include "schemes/mldsa/column.h"
#include "schemes/mldsa/hint.h"
#include "schemes/mldsa/pack.h"
#include "schemes/mldsa/strategy.h"
#include "schemes/mldsa/verdict.h"

#ifdef PQLAB_PROFILE_STACK

typedef struct {
    union {
        pqlab_mldsa_poly c;
        pqlab_mldsa_poly product;
        pqlab_mldsa_poly z;
        pqlab_mldsa_poly w;
    };
    union {
        struct {
            uint8_t sum[PQLAB_SUM23_BYTES];
            pqlab_sponge sponge;
        };
        pqlab_mldsa_poly t1;
        uint8_t w1[PQLAB_MLDSA_MAX_W1_BYTES];
        uint8_t c_tilde[PQLAB_MLDSA_MAX_COMMITMENT_BYTES];
    };
    pqlab_sponge commitment;
} workspace;

/* The sum starts as -2^13 c t1. */
static void start_row(const pqlab_mldsa_parameters *p, workspace *work, const uint8_t *signature,
                      const uint8_t *t1) {
    PQLAB_STAGE(CHALLENGE);
    pqlab_mldsa_sample_in_ball(p, &work->sponge, work->c, signature);
    pqlab_ntt23_forward(work->c);
    PQLAB_STAGE(NTT_PUBLIC);
    pqlab_mldsa_unpack_minus_t1(work->t1, t1);
    pqlab_ntt23_forward(work->t1);
    PQLAB_STAGE(BASE_MUL);
    pqlab_ntt23_dot(work->product, work->c, work->t1, 1);
    pqlab_sum23_pack(work->sum, work->product);
}

void pqlab_mldsa_verify(const pqlab_mldsa_parameters *p, const uint8_t *signature,
                        const uint8_t mu[PQLAB_SIG_MU_BYTES], const uint8_t *volatile public_key,
                        pqlab_proof *proof) {
    workspace work;
    volatile size_t left = p->k; /* in case the loop is cut short */
    pqlab_mldsa_commitment_start(&work.commitment, mu);
    /* w1 = UseHint(h, A z - 2^13 c t1) */
    for (volatile size_t row = 0; row < p->k; row++) {
        start_row(p, &work, signature, public_key + pqlab_mldsa_t1_at(row));
        for (size_t column = 0; column < p->l; column++) {
            PQLAB_STAGE(NTT_PUBLIC);
            pqlab_mldsa_unpack_z(p, work.z, signature + pqlab_mldsa_z_at(p, column));
            if (row < 2) {
                pqlab_mldsa_judge_norm(p, proof, row, work.z);
            }
            if (pqlab_proof_is_refuted(proof)) {
                return;
            }
            pqlab_ntt23_forward(work.z);
            pqlab_mldsa_add_column(&work.sponge, work.sum, public_key, row, row + 1, column,
                                   work.z);
        }
        PQLAB_STAGE(INVERSE_NTT);
        pqlab_sum23_unpack(work.w, work.sum);
        pqlab_ntt23_inverse(work.w);
        PQLAB_STAGE(HINT);
        pqlab_mldsa_use_hints(p, work.w, signature + pqlab_mldsa_hints_at(p), row);
        pqlab_round23_pack_high(work.w1, work.w, p->gamma2);
        PQLAB_STAGE(HASH);
        pqlab_mldsa_commitment_absorb(p, &work.commitment, work.w1, 1);
        left--;
    }
    pqlab_proof_refute(proof, 0, left != 0);
    pqlab_mldsa_judge_commitment(p, proof, &work.commitment, work.c_tilde, signature, public_key);
}

#endif

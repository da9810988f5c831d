/* Verification in two polynomials' space. It takes a row at a time, and derives z and c anew for
 * each. */
#include "kernels/ct.h"
#include "kernels/round23.h"
#include "schemes/mldsa/column.h"
#include "schemes/mldsa/hint.h"
#include "schemes/mldsa/pack.h"
#include "schemes/mldsa/strategy.h"

#ifdef PQLAB_PROFILE_STACK

typedef struct {
    pqlab_mldsa_poly poly;
    union {
        struct {
            uint8_t sum[PQLAB_SUM23_BYTES];
            pqlab_sponge sponge;
        };
        pqlab_mldsa_poly t1;
        uint8_t bytes[PQLAB_MLDSA_MAX_W1_BYTES];
    };
    pqlab_sponge commitment;
} workspace;

/* The sum starts as -2^13 c t1. */
static void start_row(const pqlab_mldsa_parameters *p, workspace *work, const uint8_t *signature,
                      const uint8_t *t1) {
    PQLAB_STAGE(CHALLENGE);
    pqlab_mldsa_sample_challenge(p, &work->sponge, work->poly, signature);
    pqlab_ntt23_forward(work->poly);
    PQLAB_STAGE(NTT_PUBLIC);
    pqlab_mldsa_unpack_minus_t1(work->t1, t1);
    pqlab_ntt23_forward(work->t1);
    PQLAB_STAGE(BASE_MUL);
    pqlab_ntt23_dot(work->poly, work->poly, work->t1, 1);
    pqlab_sum23_pack(work->sum, work->poly);
}

bool pqlab_mldsa_verify(const pqlab_mldsa_parameters *p, const uint8_t *signature,
                        const uint8_t mu[PQLAB_SIG_MU_BYTES], const uint8_t *public_key) {
    workspace work;
    pqlab_sponge_init(&work.commitment, PQLAB_SHAKE256_RATE);
    pqlab_sponge_absorb(&work.commitment, mu, PQLAB_SIG_MU_BYTES);
    for (size_t row = 0; row < p->k; row++) {
        start_row(p, &work, signature, public_key + pqlab_mldsa_t1_at(row));
        for (size_t column = 0; column < p->l; column++) {
            PQLAB_STAGE(NTT_PUBLIC);
            pqlab_mldsa_unpack_z(p, work.poly, signature + pqlab_mldsa_z_at(p, column));
            if (row == 0 && pqlab_round23_exceeds(work.poly, p->gamma1 - pqlab_mldsa_beta(p))) {
                return false;
            }
            pqlab_ntt23_forward(work.poly);
            pqlab_mldsa_add_column(&work.sponge, work.sum, public_key, row, row + 1, column,
                                   work.poly);
        }
        PQLAB_STAGE(INVERSE_NTT);
        pqlab_sum23_unpack(work.poly, work.sum);
        pqlab_ntt23_inverse(work.poly);
        PQLAB_STAGE(HINT);
        pqlab_mldsa_use_hints(p, work.poly, signature + pqlab_mldsa_hints_at(p), row);
        pqlab_round23_pack_high(work.bytes, work.poly, p->gamma2);
        PQLAB_STAGE(HASH);
        pqlab_sponge_absorb(&work.commitment, work.bytes, p->w1_bytes);
    }
    pqlab_sponge_finish(&work.commitment, PQLAB_SHAKE_SUFFIX);
    pqlab_sponge_squeeze(&work.commitment, work.bytes, p->commitment_bytes);
    PQLAB_STAGE(COMPARE);
    return pqlab_ct_differ(work.bytes, signature, p->commitment_bytes) == 0;
}

#endif

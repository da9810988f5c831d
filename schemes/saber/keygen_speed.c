/* Saber.PKE's key generation in the speed profile. It needs the transpose of a matrix that leaves
 * SHAKE128 row by row, so it holds one secret polynomial and l transformed sums. */
#include "schemes/saber/factor.h"
#include "schemes/saber/pke.h"
#include "schemes/saber/sample.h"
#include "schemes/saber/workspace.h"

#ifndef PQLAB_PROFILE_STACK

enum {
    N = PQLAB_SABER_N,
    SEED_BYTES = PQLAB_SABER_HASH_BYTES,
    POLY_Q_BYTES = PQLAB_SABER_POLY_Q_BYTES,
    POLY_P_BYTES = PQLAB_SABER_POLY_P_BYTES,
};

typedef int32_t polynomial[N];

typedef struct {
    pqlab_sponge matrix_source;
    pqlab_sponge secret_source;
    int32_t secret[N];
    union {
        int32_t entry[N];
        uint16_t product[N];
    };
} workspace;

__attribute__((noinline)) static void keygen(const pqlab_saber_key_generation *job,
                                             polynomial *sums) {
    const size_t l = job->set->l;
    workspace work;

    pqlab_shake128_start(&work.matrix_source, job->public_key + l * POLY_P_BYTES, SEED_BYTES);
    pqlab_shake128_start(&work.secret_source, job->secret_seed, SEED_BYTES);
    pqlab_wipe(sums, l * sizeof *sums);
    for (size_t row = 0; row < l; row++) {
        pqlab_saber_sample_secret(work.secret, &work.secret_source, job->set->mu);
        PQLAB_STAGE(PACK);
        pqlab_saber_pack_q(job->secret_key + row * POLY_Q_BYTES, work.secret);
        PQLAB_STAGE(NTT_SECRET);
        pqlab_ntt25_forward(work.secret);
        for (size_t column = 0; column < l; column++) {
            pqlab_saber_sample_entry(work.entry, &work.matrix_source);
            PQLAB_STAGE(BASE_MUL);
            pqlab_ntt25_multiply_add(sums[column], work.entry, work.secret);
        }
    }
    for (size_t column = 0; column < l; column++) {
        PQLAB_STAGE(INVERSE_NTT);
        pqlab_ntt25_inverse(work.product, sums[column]);
        PQLAB_STAGE(PACK);
        pqlab_saber_round(job->public_key + column * POLY_P_BYTES, work.product);
    }

    PQLAB_STAGE(WIPE);
    pqlab_wipe(&work, sizeof work);
    pqlab_wipe_stack_bytes(PQLAB_SABER_CALLEE_STACK_BYTES);
}

PQLAB_SABER_WITH_VECTOR(keygen, const pqlab_saber_key_generation *, polynomial)

void pqlab_saber_pke_keygen(const pqlab_saber_key_generation *job) {
    keygen_with_vector(job);
}

#endif

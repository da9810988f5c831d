/* Key generation that keeps s1 transformed, and samples the matrix a row at a time. */
#include <pqlab/lab.h>

#include "kernels/ct.h"
#include "schemes/mldsa/pack.h"
#include "schemes/mldsa/row.h"
#include "schemes/mldsa/strategy.h"
#include "schemes/mldsa/streams.h"

#ifndef PQLAB_PROFILE_STACK

enum { N = PQLAB_MLDSA_N };

#define WORDS(l) ((size_t)((l) + PQLAB_MLDSA_ROW_POLYS(l)) * N)

static __attribute__((noinline)) void keygen(const pqlab_mldsa_parameters *p, uint8_t *public_key,
                                             uint8_t *secret_key, const uint8_t *seed,
                                             int32_t *workspace) {
    int32_t *s1 = workspace;
    int32_t *t = s1 + (size_t)p->l * N;
    int32_t *s2 = t + N;
    pqlab_sponge sponge;
    for (size_t column = 0; column < p->l; column++) {
        PQLAB_STAGE(SAMPLE_SECRET);
        pqlab_mldsa_expand_s_next(p, &sponge, s1 + column * N, seed, column);
        pqlab_mldsa_pack_short(p, secret_key + pqlab_mldsa_short_at(p, column), s1 + column * N);
        PQLAB_STAGE(NTT_SECRET);
        pqlab_ntt23_forward(s1 + column * N);
    }
    /* t = A s1 + s2 */
    for (size_t row = 0; row < p->k; row++) {
        pqlab_mldsa_row_product(p, &sponge, t, public_key, row, s1, NULL);
        PQLAB_STAGE(SAMPLE_SECRET);
        pqlab_mldsa_expand_s(p, &sponge, s2, seed, p->l + row);
        PQLAB_STAGE(PACK);
        pqlab_mldsa_pack_short(p, secret_key + pqlab_mldsa_short_at(p, p->l + row), s2);
        pqlab_mldsa_add(t, s2);
        pqlab_mldsa_pack_t(public_key + pqlab_mldsa_t1_at(row),
                           secret_key + pqlab_mldsa_t0_at(p, row), t);
    }
    PQLAB_STAGE(WIPE);
    pqlab_wipe(workspace, WORDS(p->l) * sizeof *workspace);
    pqlab_wipe(&sponge, sizeof sponge);
    pqlab_wipe_stack();
}

/* Each size has a frame of its own, so that a small set does not pay for a large one. */
#define WITH_WORKSPACE(name, l)                                                                    \
    static __attribute__((noinline)) void name(const pqlab_mldsa_parameters *p,                    \
                                               uint8_t *public_key, uint8_t *secret_key,           \
                                               const uint8_t *seed) {                              \
        int32_t workspace[WORDS(l)];                                                               \
        keygen(p, public_key, secret_key, seed, workspace);                                        \
        pqlab_wipe_stack();                                                                        \
    }

WITH_WORKSPACE(keygen_4, 4)
WITH_WORKSPACE(keygen_5, 5)
WITH_WORKSPACE(keygen_7, 7)

void pqlab_mldsa_keygen(const pqlab_mldsa_parameters *p, uint8_t *public_key, uint8_t *secret_key,
                        const uint8_t short_seed[PQLAB_MLDSA_WIDE_SEED_BYTES]) {
    (p->l == 4 ? keygen_4 : p->l == 5 ? keygen_5 : keygen_7)(p, public_key, secret_key, short_seed);
}

#endif

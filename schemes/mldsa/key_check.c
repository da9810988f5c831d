/* Computes t two rows at a time, and hashes the public key as it arises. */
#include "schemes/mldsa/key_check.h"

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "schemes/mldsa/column.h"
#include "schemes/mldsa/pack.h"

enum { ROWS = 2 };

typedef struct {
    union {
        pqlab_mldsa_poly s1;
        pqlab_mldsa_poly t;
        uint8_t tr[PQLAB_MLDSA_WIDE_SEED_BYTES];
    };
    union {
        uint8_t sums[ROWS][PQLAB_SUM23_BYTES];
        struct { /* in the place of the first sum, once that is unpacked */
            uint8_t t1[PQLAB_MLDSA_T1_BYTES];
            uint8_t t0[PQLAB_MLDSA_T0_BYTES];
        };
    };
    pqlab_sponge matrix_source;
    pqlab_sponge key_hash;
} workspace;

_Static_assert(PQLAB_MLDSA_T1_BYTES + PQLAB_MLDSA_T0_BYTES <= PQLAB_SUM23_BYTES, "t fits one sum");

/* t += s2, straight from its fields. A load of three-bit fields takes a byte too many, which is
 * still the key's. */
static void add_packed_short(const pqlab_mldsa_parameters *p, pqlab_mldsa_poly t,
                             const uint8_t *in) {
    const unsigned width = p->short_bytes / 32U;
    for (size_t i = 0; i < PQLAB_MLDSA_N; i += 8, in += width) {
        uint32_t fields = pqlab_load32(in);
        for (size_t j = 0; j < 8; j++, fields >>= width) {
            t[i + j] += p->eta - (int32_t)(fields & ((1U << width) - 1));
        }
    }
}

/* Leaves rows `first` and `first` + 1 of A s1 in the sums. Every set's k is even. */
static void multiply_rows(const pqlab_mldsa_parameters *p, workspace *work,
                          const uint8_t *secret_key, size_t first) {
    pqlab_wipe(work->sums, sizeof work->sums);
    for (size_t column = 0; column < p->l; column++) {
        PQLAB_STAGE(NTT_SECRET);
        pqlab_mldsa_unpack_short(p, work->s1, secret_key + pqlab_mldsa_short_at(p, column));
        pqlab_ntt23_forward(work->s1);
        pqlab_mldsa_add_column(&work->matrix_source, (uint8_t *)work->sums, secret_key, first,
                               first + ROWS, column, work->s1);
    }
}

/* Not inlined, so that what it spills lies where the caller wipes. */
static __attribute__((noinline)) uint32_t check(const pqlab_mldsa_parameters *p,
                                                uint8_t *public_key, const uint8_t *secret_key,
                                                workspace *work) {
    PQLAB_STAGE(UNPACK);
    uint32_t refused = pqlab_mldsa_secret_is_malformed(p, secret_key);
    pqlab_sponge_init(&work->key_hash, PQLAB_SHAKE256_RATE);
    pqlab_sponge_absorb(&work->key_hash, secret_key, PQLAB_MLDSA_SEED_BYTES);
    if (public_key) {
        pqlab_copy(public_key, secret_key, PQLAB_MLDSA_SEED_BYTES);
    }
    for (size_t row = 0; row < p->k; row++) {
        if (row % ROWS == 0) {
            multiply_rows(p, work, secret_key, row);
        }
        PQLAB_STAGE(INVERSE_NTT);
        pqlab_sum23_unpack(work->t, work->sums[row % ROWS]);
        pqlab_ntt23_inverse(work->t);
        PQLAB_STAGE(PACK);
        add_packed_short(p, work->t, secret_key + pqlab_mldsa_short_at(p, p->l + row));
        pqlab_mldsa_pack_t(work->t1, work->t0, work->t);
        refused |=
            pqlab_ct_differ(work->t0, secret_key + pqlab_mldsa_t0_at(p, row), sizeof work->t0);
        if (public_key) {
            pqlab_copy(public_key + pqlab_mldsa_t1_at(row), work->t1, sizeof work->t1);
        }
        PQLAB_STAGE(HASH);
        pqlab_sponge_absorb(&work->key_hash, work->t1, sizeof work->t1);
    }
    pqlab_sponge_finish(&work->key_hash, PQLAB_SHAKE_SUFFIX);
    pqlab_sponge_squeeze(&work->key_hash, work->tr, p->tr_bytes);
    return refused | pqlab_ct_differ(work->tr, secret_key + PQLAB_MLDSA_TR_AT, p->tr_bytes);
}

uint32_t pqlab_mldsa_secret_disagrees(const pqlab_mldsa_parameters *p, uint8_t *public_key,
                                      const uint8_t *secret_key) {
    workspace work;
    const uint32_t refused = check(p, public_key, secret_key, &work);
    PQLAB_STAGE(WIPE);
    pqlab_wipe(&work, sizeof work);
    pqlab_wipe_stack();
    return refused;
}

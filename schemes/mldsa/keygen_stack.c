/* Key generation that reads s1 and s2 back from the secret key, and works on three rows at a time.
 */
#include "kernels/ct.h"
#include "schemes/mldsa/column.h"
#include "schemes/mldsa/pack.h"
#include "schemes/mldsa/row.h"
#include "schemes/mldsa/strategy.h"

#ifdef PQLAB_PROFILE_STACK

enum {
    ROWS = 3,
    CALLEE_STACK_BYTES = 352, /* the most that `keygen` and what it calls take */
};

typedef struct {
    union {
        pqlab_mldsa_poly s; /* of s1 or s2 */
        pqlab_mldsa_poly s1;
        pqlab_mldsa_poly t;
    };
    union {
        struct {
            uint8_t sums[ROWS][PQLAB_SUM23_BYTES];
            pqlab_sponge sponge;
        };
        struct {
            uint8_t waiting[ROWS - 1][PQLAB_SUM23_BYTES];
            pqlab_mldsa_poly s2;
        };
    };
} workspace;

static __attribute__((noinline)) void keygen(const pqlab_mldsa_parameters *p, uint8_t *public_key,
                                             uint8_t *secret_key, const uint8_t *seed,
                                             workspace *work) {
    PQLAB_STAGE(SAMPLE_SECRET);
    for (size_t index = 0; index < (size_t)p->l + p->k; index++) {
        pqlab_mldsa_expand_s(p, &work->sponge, work->s, seed, index);
        pqlab_mldsa_pack_short(p, secret_key + pqlab_mldsa_short_at(p, index), work->s);
    }
    /* t = A s1 + s2 */
    for (size_t first = 0; first < p->k; first += ROWS) {
        const size_t end = first + ROWS < p->k ? first + ROWS : p->k;
        pqlab_wipe(work->sums, sizeof work->sums);
        for (size_t column = 0; column < p->l; column++) {
            PQLAB_STAGE(NTT_SECRET);
            pqlab_mldsa_unpack_short(p, work->s1, secret_key + pqlab_mldsa_short_at(p, column));
            pqlab_ntt23_forward(work->s1);
            pqlab_mldsa_add_column(&work->sponge, (uint8_t *)work->sums, public_key, first, end,
                                   column, work->s1);
        }
        /* The last row goes first, since s2 takes the place of its sum. */
        for (size_t row = end; row-- > first;) {
            PQLAB_STAGE(INVERSE_NTT);
            pqlab_sum23_unpack(work->t, work->sums[row - first]);
            pqlab_ntt23_inverse(work->t);
            PQLAB_STAGE(PACK);
            pqlab_mldsa_unpack_short(p, work->s2, secret_key + pqlab_mldsa_short_at(p, p->l + row));
            pqlab_mldsa_add(work->t, work->s2);
            pqlab_mldsa_pack_t(public_key + pqlab_mldsa_t1_at(row),
                               secret_key + pqlab_mldsa_t0_at(p, row), work->t);
        }
    }
}

void pqlab_mldsa_keygen(const pqlab_mldsa_parameters *p, uint8_t *public_key, uint8_t *secret_key,
                        const uint8_t short_seed[PQLAB_MLDSA_WIDE_SEED_BYTES]) {
    workspace work;
    keygen(p, public_key, secret_key, short_seed, &work);
    PQLAB_STAGE(WIPE);
    pqlab_wipe(&work, sizeof work);
    pqlab_wipe_stack_bytes(CALLEE_STACK_BYTES);
}

#endif

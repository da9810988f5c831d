/* The matrix leaves SHAKE128 row by row, and b needs its columns. The stack profile holds one
 * column's sum, and so draws the matrix once for each. */
#include "schemes/saber/key_check.h"

#include "kernels/ct.h"
#include "schemes/saber/factor.h"
#include "schemes/saber/sample.h"

enum {
    N = PQLAB_SABER_N,
    POLY_Q_BYTES = PQLAB_SABER_POLY_Q_BYTES,
    POLY_P_BYTES = PQLAB_SABER_POLY_P_BYTES,
#ifdef PQLAB_PROFILE_STACK
    COLUMNS = 1,
#else
    COLUMNS = PQLAB_SABER_MAX_L,
#endif
};

typedef struct {
    pqlab_sponge source;
    pqlab_saber_factor secret;
    int32_t sums[COLUMNS][N];
    union {
        int32_t entry[N];
        uint8_t skipped[POLY_Q_BYTES];
        struct {
            uint16_t product[N];
            uint8_t rounded[POLY_P_BYTES];
        };
    };
} workspace;

/* The mask of "one of the columns `first` to `end` - 1 differs". Not inlined, so that what it
 * spills lies where the caller wipes. */
__attribute__((noinline)) static uint32_t check_columns(const pqlab_saber_parameters *set,
                                                        workspace *work, const uint8_t *secret_key,
                                                        size_t first, size_t end) {
    const uint8_t *b = secret_key + set->l * POLY_Q_BYTES;
    pqlab_shake128_start(&work->source, b + set->l * POLY_P_BYTES, PQLAB_SABER_HASH_BYTES);
    pqlab_wipe(work->sums, sizeof work->sums);
    for (size_t row = 0; row < set->l; row++) {
        PQLAB_STAGE(UNPACK);
        int32_t *s = pqlab_saber_factor_input(&work->secret, work->entry);
        pqlab_saber_unpack_q(s, secret_key + row * POLY_Q_BYTES);
        pqlab_saber_factor_set(&work->secret, s);
        for (size_t column = 0; column < set->l; column++) {
            if (first <= column && column < end) {
                pqlab_saber_sample_entry(work->entry, &work->source);
                pqlab_saber_add_product(work->sums[column - first], work->entry, &work->secret);
            } else {
                PQLAB_STAGE(SAMPLE_MATRIX);
                pqlab_sponge_squeeze(&work->source, work->skipped, sizeof work->skipped);
            }
        }
    }
    uint32_t differs = 0;
    for (size_t column = first; column < end && column < set->l; column++) {
        PQLAB_STAGE(INVERSE_NTT);
        pqlab_ntt25_inverse(work->product, work->sums[column - first]);
        PQLAB_STAGE(COMPARE);
        pqlab_saber_round(work->rounded, work->product);
        differs |= pqlab_ct_differ(work->rounded, b + column * POLY_P_BYTES, POLY_P_BYTES);
    }
    return differs;
}

uint32_t pqlab_saber_secret_disagrees(const pqlab_saber_parameters *set,
                                      const uint8_t *secret_key) {
    workspace work;
    uint32_t differs = 0;
    for (size_t first = 0; first < set->l; first += COLUMNS) {
        differs |= check_columns(set, &work, secret_key, first, first + COLUMNS);
    }
    PQLAB_STAGE(WIPE);
    pqlab_wipe(&work, sizeof work);
    pqlab_wipe_stack();
    return differs;
}

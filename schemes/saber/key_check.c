/* The matrix leaves SHAKE128 row by row, and b needs its columns. The stack profile holds one
 * column's sum, and so draws the matrix once for each. */
#include "schemes/saber/key_check.h"

#include "kernels/ct.h"
#include "schemes/saber/factor.h"
#include "schemes/saber/sample.h"
#include "schemes/saber/workspace.h"

enum {
    N = PQLAB_SABER_N,
    POLY_Q_BYTES = PQLAB_SABER_POLY_Q_BYTES,
    POLY_P_BYTES = PQLAB_SABER_POLY_P_BYTES,
};

typedef int32_t polynomial[N];

typedef struct {
    const pqlab_saber_parameters *set;
    const uint8_t *secret_key;
    size_t first; /* the columns to check, up to `end` - 1 */
    size_t end;
    uint32_t differs; /* gains the mask of "one of them differs" */
} check;

typedef struct {
    pqlab_sponge source;
    pqlab_saber_factor secret;
    union {
        int32_t entry[N];
        uint8_t skipped[POLY_Q_BYTES];
        struct {
            uint16_t product[N];
            uint8_t rounded[POLY_P_BYTES];
        };
    };
} workspace;

__attribute__((noinline)) static void check_columns(check *job, polynomial *sums) {
    const size_t l = job->set->l;
    const uint8_t *b = job->secret_key + l * POLY_Q_BYTES;
    workspace work;

    pqlab_shake128_start(&work.source, b + l * POLY_P_BYTES, PQLAB_SABER_HASH_BYTES);
    pqlab_wipe(sums, (job->end - job->first) * sizeof *sums);
    for (size_t row = 0; row < l; row++) {
        PQLAB_STAGE(UNPACK);
        int32_t *s = pqlab_saber_factor_input(&work.secret, work.entry);
        pqlab_saber_unpack_q(s, job->secret_key + row * POLY_Q_BYTES);
        pqlab_saber_factor_set(&work.secret, s);
        for (size_t column = 0; column < l; column++) {
            if (job->first <= column && column < job->end) {
                pqlab_saber_sample_entry(work.entry, &work.source);
                pqlab_saber_add_product(sums[column - job->first], work.entry, &work.secret);
            } else {
                PQLAB_STAGE(SAMPLE_MATRIX);
                pqlab_sponge_squeeze(&work.source, work.skipped, sizeof work.skipped);
            }
        }
    }
    for (size_t column = job->first; column < job->end; column++) {
        PQLAB_STAGE(INVERSE_NTT);
        pqlab_ntt25_inverse(work.product, sums[column - job->first]);
        PQLAB_STAGE(COMPARE);
        pqlab_saber_round(work.rounded, work.product);
        job->differs |= pqlab_ct_differ(work.rounded, b + column * POLY_P_BYTES, POLY_P_BYTES);
    }

    PQLAB_STAGE(WIPE);
    pqlab_wipe(&work, sizeof work);
    pqlab_wipe_stack_bytes(PQLAB_SABER_CALLEE_STACK_BYTES);
}

#ifdef PQLAB_PROFILE_STACK

__attribute__((noinline)) static void check_all(check *job) {
    polynomial sum;
    for (job->first = 0; job->first < job->set->l; job->first++) {
        job->end = job->first + 1;
        check_columns(job, &sum);
    }
    pqlab_wipe(sum, sizeof sum);
}

#else

PQLAB_SABER_WITH_VECTOR(check_columns, check *, polynomial)
#define check_all check_columns_with_vector

#endif

uint32_t pqlab_saber_secret_disagrees(const pqlab_saber_parameters *set,
                                      const uint8_t *secret_key) {
    check job = {set, secret_key, 0, set->l, 0};
    check_all(&job);
    pqlab_wipe_stack();
    return job.differs;
}

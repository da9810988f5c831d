/* Saber.PKE's encryption. The matrix is never stored: each entry is used as it leaves SHAKE128, row
 * by row, against l secret polynomials and into one sum. Nor is a ciphertext that is only compared.
 */
#include "kernels/ntt25_checksum.h"
#include "kernels/saber_mismatch.h"
#include "schemes/saber/factor.h"
#include "schemes/saber/pke.h"
#include "schemes/saber/sample.h"
#include "schemes/saber/workspace.h"

enum {
    N = PQLAB_SABER_N,
    SEED_BYTES = PQLAB_SABER_HASH_BYTES,
    POLY_P_BYTES = PQLAB_SABER_POLY_P_BYTES,
};

typedef struct {
    pqlab_sponge source;
    union {
        int32_t entry[N];
        uint16_t product[N];
    };
    int32_t sum[N];
} workspace;

/* Part `row` of the ciphertext from the sum: a polynomial of b', or c after the last of them. */
static void write_part(pqlab_saber_encryption *job, size_t row, workspace *work) {
    uint8_t *out = job->ciphertext + row * POLY_P_BYTES;
    PQLAB_STAGE(INVERSE_NTT);
    pqlab_ntt25_inverse(work->product, work->sum);
    PQLAB_STAGE(PACK);
    if (row < job->set->l) {
        pqlab_saber_round(out, work->product);
    } else {
        pqlab_saber_encode(out, work->product, job->message, job->set->t_bits);
    }
}

/* A skip could fill the sum with another word than zero. That is the transform of a polynomial of a
 * few coefficients, and no checksum of the sum would know. */
static void clear_sum(pqlab_saber_encryption *job, int32_t sum[N]) {
    pqlab_wipe(sum, N * sizeof *sum);
    if (job->comparisons) {
        const volatile int32_t *block = sum;
        const int32_t left_over = block[0] | block[1] | block[2] | block[3];
        pqlab_comparison_enter(&job->comparisons[0], (uint32_t)left_over, 0);
    }
}

/* A fault that spoils one coefficient could match a forged one. So a checksum follows the part from
 * the NTT domain, and each comparison rounds for itself. */
static void compare_part(pqlab_saber_encryption *job, size_t row, int32_t sum[N]) {
    PQLAB_STAGE(INVERSE_NTT);
    const int32_t checksum = pqlab_ntt25_checksum_of_inverse(sum);
    pqlab_ntt25_inverse(NULL, sum);
    PQLAB_STAGE(COMPARE);
    pqlab_comparison_enter(&job->comparisons[0], pqlab_ntt25_checksum_differs(sum, checksum), 0);

    const size_t offset = row * POLY_P_BYTES;
    const unsigned width = row < job->set->l ? PQLAB_SABER_P_BITS : job->set->t_bits;
    const size_t bytes = (size_t)width * N / 8;
    pqlab_comparison_enter(&job->comparisons[0],
                           pqlab_saber_mismatch(job->expected + offset, sum, width, job->message),
                           bytes);
    pqlab_comparison_enter(&job->comparisons[1],
                           pqlab_saber_mismatch(job->expected + offset, sum, width, job->message),
                           bytes);
    pqlab_forget_addresses();
}

__attribute__((noinline)) static void encrypt(pqlab_saber_encryption *job,
                                              pqlab_saber_factor *secrets) {
    const size_t l = job->set->l;
    workspace work;

    pqlab_shake128_start(&work.source, job->secret_seed, SEED_BYTES);
    for (size_t column = 0; column < l; column++) {
        int32_t *secret = pqlab_saber_factor_input(&secrets[column], work.entry);
        pqlab_saber_sample_secret(secret, &work.source, job->set->mu);
        PQLAB_STAGE(NTT_SECRET);
        pqlab_saber_factor_set(&secrets[column], secret);
    }

    /* The public key's b is one more row below the matrix. */
    uint8_t *matrix_seed = (uint8_t *)work.entry;
    pqlab_input_copy(matrix_seed, &job->public_key, l * POLY_P_BYTES);
    pqlab_shake128_start(&work.source, matrix_seed, SEED_BYTES);
    for (size_t row = 0; row <= l; row++) {
        clear_sum(job, work.sum);
        for (size_t column = 0; column < l; column++) {
            if (row < l) {
                pqlab_saber_sample_entry(work.entry, &work.source);
            } else {
                PQLAB_STAGE(NTT_PUBLIC);
                pqlab_saber_unpack_p(work.entry,
                                     pqlab_input_at(&job->public_key, column * POLY_P_BYTES));
                pqlab_forget_addresses();
                pqlab_ntt25_forward(work.entry);
            }
            pqlab_saber_add_product(work.sum, work.entry, &secrets[column]);
        }
        if (job->comparisons) {
            compare_part(job, row, work.sum);
        } else {
            write_part(job, row, &work);
        }
    }

    PQLAB_STAGE(WIPE);
    pqlab_wipe(work.product, sizeof work.product);
    pqlab_wipe(work.sum, sizeof work.sum);
    pqlab_wipe_stack_bytes(PQLAB_SABER_CALLEE_STACK_BYTES);
}

PQLAB_SABER_WITH_VECTOR(encrypt, pqlab_saber_encryption *, pqlab_saber_factor)

void pqlab_saber_pke_encrypt(pqlab_saber_encryption *job) {
    encrypt_with_vector(job);
}

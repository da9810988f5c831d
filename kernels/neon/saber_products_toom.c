/* Saber's products by Toom-Cook; see kernels/neon/toom.h.
 *
 * Toom-4 cuts a polynomial into seven rows, which fill a batch but for one lane, and loses the
 * three bits that q leaves. Two layers of Karatsuba cut the batch into nine of 16 coefficients. The
 * secret is evaluated once, and a row of the matrix is summed before it is interpolated.
 */
#ifdef PQLAB_BACKEND_NEON
#include "kernels/ct.h"
#include "kernels/neon/saber_products.h"
#include "kernels/neon/toom.h"

enum { N = 256, RANK = 3, LANES = PQLAB_TOOM_LANES, LEAF = 16, LEAVES = 3 * 3 };

/* The vectors that a polynomial takes in a batch, before each layer of Karatsuba and after both. */
enum { WHOLE = N / 4, HALVED = WHOLE / 2 * 3, QUARTERED = LEAVES * LEAF };

typedef struct {
    uint16x8_t secret[RANK * QUARTERED];
    uint16x8_t row[RANK * QUARTERED];
    uint16x8_t spare[RANK * HALVED];
} workspace;

_Static_assert(RANK *HALVED >= 2 * QUARTERED, "the spare must hold the sums");

/* Takes RANK polynomials, and leaves the RANK batches of each leaf together. */
static void evaluate(uint16x8_t *out, const void *polynomials, uint16x8_t *spare) {
    pqlab_neon_toom4_evaluate_rows(spare, polynomials, RANK * WHOLE / LANES);
    pqlab_neon_toom_transpose(out, spare, RANK * WHOLE / LANES);
    pqlab_neon_toom2_evaluate_batch(spare, out, RANK * WHOLE / 2);
    pqlab_neon_toom2_evaluate_batch(out, spare, RANK * HALVED / 2);
}

/* Overwrites `sums` and `spare`. */
static void interpolate(uint16_t out[N], uint16x8_t *sums, uint16x8_t *spare) {
    pqlab_neon_toom2_interpolate_batch(spare, sums, HALVED);
    pqlab_neon_toom2_interpolate_batch(sums, spare, WHOLE);
    pqlab_neon_toom_transpose_back(spare, sums, 2 * WHOLE / LANES);
    pqlab_neon_toom4_interpolate_rows(sums, spare, 2 * WHOLE / LANES);
#pragma GCC unroll 32
    for (size_t i = 0; i < N / LANES; i++) {
        vst1q_u16(out + LANES * i, sums[i] - sums[N / LANES + i]);
    }
}

static void multiply(uint16_t *out, const uint16_t *matrix, const int16_t *secret, size_t rows) {
    workspace work;
    evaluate(work.secret, secret, work.spare);
    for (size_t i = 0; i < rows; i++) {
        evaluate(work.row, matrix + i * RANK * N, work.spare);
        pqlab_neon_toom_dot16(work.spare, work.row, work.secret, LEAVES);
        interpolate(out + i * N, work.spare, work.row);
    }
    pqlab_wipe(&work, sizeof work);
}

void pqlab_saber_inner_product_toom_neon(uint16_t out[256], const uint16_t a[3 * 256],
                                         const int16_t secret[3 * 256]) {
    multiply(out, a, secret, 1);
}

void pqlab_saber_matrix_vector_toom_neon(uint16_t out[3 * 256], const uint16_t matrix[9 * 256],
                                         const int16_t secret[3 * 256]) {
    multiply(out, matrix, secret, RANK);
}

#endif

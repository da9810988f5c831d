/* NTRU's products by Toom-Cook; see kernels/neon/toom.h.
 *
 * Toom-3 and Karatsuba cut the operands into 15 pairs of rows, which fill two batches but for one
 * lane. Two more layers of Toom-3 cut each batch into 25 short products. So the operands have
 * 54 times the length of such a leaf: 702 or 864 coefficients. The three layers of Toom-3 lose
 * three bits, which leaves the 13 of the largest q.
 */
#ifdef PQLAB_BACKEND_NEON
#include "kernels/bits.h"
#include "kernels/ct.h"
#include "kernels/cyclic.h"
#include "kernels/neon/toom.h"

enum { LANES = PQLAB_TOOM_LANES, BATCHES = 2, LEAVES = 5 * 5 };

#define SHORT_LEAF ((size_t)13)
#define LONG_LEAF ((size_t)16)

#define ROUND_UP(count, step) (((count) + (step)-1) / (step) * (step))

/* Sizes in vectors, for leaves of length `leaf`. A row or a batch holds a pair of operands or
 * their product; NARROW and WIDE are a batch after one and two layers. */
#define BATCH(leaf) ((leaf)*3 * 3 * 2)
#define ROW(leaf) (ROUND_UP(BATCH(leaf), 2 * (size_t)LANES) / LANES)
#define ROWS(leaf) (ROW(leaf) * LANES * BATCHES)
#define NARROW(leaf) (BATCH(leaf) / 3 * 5)
#define WIDE(leaf) (NARROW(leaf) / 3 * 5)
#define BEFORE_WIDE(leaf) (ROWS(leaf) + NARROW(leaf) + 2 * (leaf))
#define SCRATCH(leaf) (BEFORE_WIDE(leaf) + WIDE(leaf))

/* The passes go back and forth between `narrow` and `wide`. One schoolbook product fits between. */
typedef struct {
    size_t leaf;
    pqlab_toom_schoolbook *schoolbook;
    uint16x8_t *rows, *narrow, *wide;
} workspace;

PQLAB_TEMPLATE void copy(uint16_t *out, const uint16_t *in, size_t count) {
    enum { STEP = 4 * LANES };
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i += STEP) {
        vst1q_u16_x4(out + i, vld1q_u16_x4(in + i));
    }
}

/* Replaces eight rows, each a pair of operands, by their products. */
PQLAB_TEMPLATE void multiply_batch(uint16x8_t *rows, workspace work) {
    const size_t leaf = work.leaf;
    uint16x8_t *const products = work.wide - 2 * leaf;
    pqlab_neon_toom_transpose(work.wide, rows, ROW(leaf));
    pqlab_neon_toom3_evaluate_batch(work.narrow, work.wide, NARROW(leaf) / 5);
    pqlab_neon_toom3_evaluate_batch(work.wide, work.narrow, WIDE(leaf) / 5);
    work.schoolbook(products, work.wide, LEAVES);
    pqlab_neon_toom3_interpolate_batch(work.narrow, products, WIDE(leaf) / 5);
    pqlab_neon_toom3_interpolate_batch(work.wide, work.narrow, NARROW(leaf) / 5);
    /* A row that is longer than its product must still end in zeros. */
    PQLAB_UNROLLED
    for (size_t i = BATCH(leaf); i < LANES * ROW(leaf); i++) {
        work.wide[i] = vdupq_n_u16(0);
    }
    pqlab_neon_toom_transpose_back(rows, work.wide, ROW(leaf));
}

/* Reduces mod x^n - 1, where n is no multiple of LANES. */
PQLAB_TEMPLATE void fold(uint16_t *out, const uint16_t *product, size_t n) {
    const size_t last = n / LANES * LANES;
#pragma GCC unroll 8
    for (size_t i = 0; i <= last; i += LANES) {
        vst1q_u16(out + i, vld1q_u16(product + i) + vld1q_u16(product + n + i));
    }
    vst1q_u16(out + n, vdupq_n_u16(0));
#pragma GCC unroll 32
    for (size_t i = last + LANES; i < PQLAB_CYCLIC_LENGTH; i += LANES) {
        vst1q_u16(out + i, vdupq_n_u16(0));
    }
}

PQLAB_TEMPLATE void multiply(uint16_t *out, const uint16_t *a, const uint16_t *b, size_t n,
                             size_t leaf, uint16x8_t *scratch) {
    const workspace work = {
        .leaf = leaf,
        .schoolbook =
            leaf == SHORT_LEAF ? pqlab_neon_toom_schoolbook13 : pqlab_neon_toom_schoolbook16,
        .rows = scratch,
        .narrow = scratch + ROWS(leaf),
        .wide = scratch + BEFORE_WIDE(leaf),
    };
    const size_t length = 54 * leaf, row = ROW(leaf);
    uint16_t *const joined = (uint16_t *)work.wide;

    /* The zeros that follow b fill up the rows. */
    copy(joined, a, length);
    copy(joined + length, b, row * 6 * LANES - length);
    pqlab_neon_toom3_evaluate_rows(work.narrow, joined, 2 * row);
    pqlab_neon_toom2_evaluate_rows(work.rows, work.narrow, 5 * row);
    for (size_t batch = 0; batch < BATCHES; batch++) {
        multiply_batch(work.rows + batch * LANES * row, work);
    }
    pqlab_neon_toom2_interpolate_rows(work.narrow, work.rows, 5 * row);
    pqlab_neon_toom3_interpolate_rows(joined, work.narrow, 2 * row);
    fold(out, joined, n);
    pqlab_wipe(scratch, SCRATCH(leaf) * sizeof *scratch);
}

void pqlab_cyclic677_multiply_neon(uint16_t out[], const uint16_t *a, const uint16_t *b) {
    uint16x8_t scratch[SCRATCH(SHORT_LEAF)];
    multiply(out, a, b, 677, SHORT_LEAF, scratch);
}

void pqlab_cyclic701_multiply_neon(uint16_t out[], const uint16_t *a, const uint16_t *b) {
    uint16x8_t scratch[SCRATCH(SHORT_LEAF)];
    multiply(out, a, b, 701, SHORT_LEAF, scratch);
}

void pqlab_cyclic821_multiply_neon(uint16_t out[], const uint16_t *a, const uint16_t *b) {
    uint16x8_t scratch[SCRATCH(LONG_LEAF)];
    multiply(out, a, b, 821, LONG_LEAF, scratch);
}

#endif

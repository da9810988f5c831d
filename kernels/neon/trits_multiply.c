/* The product mod 3 as a Toeplitz matrix, made from a, times the vector b. Three two-way splits
 * leave 27 products of at most 104 rows, so that an exact sum of theirs fits in a byte.
 *
 * Operands are *words*: four trits as the digits of a signed number in base 256. One lane of a
 * long multiplication then adds 16 products to seven neighbouring bytes.
 *
 * A matrix of m rows is its 2 m diagonals: row i has entry m + i - j in column j.
 */
#ifdef PQLAB_BACKEND_NEON
#include <arm_neon.h>

#include "kernels/trits_multiply.h"

#include <stdbool.h>

#include "kernels/bits.h"
#include "kernels/ct.h"
#include "kernels/q4591.h"
#include "kernels/trits.h"

/* Passes take STEP bytes at a time, and every buffer has that much room to be overrun. */
enum { VECTOR = 16, STEP = 2 * VECTOR, ONES = 0x01010101 };
enum { LEVELS = 3, SHORT_LEAF = 88, MIDDLE_LEAF = 96, LONG_LEAF = 104, MOST = LONG_LEAF << LEVELS };

/* Leaves give numbers within LEAF_BOUND, and each level doubles that. */
enum { LEAF_BOUND = 15, BOUND = LEAF_BOUND << LEVELS };

typedef struct {
    _Alignas(VECTOR) int8_t a[STEP + MOST + STEP]; /* zeros, then a */
    int8_t matrix[2 * MOST + STEP];
    int8_t vector[MOST + STEP];
    int8_t product[MOST + STEP];
    int8_t scratch[7 * (MOST - LONG_LEAF) + LEVELS * 5 * STEP];
} workspace;

typedef void leaf_product(int8_t *out, const int8_t *matrix, const int8_t *vector);

PQLAB_TEMPLATE int32x4_t load_words(const int8_t *in) {
    return vreinterpretq_s32_s8(vld1q_s8(in));
}

/* Stores as words the trits that bytes in 0..4, each less 2, are mod 3. */
PQLAB_TEMPLATE void store_words(int8_t *out, uint8x16_t biased) {
    const int8x16_t plus_one = vqtbl1q_s8((int8x16_t){2, 0, 1, 2, 0}, biased);
    vst1q_s8(out, vreinterpretq_s8_s32(vreinterpretq_s32_s8(plus_one) - ONES));
}

/* The same mod 3, and at most 30. */
PQLAB_TEMPLATE uint8x16_t add_nibbles(uint8x16_t bytes) {
    return vsraq_n_u8(bytes & 15, bytes, 4);
}

PQLAB_TEMPLATE int64x2_t add_product(int64x2_t sum, int32x2_t pair, int32x4_t words, size_t lane) {
    switch (lane) {
    case 0:
        return vmlal_laneq_s32(sum, pair, words, 0);
    case 1:
        return vmlal_laneq_s32(sum, pair, words, 1);
    case 2:
        return vmlal_laneq_s32(sum, pair, words, 2);
    default:
        return vmlal_laneq_s32(sum, pair, words, 3);
    }
}

/* Word k of the product is the high half of 64-bit sum k plus the low half of sum k + 1. */
PQLAB_TEMPLATE void store_sums(int8_t *out, const int64x2_t *sums, size_t words) {
    PQLAB_UNROLLED
    for (size_t i = 0; i < words / 2; i += 2) {
        const uint32x4_t first = vreinterpretq_u32_s64(sums[i]);
        const uint32x4_t second = vreinterpretq_u32_s64(sums[i + 1]);
        const uint32x4_t lows = vuzp1q_u32(first, second);
        const uint32x4_t total =
            vuzp2q_u32(first, second) + vextq_u32(lows, vreinterpretq_u32_s64(sums[i + 2]), 1);
        vst1q_u8((uint8_t *)out + 8 * i, add_nibbles(vreinterpretq_u8_u32(total)) - LEAF_BOUND);
    }
}

PQLAB_TEMPLATE void leaf(int8_t *out, const int8_t *matrix, const int8_t *vector, size_t words) {
    enum { BIAS = 129 }; /* a multiple of 3 that keeps a low half from borrowing */
    int64x2_t sums[LONG_LEAF / 8 + 2];
    int32x4_t factors[LONG_LEAF / VECTOR + 1];
    PQLAB_UNROLLED
    for (size_t i = 0; i < sizeof sums / sizeof *sums; i++) {
        sums[i] = vdupq_n_s64(BIAS * (int64_t)ONES);
    }
    PQLAB_UNROLLED
    for (size_t i = 0; 4 * i < words; i++) {
        factors[i] = load_words(vector + VECTOR * i);
    }
#pragma GCC unroll 52
    for (size_t diagonal = 0; diagonal < 2 * words; diagonal++) {
        const int32x2_t pair = vreinterpret_s32_s8(vld1_s8(matrix + 4 * diagonal));
        PQLAB_UNROLLED
        for (size_t i = 0; i <= words / 2; i++) {
            const size_t column = words - 1 + 2 * i - diagonal;
            if (column < words) {
                sums[i] = add_product(sums[i], pair, factors[column / 4], column % 4);
                __asm__ volatile("" : "+w"(sums[i])); /* or GCC reorders the products, and spills */
            }
        }
    }
    store_sums(out, sums, words);
}

static void short_leaf(int8_t *out, const int8_t *matrix, const int8_t *vector) {
    leaf(out, matrix, vector, SHORT_LEAF / 4);
}

static void middle_leaf(int8_t *out, const int8_t *matrix, const int8_t *vector) {
    leaf(out, matrix, vector, MIDDLE_LEAF / 4);
}

static void long_leaf(int8_t *out, const int8_t *matrix, const int8_t *vector) {
    leaf(out, matrix, vector, LONG_LEAF / 4);
}

/* a + sign b mod 3, on words. */
PQLAB_TEMPLATE void combine_words(int8_t *out, const int8_t *a, int32_t sign, const int8_t *b,
                                  size_t length) {
    for (const int8_t *end = a + length; a < end; a += STEP, b += STEP, out += STEP) {
        const int32x4_t first = load_words(a) + sign * load_words(b);
        const int32x4_t second = load_words(a + VECTOR) + sign * load_words(b + VECTOR);
        store_words(out, vreinterpretq_u8_s32(first + 2 * ONES));
        store_words(out + VECTOR, vreinterpretq_u8_s32(second + 2 * ONES));
    }
}

/* a + sign b, on bytes. */
PQLAB_TEMPLATE void combine_bytes(int8_t *out, const int8_t *a, int8_t sign, const int8_t *b,
                                  size_t length) {
    for (const int8_t *end = a + length; a < end; a += STEP, b += STEP, out += STEP) {
        const int8x16_t first = vld1q_s8(a) + sign * vld1q_s8(b);
        const int8x16_t second = vld1q_s8(a + VECTOR) + sign * vld1q_s8(b + VECTOR);
        vst1q_s8(out, first);
        vst1q_s8(out + VECTOR, second);
    }
}

/* Blocks (A B; C A) times (u; v) are A (u + v) + (B - A) v above A (u + v) - (A - C) u. */
static void multiply(int8_t *out, const int8_t *matrix, const int8_t *vector, size_t rows,
                     int8_t *scratch, leaf_product *base) {
    if (rows <= LONG_LEAF) {
        base(out, matrix, vector);
        return;
    }
    const size_t half = rows / 2;
    int8_t *const sum = scratch, *const shared = sum + half + STEP;
    int8_t *const upper = shared + half + STEP, *const lower = upper + half + STEP;
    int8_t *const differences = lower + half + STEP, *const rest = differences + 3 * half + STEP;
    combine_words(sum, vector, 1, vector + half, half);
    combine_words(differences, matrix, -1, matrix + half, 3 * half);
    multiply(shared, matrix + half, sum, half, rest, base);
    multiply(upper, differences, vector + half, half, rest, base);
    multiply(lower, differences + half, vector, half, rest, base);
    combine_bytes(out, shared, 1, upper, half);
    combine_bytes(out + half, shared, -1, lower, half);
}

/* From bytes in -2..2. */
static void to_words(int8_t *out, const int8_t *in, size_t length) {
#pragma GCC unroll 4
    for (size_t i = 0; i < length; i += VECTOR) {
        store_words(out + i, vreinterpretq_u8_s8(vld1q_s8(in + i) + 2));
    }
}

/* Diagonal d, counted from the main one, is a[d] + a[n + d]. NTRU Prime adds a[n + d - 1], which is
 * wrong for row 0 alone. */
static void make_matrix(workspace *work, const int8_t *a, size_t n, size_t rows) {
    int8_t *const copy = work->a + STEP;
    const int8_t *wrapped = copy + n - rows;
    vst1q_s8(work->a, vdupq_n_s8(0));
    vst1q_s8(work->a + VECTOR, vdupq_n_s8(0));
    combine_bytes(copy, a, 0, a, rows);
    if (n == PQLAB_Q4591_DEGREE) {
        combine_bytes(work->matrix, wrapped, 1, wrapped - 1, rows);
        wrapped = work->matrix;
        copy[0] = (int8_t)(a[0] + a[n - 1]);
    }
    to_words(work->matrix, wrapped, rows);
    to_words(work->matrix + rows, copy, rows);
}

/* The trits of sums within BOUND + 1, each less `offset` in -1..1. */
PQLAB_TEMPLATE int8x16_t trits_of(int8x16_t sums, int8x16_t offset) {
    const int8x16x2_t table = {{{0, 1, -1, 0, 1, -1, 0, 1, -1, 0, 1, -1, 0, 1, -1, 0},
                                {1, -1, 0, 1, -1, 0, 1, -1, 0, 1, -1, 0, 1, -1, 0, 1}}};
    const uint8x16_t bias = vreinterpretq_u8_s8(BOUND + 3 - offset);
    return vqtbl2q_s8(table, add_nibbles(vreinterpretq_u8_s8(sums) + bias));
}

static void finish(int8_t *out, const int8_t *sums, size_t n) {
    const int8x16_t zero = vdupq_n_s8(0);
    const int8x16_t last =
        n == PQLAB_Q4591_DEGREE ? zero : trits_of(vld1q_dup_s8(sums + n - 1), zero);
    size_t i = 0;
    for (; i < n; i += VECTOR) {
        vst1q_s8(out + i, trits_of(vld1q_s8(sums + i), last));
    }
    for (vst1q_s8(out + n, zero); i < PQLAB_TRITS_LENGTH; i += VECTOR) {
        vst1q_s8(out + i, zero);
    }
}

void pqlab_trits_multiply_neon(int8_t out[], const int8_t *a, const int8_t *b, size_t n) {
    const bool prime = n == PQLAB_Q4591_DEGREE;
    const size_t rows = n + (0 - n) % (8 << LEVELS);
    workspace work;
    make_matrix(&work, a, n, rows);
    to_words(work.vector, b, rows);
    multiply(work.product, work.matrix, work.vector, rows, work.scratch,
             prime          ? middle_leaf
             : rows == MOST ? long_leaf
                            : short_leaf);
    if (prime) {
        /* Row n has all the terms of x^n, which is the part of row 0 that wraps around. */
        work.product[0] = (int8_t)(work.product[n] + a[0] * b[0]);
    }
    finish(out, work.product, n);
    pqlab_wipe(&work, sizeof work);
}
#endif

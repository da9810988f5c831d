/* Division steps mod 4591 in jumps of 48; see kernels/portable/invert_steps.h.
 *
 * The steps of a jump depend on 48 entries from the pivot on. They are taken there, and give a
 * matrix of polynomials, which is then applied to F and G with 27 products for every 64.
 * Every entry stays within 2,600. */
#include "kernels/invert.h"

#ifdef PQLAB_BACKEND_CORTEX_M4

#include "kernels/portable/invert_mod4591.h"
#include "kernels/portable/invert_steps.h"

enum {
    DEGREE = PQLAB_Q4591_DEGREE,
    STEPS = 2 * DEGREE,
    BLOCK = 8,
    STREAMS = 27,
    TAPS = 6,
    JUMP = BLOCK * TAPS,
    JUMPS = (STEPS + JUMP - 1) / JUMP,
    CHUNK = 32, /* blocks that are filtered at a time */
};

typedef union {
    struct {
        int16_t f, g;
    };
    uint32_t both;
} entry;

typedef struct {
    entry taps[TAPS];
    uint32_t sums[TAPS - 1];
} filter;

typedef struct {
    entry in;
    uint32_t out;
} sample;

/* The loops are in scripts/codegen/cortex_m4/invert_mod4591.py. */

/* One step, on groups of four entries until `end`; it reads one more. `rotation` is 16 to swap. */
void pqlab_invert_mod4591_step_m4(entry *at, const entry *end, uint32_t pivots, uint32_t rotation);
/* Makes one tap of each of 27 filters, `out` being that of the first, from a block of a row. */
void pqlab_invert_mod4591_taps_m4(entry *out, const entry in[BLOCK]);
/* Reads the seven entries before `in` too. */
void pqlab_invert_mod4591_split_m4(sample out[][STREAMS], const entry *in, size_t blocks);
/* Reads one block too many. */
void pqlab_invert_mod4591_filter_m4(sample samples[][STREAMS], filter filters[], size_t blocks);
/* Writes every other halfword. */
void pqlab_invert_mod4591_join_m4(int16_t *out, sample in[][STREAMS], size_t blocks);

/* The columns of a jump's matrix: what becomes of F = 1 and of G = 1. Like the cofactors in the
 * state, the first shares its array with the entries that decide. */
enum { OF_F = 0, OF_G = JUMP + 1, MATRIX_ENTRIES = 2 * (JUMP + 1) + 4 };

typedef struct {
    sample samples[CHUNK][STREAMS];
    filter filters[2][STREAMS];
    entry matrix[MATRIX_ENTRIES];
    entry rows[2][JUMP];
    /* Each jump moves the state down by a block, so that no input is lost before its last use. */
    entry state[BLOCK * (1 + JUMPS + (STEPS + 1) / BLOCK + 1)];
} workspace;

static uint32_t decide(entry *matrix, const entry *pivot, size_t steps, uint32_t minus_delta) {
    pqlab_wipe(matrix, MATRIX_ENTRIES * sizeof *matrix);
    matrix[OF_F].f = matrix[OF_G].g = 1;
    for (size_t i = 0; i < steps; i++) {
        matrix[1 + i] = pivot[i];
    }
    for (size_t i = 1; i <= steps; i++) {
        uint32_t pivots = matrix[i].both;
        uint32_t swap = invert_decide(&minus_delta, pqlab_ct_nonzero(pivots >> 16));
        pqlab_invert_mod4591_step_m4(matrix, matrix + OF_G + i + 1, pivots, swap & 16);
        matrix[OF_G].f = 0; /* the first column ran over */
    }
    return minus_delta;
}

/* The row of F is a multiple of x, which is left out here. */
static void load_filters(workspace *work, size_t steps) {
    const entry *of_f = work->matrix + OF_F, *of_g = work->matrix + OF_G;
    pqlab_wipe(work->rows, sizeof work->rows);
    for (size_t i = 0; i < steps; i++) {
        work->rows[0][i] = (entry){{of_f[i + 1].f, of_g[i + 1].f}};
        work->rows[1][i] = (entry){{of_f[i].g, of_g[i].g}};
    }
    pqlab_wipe(work->filters, sizeof work->filters);
    for (size_t row = 0; row < 2; row++) {
        for (size_t i = 0; i < TAPS; i++) {
            pqlab_invert_mod4591_taps_m4(&work->filters[row]->taps[i], &work->rows[row][BLOCK * i]);
        }
    }
}

/* After a gap the filters hold stale sums. Those reach five blocks, so not the next pivot. */
static void apply(workspace *work, entry *state, size_t block, size_t end) {
    for (; block < end; block += CHUNK) {
        size_t blocks = end - block < CHUNK ? end - block : CHUNK;
        entry *in = state + BLOCK * block, *out = in - BLOCK;
        pqlab_invert_mod4591_split_m4(work->samples, in, blocks);
        pqlab_invert_mod4591_filter_m4(work->samples, work->filters[0], blocks);
        pqlab_invert_mod4591_join_m4(&out[1].f, work->samples, blocks);
        pqlab_invert_mod4591_filter_m4(work->samples, work->filters[1], blocks);
        pqlab_invert_mod4591_join_m4(&out[0].g, work->samples, blocks);
    }
}

INVERT_FRAME void invert(int16_t *out, const int8_t *small, workspace *work) {
    pqlab_wipe(work->state, sizeof work->state);
    entry *state = work->state + (size_t)BLOCK * (1 + JUMPS);
    for (size_t i = 0; i < DEGREE; i++) {
        state[DEGREE + 1 - i].g = (int16_t)small[i];
    }
    state[0].g = state[1].f = 1;
    state[DEGREE].f = state[DEGREE + 1].f = -1;
    uint32_t minus_delta = 0;
    for (size_t first = 0, steps = STEPS % JUMP; first < STEPS; first += steps, steps = JUMP) {
        minus_delta = decide(work->matrix, state + first + 1, steps, minus_delta);
        load_filters(work, steps);
        invert_span span = invert_span_of(DEGREE, first, steps, BLOCK);
        apply(work, state, 0, span.gap);
        apply(work, state, span.resume, span.end);
        state -= BLOCK;
    }
    uint32_t divisor = invert_divisor((uint32_t)(state[STEPS + 1].f + PQLAB_Q4591));
    for (size_t i = 0; i < DEGREE; i++) {
        out[i] = invert_divide((uint32_t)(state[DEGREE - i].f + PQLAB_Q4591), divisor);
    }
    pqlab_wipe(out + DEGREE, (PQLAB_Q4591_LENGTH - DEGREE) * sizeof *out);
}

void pqlab_invert_mod4591_m4(int16_t out[], const int8_t *small) {
    workspace work;
    invert(out, small, &work);
    invert_wipe(&work, sizeof work);
}

#endif

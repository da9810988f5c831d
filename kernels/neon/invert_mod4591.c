/* Division steps mod 4591 in jumps of 64; see invert_steps.h.
 *
 * The steps of a jump depend on 64 entries from the pivot on. They are taken there, and give a
 * matrix of polynomials. Entry 8 b + a lies in lane b of vector a, so applying one of those is
 * a filter of eight Toeplitz matrices, and three levels of
 *
 *     | T1 T0 | | h0 |   | T1 (h0 + h1) + (T0 - T1) h1 |
 *     | T2 T1 | | h1 | = | T1 (h0 + h1) - (T1 - T2) h0 |
 *
 * split it into 27 filters of eight numbers. Taps are within 2,400 and the state within 3,300, so
 * that sums of eight fit 16 bits, and sums of 128 products fit 32.
 *
 * The input gets leading zeros to fill the first jump, and the pivot of step k is entry k. */
#include "kernels/invert.h"

#ifdef PQLAB_BACKEND_NEON

#include "kernels/neon/arithmetic.h"
#include "kernels/neon/invert_steps.h"
#include "kernels/portable/invert_mod4591.h"

enum {
    Q = PQLAB_Q4591,
    DEGREE = PQLAB_Q4591_DEGREE,
    PHASES = 8,
    LANES = 8,
    STREAMS = 27,
    JUMP = PHASES * LANES,
    JUMPS = (2 * DEGREE + JUMP - 1) / JUMP,
    LEADING_ZEROS = JUMPS * JUMP - 2 * DEGREE,
    GROUPS = DEGREE / JUMP + 1, /* of 64 entries, in a polynomial */
};
enum { F, G };

/* A group of zeros comes first, and one for F to run over last. */
typedef int16_t polynomial[PHASES][LANES * (JUMPS + 2)];

typedef struct {
    int16x8_t f[PHASES], g[PHASES];
} pair;

/* Lane F has F's pivot, and lane G has G's. */
typedef struct {
    int16x4_t pivots, quotients;
    uint16x8_t swap;
} decision;

typedef struct {
    decision decisions[JUMP];
    int16x8_t taps[STREAMS][2][2];    /* by column and row */
    int16x8_t streams[2][STREAMS][2]; /* of even and of odd groups, by column */
    long16 sums[STREAMS][2];          /* by row */
    _Alignas(16) polynomial states[2][2];
} workspace;

PQLAB_TEMPLATE int16_t *entry(polynomial p, size_t index) {
    return &p[index % PHASES][LANES + index / PHASES];
}

/* From within 5,400 to within 2,400. */
PQLAB_TEMPLATE int16x8_t reduce(int16x8_t a) {
    return vmlsq_s16(a, vqrdmulhq_n_s16(a, (1 << 15) / Q), PQLAB_OPAQUE(vdupq_n_s16(Q)));
}

/* Within q / 2 + |a| / 2^20. */
PQLAB_TEMPLATE int16x8_t reduce_long(long16 a) {
    const int32_t reciprocal = (int32_t)((1U << 31) / Q);
    int16x8_t quotient = vuzp1q_s16(vreinterpretq_s16_s32(vqrdmulhq_n_s32(a.low, reciprocal)),
                                    vreinterpretq_s16_s32(vqrdmulhq_n_s32(a.high, reciprocal)));
    int16x8_t low = vuzp1q_s16(vreinterpretq_s16_s32(a.low), vreinterpretq_s16_s32(a.high));
    return vmlsq_s16(low, quotient, PQLAB_OPAQUE(vdupq_n_s16(Q)));
}

/* Returns the new entries of G, by two Barrett multiplications. They stay within 5,400. */
PQLAB_TEMPLATE int16x8_t combine(int16x8_t *f, int16x8_t g, decision made) {
    int16x8_t sum = vmlsq_lane_s16(vmulq_lane_s16(g, made.pivots, F), *f, made.pivots, G);
    int16x8_t quotient = vsubq_s16(vqrdmulhq_lane_s16(g, made.quotients, F),
                                   vqrdmulhq_lane_s16(*f, made.quotients, G));
    *f = vbslq_s16(made.swap, g, *f);
    sum = vmlsq_s16(sum, quotient, PQLAB_OPAQUE(vdupq_n_s16(Q)));
    INVERT_SETTLE(*f);
    INVERT_SETTLE(sum);
    return sum;
}

PQLAB_TEMPLATE void step(pair *p, decision made) {
    int16x8_t first = combine(&p->f[0], p->g[0], made);
    PQLAB_UNROLLED
    for (size_t a = 1; a < PHASES; a++) {
        p->g[a - 1] = combine(&p->f[a], p->g[a], made);
    }
    p->g[PHASES - 1] = vextq_s16(first, first, 1);
}

/* Returns F's pivot after the jump. */
static int16_t decide(decision *out, polynomial *state, size_t jump, int16x8_t *minus_delta) {
    enum { WHOLE = (1 << 15) / Q, FRACTION = (((1 << 15) % Q << 15) + Q / 2) / Q };
    pair p;
    PQLAB_UNROLLED
    for (size_t a = 0; a < PHASES; a++) {
        p.f[a] = vld1q_s16(entry(state[F], a) + LANES * jump);
        p.g[a] = vld1q_s16(entry(state[G], a) + LANES * jump);
    }
    int16x8_t running = *minus_delta;
    for (size_t i = 0; i < JUMP; i++) {
        int16x8_t pivots = reduce(vzip1q_s16(p.f[0], p.g[0])), of_g = vdupq_laneq_s16(pivots, G);
        int16x8_t quotients = vmlaq_n_s16(vqrdmulhq_n_s16(pivots, FRACTION), pivots, WHOLE);
        decision made = {vget_low_s16(pivots), vget_low_s16(quotients),
                         invert_decide_lanes(&running, vtstq_s16(of_g, of_g))};
        out[i] = made;
        step(&p, made);
    }
    *minus_delta = running;
    return vgetq_lane_s16(reduce(p.f[0]), 0);
}

/* Each level makes three parts of every one, half as long. */
PQLAB_TEMPLATE void split_taps_once(int16x8_t *out, const int16x8_t *in, size_t parts,
                                    size_t half) {
    PQLAB_UNROLLED
    for (size_t i = 0; i < parts * half; i++) {
        size_t part = i / half, k = i % half;
        int16x8_t low = in[2 * part * half + k], high = in[(2 * part + 1) * half + k];
        out[3 * part * half + k] = vaddq_s16(low, high);
        out[(3 * part + 1) * half + k] = high;
        out[(3 * part + 2) * half + k] = low;
    }
}

PQLAB_TEMPLATE void split_taps(workspace *work, size_t row, size_t column, const int16x8_t *taps) {
    int16x8_t halves[3 * 4], quarters[9 * 2], eighths[STREAMS];
    split_taps_once(halves, taps, 1, 4);
    split_taps_once(quarters, halves, 3, 2);
    split_taps_once(eighths, quarters, 9, 1);
    PQLAB_UNROLLED
    for (size_t i = 0; i < STREAMS; i++) {
        work->taps[i][column][row] = eighths[i];
    }
}

/* What the jump makes of F = 1 or of G = 1. By its end G has moved full circle. The row of F is a
 * multiple of x, which is left out. */
static void replay(workspace *work, size_t column) {
    const int16x8_t zero = vdupq_n_s16(0);
    pair p;
    PQLAB_UNROLLED
    for (size_t a = 0; a < PHASES; a++) {
        p.f[a] = a ? zero : vsetq_lane_s16(column == F, zero, 0);
        p.g[a] = a ? zero : vsetq_lane_s16(column == G, zero, 0);
    }
    for (size_t i = 0; i < JUMP; i++) {
        step(&p, work->decisions[i]);
    }
    pair rows;
    PQLAB_UNROLLED
    for (size_t a = 0; a < PHASES; a++) {
        rows.f[a] = reduce(a + 1 < PHASES ? p.f[a + 1] : vextq_s16(p.f[0], p.f[0], 1));
        rows.g[a] = reduce(p.g[a]);
    }
    split_taps(work, F, column, rows.f);
    split_taps(work, G, column, rows.g);
}

/* The diagonals of T1, T0 - T1 or T1 - T2, which have `half` rows. */
PQLAB_TEMPLATE void split_once(int16x8_t *out, const int16x8_t *in, size_t half, size_t part) {
    PQLAB_UNROLLED
    for (size_t k = 0; k < 2 * half - 1; k++) {
        size_t from = part == 1 ? k : k + half;
        out[k] = part ? vsubq_s16(in[from], in[from + half]) : in[from];
    }
}

static void split(int16x8_t out[STREAMS][2], polynomial *state, size_t column, size_t group) {
    int16x8_t diagonals[2 * PHASES - 1], half[7], quarter[3];
    PQLAB_UNROLLED
    for (size_t k = 0; k < 2 * PHASES - 1; k++) {
        diagonals[k] = vld1q_s16(entry(state[column], k + 1) + LANES * group - 1);
    }
    PQLAB_UNROLLED
    for (size_t i = 0; i < STREAMS; i++) {
        split_once(half, diagonals, 4, i / 9);
        split_once(quarter, half, 2, i / 3 % 3);
        split_once(&out[i][column], quarter, 1, i % 3);
    }
}

/* A macro, as a lane's number must be a literal. `delayed` is the stream, `lane` lanes ago. */
#define ADD_TAP(sums, delayed, taps, lane)                                                         \
    do {                                                                                           \
        const int16x8_t in = (delayed);                                                            \
        PQLAB_UNROLLED                                                                             \
        for (size_t row = F; row <= G; row++) {                                                    \
            (sums)[row].low =                                                                      \
                vmlal_laneq_s16((sums)[row].low, vget_low_s16(in), (taps)[row], lane);             \
            (sums)[row].high = vmlal_high_laneq_s16((sums)[row].high, in, (taps)[row], lane);      \
        }                                                                                          \
    } while (0)

PQLAB_TEMPLATE void add_taps(long16 sums[2], int16x8_t before, int16x8_t now,
                             const int16x8_t taps[2]) {
    ADD_TAP(sums, now, taps, 0);
    ADD_TAP(sums, vextq_s16(before, now, 7), taps, 1);
    ADD_TAP(sums, vextq_s16(before, now, 6), taps, 2);
    ADD_TAP(sums, vextq_s16(before, now, 5), taps, 3);
    ADD_TAP(sums, vextq_s16(before, now, 4), taps, 4);
    ADD_TAP(sums, vextq_s16(before, now, 3), taps, 5);
    ADD_TAP(sums, vextq_s16(before, now, 2), taps, 6);
    ADD_TAP(sums, vextq_s16(before, now, 1), taps, 7);
}

static void filter(workspace *work, size_t group) {
    int16x8_t(*now)[2] = work->streams[group % 2], (*before)[2] = work->streams[1 - group % 2];
    for (size_t i = 0; i < STREAMS; i++) {
        long16 sums[2] = {0};
        add_taps(sums, before[i][F], now[i][F], work->taps[i][F]);
        add_taps(sums, before[i][G], now[i][G], work->taps[i][G]);
        work->sums[i][F] = sums[F];
        work->sums[i][G] = sums[G];
    }
}

/* From the products with T1, T0 - T1 and T1 - T2, `half` rows each. */
PQLAB_TEMPLATE void join_once(long16 *out, const long16 *in, size_t half) {
    PQLAB_UNROLLED
    for (size_t k = 0; k < half; k++) {
        long16 both = in[k], upper = in[half + k], lower = in[2 * half + k];
        out[k] = (long16){vaddq_s32(both.low, upper.low), vaddq_s32(both.high, upper.high)};
        out[half + k] = (long16){vsubq_s32(both.low, lower.low), vsubq_s32(both.high, lower.high)};
    }
}

PQLAB_TEMPLATE void join(polynomial *state, const workspace *work, size_t row, size_t group) {
    long16 eighths[3], quarters[3 * 2], halves[3 * 4], whole[PHASES];
    PQLAB_UNROLLED
    for (size_t i = 0; i < STREAMS; i++) {
        eighths[i % 3] = work->sums[i][row];
        if (i % 3 == 2) {
            join_once(quarters + i / 3 % 3 * 2, eighths, 1);
        }
        if (i % 9 == 8) {
            join_once(halves + i / 9 * 4, quarters, 2);
        }
    }
    join_once(whole, halves, 4);
    PQLAB_UNROLLED
    for (size_t a = 0; a < PHASES; a++) {
        vst1q_s16(entry(state[row], a + (row == F)) + LANES * group, reduce_long(whole[a]));
    }
}

/* Only the cofactors count, and what lies past the group of the old pivot. */
static void apply(polynomial *out, polynomial *in, workspace *work, size_t jump) {
    pqlab_wipe(work->streams[1], sizeof work->streams[1]);
    *entry(out[F], 0) = 0;
    for (size_t group = 0; group <= jump + GROUPS && group < JUMPS; group++) {
        if (group < GROUPS || group >= jump) {
            split(work->streams[group % 2], in, F, group);
            split(work->streams[group % 2], in, G, group);
        }
        if (group < GROUPS || group > jump) {
            filter(work, group);
            join(out, work, F, group);
            join(out, work, G, group);
        }
    }
}

INVERT_FRAME void invert(int16_t *out, const int8_t *small, workspace *work) {
    polynomial *state = work->states[0];
    pqlab_wipe(work->states, sizeof work->states);
    for (size_t i = 0; i < DEGREE; i++) {
        *entry(state[G], LEADING_ZEROS + DEGREE - i) = (int16_t)small[i];
    }
    *entry(state[F], 0) = 1;
    *entry(state[F], DEGREE - 1) = *entry(state[F], DEGREE) = -1;
    int16x8_t minus_delta = vdupq_n_s16(LEADING_ZEROS);
    int16_t pivot = 0;
    for (size_t jump = 0; jump < JUMPS; jump++) {
        pivot = decide(work->decisions, state, jump, &minus_delta);
        replay(work, F);
        replay(work, G);
        if (jump == 0) {
            *entry(state[G], 0) = 1; /* r, which the first step must not take for a pivot */
        }
        polynomial *next = work->states[1 - jump % 2];
        apply(next, state, work, jump);
        state = next;
        *entry(state[F], JUMP * (jump + 1)) = pivot; /* its group may have been skipped */
    }
    uint32_t divisor = invert_divisor((uint32_t)(pivot + Q));
    for (size_t i = 0; i < DEGREE; i++) {
        out[i] = invert_divide((uint32_t)(*entry(state[F], DEGREE - i) + Q), divisor);
    }
    pqlab_wipe(out + DEGREE, (PQLAB_Q4591_LENGTH - DEGREE) * sizeof *out);
}

void pqlab_invert_mod4591_neon(int16_t out[], const int8_t *small) {
    workspace work;
    invert(out, small, &work);
    invert_wipe(&work, sizeof work);
}

#endif

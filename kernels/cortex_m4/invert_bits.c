/* Division steps mod 2 and mod 3 in jumps of 16; see kernels/portable/invert_steps.h.
 *
 * The steps of a jump are decided on the 16 entries from the pivot on, and then taken on one tile
 * of the state after another, in registers. Idle steps fill the last jump: they only move F up. */
#include "kernels/invert.h"

#ifdef PQLAB_BACKEND_CORTEX_M4

#include "kernels/portable/invert_bits.h"

enum {
    JUMP = 16,
    TILE_BYTES = 32,
    COLUMNS = INVERT_COLUMNS + 4 /* for idle steps and whole tiles */
};

/* From the top down: a bit for each step, and two: "add F to G" and a zero, or mod 3 "negate F" and
 * then "add it to G". */
typedef struct {
    uint32_t swaps, factors;
} decisions;

/* Takes tiles until `end`, at least one. `swaps` has the same in both halves.
 * See scripts/codegen/cortex_m4/invert_bits.py. */
typedef void jump(void *at, const void *end, uint32_t swaps, uint32_t factors);
jump pqlab_invert_mod2_jump_m4, pqlab_invert_mod3_jump_m4;

static size_t steps_from(size_t first, size_t degree) {
    return 2 * degree - first < JUMP ? 2 * degree - first : JUMP;
}

static size_t idle_steps(size_t degree) {
    return (0 - 2 * degree) % JUMP;
}

static void take(jump *tiles, void *state, size_t column_bytes, size_t degree, size_t first,
                 decisions made) {
    size_t idle = JUMP - steps_from(first, degree);
    invert_span span = invert_span_of(degree + idle, first, JUMP, 32);
    uint32_t swaps = (made.swaps << idle) * 0x10001, factors = made.factors << 2 * idle;
    uint8_t *start = state, *end = start + column_bytes * span.end;
    uint8_t *gap = start + (column_bytes * span.gap + TILE_BYTES - 1) / TILE_BYTES * TILE_BYTES;
    uint8_t *resume = start + column_bytes * span.resume;
    if (gap < resume) {
        tiles(start, gap, swaps, factors);
        start = resume;
    }
    tiles(start, end, swaps, factors);
}

/* The entries from the pivot of step `first` on, from its word and the next. */
static inline uint32_t window(uint32_t word, uint32_t next, size_t first) {
    return word >> (first % 32 + 1) | next << (31 - first % 32);
}

static decisions decide_mod2(const bit_column *at, size_t first, size_t steps,
                             uint32_t *minus_delta) {
    uint32_t f = window(at[0].f, at[1].f, first), g = window(at[0].g, at[1].g, first);
    decisions made = {0, 0};
    for (; steps > 0; steps--) {
        uint32_t add = bits_spread(g, 0), swap = invert_decide(minus_delta, add);
        made = (decisions){2 * made.swaps - swap, 4 * made.factors - 2 * add};
        g ^= f & add;
        f ^= g & swap;
        g >>= 1;
    }
    return made;
}

INVERT_FRAME void invert_mod2(uint16_t *out, const uint16_t *in, size_t degree, bit_column *state) {
    pqlab_invert_mod2_start(state, in, degree);
    uint32_t minus_delta = 0;
    for (size_t first = 0; first < 2 * degree; first += JUMP) {
        size_t steps = steps_from(first, degree);
        decisions made = decide_mod2(state + first / 32, first, steps, &minus_delta);
        take(pqlab_invert_mod2_jump_m4, state, sizeof *state, degree, first, made);
    }
    pqlab_invert_mod2_finish(out, state, degree, idle_steps(degree));
}

void pqlab_invert_mod2_m4(uint16_t out[], const uint16_t *in, size_t n) {
    bit_column state[COLUMNS] = {0};
    invert_mod2(out, in, n - 1, state);
    invert_wipe(state, sizeof state);
}

static inline trits trit_window(trits word, trits next, size_t first) {
    return (trits){window(word.nonzero, next.nonzero, first),
                   window(word.negative, next.negative, first)};
}

static decisions decide_mod3(const trit_column *at, size_t first, size_t steps,
                             uint32_t *minus_delta) {
    trits f = trit_window(at[0].f, at[1].f, first), g = trit_window(at[0].g, at[1].g, first);
    decisions made = {0, 0};
    for (; steps > 0; steps--) {
        uint32_t negate = ~bits_spread(f.negative ^ g.negative, 0), add = bits_spread(g.nonzero, 0);
        uint32_t swap = invert_decide(minus_delta, add);
        made = (decisions){2 * made.swaps - swap, 4 * made.factors - 2 * negate - add};
        f.negative ^= negate;
        trits sum = trits_add(g, (trits){f.nonzero & add, f.negative});
        f = trits_select(f, g, swap);
        g = (trits){sum.nonzero >> 1, sum.negative >> 1};
    }
    return made;
}

INVERT_FRAME uint32_t invert_mod3(int8_t *out, const int8_t *in, size_t degree,
                                  trit_column *state) {
    pqlab_invert_mod3_start(state, in, degree);
    uint32_t minus_delta = 0;
    for (size_t first = 0; first < 2 * degree; first += JUMP) {
        size_t steps = steps_from(first, degree);
        decisions made = decide_mod3(state + first / 32, first, steps, &minus_delta);
        take(pqlab_invert_mod3_jump_m4, state, sizeof *state, degree, first, made);
    }
    pqlab_invert_mod3_finish(out, state, degree, idle_steps(degree));
    return ~pqlab_ct_nonzero(minus_delta);
}

uint32_t pqlab_invert_mod3_m4(int8_t out[], const int8_t *in, size_t n) {
    trit_column state[COLUMNS] = {0};
    uint32_t invertible = invert_mod3(out, in, invert_mod3_degree(n), state);
    invert_wipe(state, sizeof state);
    return invertible;
}

#endif

/* Division steps mod 4591; see invert_steps.h. A word holds an entry of F in its bottom half and
 * one of G in its top half, both in 0..q-1, so that a swap is a rotation. */
#include "kernels/portable/invert_mod4591.h"

#include "kernels/invert.h"
#include "kernels/portable/invert_steps.h"

enum { Q = PQLAB_Q4591, DEGREE = PQLAB_Q4591_DEGREE, GROUP = 4 };

static inline uint32_t rotate(uint32_t word, uint32_t bits) {
    return word >> bits | word << (-bits & 31);
}

/* The factor c of the reduction scales all of G, which changes nothing in the result. */
static void step(uint32_t *at, const uint32_t *end, uint32_t pivots, uint32_t rotation) {
    uint32_t q = pqlab_ct_barrier(Q); /* one multiplication, not a chain of shifts */
    uint32_t of_word = pqlab_ct_barrier(invert_twist(Q - (pivots >> 16)));
    uint32_t of_top = pqlab_ct_barrier(invert_twist(pivots & 0xffff) - (of_word << 16));
    for (uint32_t below = 0; at != end; at += GROUP) {
#pragma GCC unroll 4
        for (size_t i = 0; i < GROUP; i++) {
            uint32_t word = rotate(at[i], rotation);
            uint32_t g = (((of_word * word + of_top * (word >> 16)) >> 16) + 1) * q;
            at[i] = (g & 0xffff0000) | (below & 0xffff);
            below = word;
        }
    }
}

INVERT_FRAME void invert(int16_t *out, const int8_t *small, uint32_t *state) {
    for (size_t i = 0; i < DEGREE; i++) {
        uint32_t trit = (uint32_t)small[i];
        state[DEGREE + 1 - i] = (trit + (Q & pqlab_ct_barrier(trit >> 16))) << 16;
    }
    state[0] = 1U << 16;
    state[1] = 1;
    state[DEGREE] |= Q - 1;
    state[DEGREE + 1] |= Q - 1;
    uint32_t minus_delta = 0;
    for (size_t pivot = 1; pivot <= 2 * (size_t)DEGREE; pivot++) {
        uint32_t rotation = 16 & invert_decide(&minus_delta, pqlab_ct_nonzero(state[pivot] >> 16));
        uint32_t pivots = rotate(state[pivot], rotation);
        invert_span span = invert_span_of(DEGREE, pivot - 1, 1, GROUP);
        step(state, state + GROUP * span.gap, pivots, rotation);
        step(state + GROUP * span.resume, state + GROUP * span.end, pivots, rotation);
    }
    uint32_t divisor = invert_divisor(state[2 * DEGREE + 1] & 0xffff);
    for (size_t i = 0; i < DEGREE; i++) {
        out[i] = invert_divide(state[DEGREE - i] & 0xffff, divisor);
    }
    pqlab_wipe(out + DEGREE, (PQLAB_Q4591_LENGTH - DEGREE) * sizeof *out);
}

void pqlab_invert_mod4591_portable(int16_t out[], const int8_t *small) {
    uint32_t state[2 * DEGREE + 2] = {0};
    _Static_assert((2 * DEGREE + 2) % GROUP == 0, "the last group is whole");
    invert(out, small, state);
    invert_wipe(state, sizeof state);
}

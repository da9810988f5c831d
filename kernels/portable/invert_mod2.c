/* Division steps mod 2, on 32 entries at a time; see invert_steps.h. */
#include "kernels/invert.h"
#include "kernels/portable/invert_bits.h"

void pqlab_invert_mod2_start(bit_column *state, const uint16_t *in, size_t degree) {
    bit_column column = {0, 0};
    for (size_t entry = degree + 1; entry > 0; entry--) {
        column = (bit_column){column.f << 1 | 1, column.g << 1 | (*in++ & 1)};
        if (entry % 32 == 0) {
            state[entry / 32] = column;
        }
    }
    state[0] = (bit_column){column.f << 1, column.g << 1 | 1};
}

void pqlab_invert_mod2_finish(uint16_t *out, const bit_column *state, size_t degree, size_t extra) {
    for (size_t entry = degree + extra; entry > extra; entry--) {
        *out++ = state[entry / 32].f >> entry % 32 & 1;
    }
    pqlab_wipe(out, (PQLAB_CYCLIC_LENGTH - degree) * sizeof *out);
}

static inline void step(bit_column *at, const bit_column *end, uint32_t add, uint32_t swap) {
    for (uint32_t carry = 0; at != end; at++) {
        uint32_t g = at->g ^ (at->f & add);
        uint32_t f = at->f ^ (g & swap);
        *at = (bit_column){f << 1 | carry, g};
        carry = f >> 31;
    }
}

INVERT_FRAME void invert(uint16_t *out, const uint16_t *in, size_t degree, bit_column *state) {
    pqlab_invert_mod2_start(state, in, degree);
    uint32_t minus_delta = 0;
    for (size_t pivot = 1; pivot <= 2 * degree; pivot++) {
        uint32_t add = bits_spread(state[pivot / 32].g, pivot);
        uint32_t swap = invert_decide(&minus_delta, add);
        invert_span span = invert_span_of(degree, pivot - 1, 1, 32);
        step(state, state + span.gap, add, swap);
        step(state + span.resume, state + span.end, add, swap);
    }
    pqlab_invert_mod2_finish(out, state, degree, 0);
}

void pqlab_invert_mod2_portable(uint16_t out[], const uint16_t *in, size_t n) {
    bit_column state[INVERT_COLUMNS] = {0};
    invert(out, in, n - 1, state);
    invert_wipe(state, sizeof state);
}

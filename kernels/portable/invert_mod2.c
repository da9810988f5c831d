/* Division steps mod 2, on 32 entries at a time; see invert_steps.h. */
#include "kernels/cyclic.h"
#include "kernels/invert.h"
#include "kernels/portable/invert_steps.h"

typedef struct {
    uint32_t f, g;
} column;

static inline void step(column *at, const column *end, uint32_t add, uint32_t swap) {
    for (uint32_t carry = 0; at != end; at++) {
        uint32_t g = at->g ^ (at->f & add);
        uint32_t f = at->f ^ (g & swap);
        *at = (column){f << 1 | carry, g};
        carry = f >> 31;
    }
}

void pqlab_invert_mod2_portable(uint16_t out[], const uint16_t *in, size_t n) {
    column state[INVERT_ENTRIES / 32 + 1] = {{0, 1}};
    size_t degree = n - 1;
    for (size_t i = 1; i <= n; i++) {
        state[i / 32].f |= 1U << i % 32;
        state[i / 32].g |= (in[n - i] & 1U) << i % 32;
    }
    uint32_t minus_delta = 0;
    for (size_t pivot = 1; pivot <= 2 * degree; pivot++) {
        uint32_t add = pqlab_ct_barrier(0U - (state[pivot / 32].g >> pivot % 32 & 1));
        uint32_t swap = invert_decide(&minus_delta, add);
        invert_span span = invert_span_of(degree, pivot - 1, 1, 32);
        step(state, state + span.gap, add, swap);
        step(state + span.resume, state + span.end, add, swap);
    }
    for (size_t i = 1; i <= degree; i++) {
        out[degree - i] = state[i / 32].f >> i % 32 & 1;
    }
    pqlab_wipe(out + degree, (PQLAB_CYCLIC_LENGTH - degree) * sizeof *out);
    pqlab_wipe(state, sizeof state);
}

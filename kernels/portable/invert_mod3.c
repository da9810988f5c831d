/* Division steps mod 3, on 32 entries at a time; see invert_steps.h. */
#include "kernels/invert.h"
#include "kernels/portable/invert_bits.h"

/* x a + trit. */
static inline trits append(trits a, int trit) {
    return (trits){a.nonzero << 1 | ((uint32_t)trit & 1), a.negative << 1 | (uint32_t)trit >> 31};
}

void pqlab_invert_mod3_start(trit_column *state, const int8_t *in, size_t degree) {
    trit_column column = {0};
    for (size_t entry = degree + 1; entry > 0; entry--) {
        int modulus = degree == PQLAB_Q4591_DEGREE ? (entry == 1) - (entry >= degree) : 1;
        column = (trit_column){append(column.f, modulus), append(column.g, *in++)};
        if (entry % 32 == 0) {
            state[entry / 32] = column;
        }
    }
    state[0] = (trit_column){append(column.f, 0), append(column.g, 1)};
}

void pqlab_invert_mod3_finish(int8_t *out, const trit_column *state, size_t degree, size_t extra) {
    size_t pivot = 2 * degree + 1 + extra;
    trits unit = trits_spread(state[pivot / 32].f, pivot);
    for (size_t entry = degree + extra; entry > extra; entry--) {
        trits trit = trits_multiply(trits_spread(state[entry / 32].f, entry), unit);
        *out++ = (int8_t)(trit.nonzero & (trit.negative | 1));
    }
    pqlab_wipe(out, PQLAB_TRITS_LENGTH - degree);
}

static inline void step(trit_column *at, const trit_column *end, trits factor, uint32_t swap) {
    for (trits below = {0, 0}; at != end; at++) {
        trits f = trits_select(at->f, at->g, swap);
        at->g = trits_add(at->g, trits_multiply(at->f, factor));
        at->f.nonzero = f.nonzero << 1 | below.nonzero >> 31;
        at->f.negative = f.negative << 1 | below.negative >> 31;
        below = f;
    }
}

INVERT_FRAME uint32_t invert(int8_t *out, const int8_t *in, size_t degree, trit_column *state) {
    pqlab_invert_mod3_start(state, in, degree);
    uint32_t minus_delta = 0;
    for (size_t pivot = 1; pivot <= 2 * degree; pivot++) {
        const trit_column *column = &state[pivot / 32];
        trits factor = trits_spread(trits_multiply(column->f, column->g), pivot);
        factor.negative = ~factor.negative;
        uint32_t swap = invert_decide(&minus_delta, factor.nonzero);
        invert_span span = invert_span_of(degree, pivot - 1, 1, 32);
        step(state, state + span.gap, factor, swap);
        step(state + span.resume, state + span.end, factor, swap);
    }
    pqlab_invert_mod3_finish(out, state, degree, 0);
    return ~pqlab_ct_nonzero(minus_delta);
}

uint32_t pqlab_invert_mod3_portable(int8_t out[], const int8_t *in, size_t n) {
    trit_column state[INVERT_COLUMNS] = {0};
    uint32_t invertible = invert(out, in, invert_mod3_degree(n), state);
    invert_wipe(state, sizeof state);
    return invertible;
}

/* Division steps mod 3, on 32 entries at a time; see invert_steps.h. */
#include "kernels/invert.h"
#include "kernels/portable/invert_steps.h"
#include "kernels/trits.h"

/* The sign of a zero is arbitrary. */
typedef struct {
    uint32_t nonzero, negative;
} trits;

typedef struct {
    trits f, g;
} column;

static inline trits add(trits a, trits b) {
    uint32_t flip = b.nonzero & (a.nonzero ^ a.negative ^ b.negative);
    return (trits){(a.nonzero ^ b.nonzero) | flip, a.negative ^ flip};
}

static inline trits multiply(trits a, trits b) {
    return (trits){a.nonzero & b.nonzero, a.negative ^ b.negative};
}

/* 32 copies of one entry. */
static inline trits spread(trits a, size_t entry) {
    return (trits){pqlab_ct_barrier(0U - (a.nonzero >> entry % 32 & 1)),
                   pqlab_ct_barrier(0U - (a.negative >> entry % 32 & 1))};
}

static inline void insert(trits *a, size_t entry, int8_t trit) {
    a->nonzero |= ((uint32_t)trit & 1) << entry % 32;
    a->negative |= ((uint32_t)trit >> 1 & 1) << entry % 32;
}

static inline void step(column *at, const column *end, trits factor, uint32_t swap) {
    for (trits carry = {0, 0}; at != end; at++) {
        trits f = at->f, g = at->g;
        at->g = add(g, multiply(f, factor));
        f.nonzero ^= (f.nonzero ^ g.nonzero) & swap;
        f.negative ^= (f.negative ^ g.negative) & swap;
        at->f =
            (trits){f.nonzero << 1 | carry.nonzero >> 31, f.negative << 1 | carry.negative >> 31};
        carry = f;
    }
}

static void start(column *state, const int8_t *in, size_t n, size_t degree) {
    insert(&state[0].g, 0, 1);
    for (size_t i = 0; i <= degree; i++) {
        size_t entry = degree + 1 - i;
        int8_t modulus = (int8_t)(n == degree ? (i == degree) - (i < 2) : 1);
        insert(&state[entry / 32].f, entry, modulus);
        insert(&state[entry / 32].g, entry, in[i]);
    }
}

static void finish(int8_t *out, const column *state, size_t degree) {
    trits unit = spread(state[(2 * degree + 1) / 32].f, 2 * degree + 1);
    for (size_t i = 1; i <= degree; i++) {
        trits trit = multiply(spread(state[i / 32].f, i), unit);
        out[degree - i] = (int8_t)(trit.nonzero & (trit.negative | 1));
    }
    pqlab_wipe(out + degree, PQLAB_TRITS_LENGTH - degree);
}

uint32_t pqlab_invert_mod3_portable(int8_t out[], const int8_t *in, size_t n) {
    column state[INVERT_ENTRIES / 32 + 1] = {0};
    size_t degree = invert_mod3_degree(n);
    start(state, in, n, degree);
    uint32_t minus_delta = 0;
    for (size_t pivot = 1; pivot <= 2 * degree; pivot++) {
        trits factor = spread(multiply(state[pivot / 32].f, state[pivot / 32].g), pivot);
        factor.negative = ~factor.negative;
        uint32_t swap = invert_decide(&minus_delta, factor.nonzero);
        invert_span span = invert_span_of(degree, pivot - 1, 1, 32);
        step(state, state + span.gap, factor, swap);
        step(state + span.resume, state + span.end, factor, swap);
    }
    finish(out, state, degree);
    pqlab_wipe(state, sizeof state);
    return ~pqlab_ct_nonzero(minus_delta);
}

/* Division steps mod 2 and mod 3, bitsliced; see invert_steps.h.
 *
 * With `width` registers to a plane, entry w + width (b + 16 k) is bit k of byte b of register w.
 * The entries are mirrored: the pivot is the last, G moves up, and no polynomial is reversed. */
#include "kernels/invert.h"

#ifdef PQLAB_BACKEND_NEON

#include <stdbool.h>

#include "kernels/cyclic.h"
#include "kernels/neon/invert_steps.h"
#include "kernels/trits.h"

enum { LANES = 16, BITS = 128, NARROW = 6, WIDE = 7, STEPS = 2 * INVERT_LARGEST_DEGREE };

/* Mod 2 there is only the first plane. The sign of a zero is arbitrary. */
typedef struct {
    uint8x16_t nonzero, negative;
} trits;

typedef struct {
    trits f[WIDE], g[WIDE];
} pair;

typedef struct {
    uint8x16_t add, negate, swap;
} decision;

typedef struct {
    pair polynomials;
    uint8_t add[STEPS], negate[STEPS], swap[STEPS];
    int8_t entries[WIDE * BITS + LANES];
    uint8_t nonzero[WIDE * LANES], negative[WIDE * LANES]; /* byte w + width b */
} workspace;

static size_t width_of(size_t degree) {
    return degree < (size_t)NARROW * BITS ? NARROW : WIDE;
}

static void pack(trits *out, workspace *work, size_t width) {
    for (size_t i = 0; i < width; i++) {
        uint8x16_t nonzero = vdupq_n_u8(0), negative = nonzero;
        PQLAB_UNROLLED
        for (size_t k = 8; k-- > 0;) {
            uint8x16_t in = vreinterpretq_u8_s8(vld1q_s8(work->entries + LANES * (i + width * k)));
            nonzero = vsliq_n_u8(in, nonzero, 1);
            negative = vsliq_n_u8(vshrq_n_u8(in, 7), negative, 1);
        }
        vst1q_u8(work->nonzero + LANES * i, nonzero);
        vst1q_u8(work->negative + LANES * i, negative);
    }
    for (size_t w = 0; w < width; w++) {
        for (size_t b = 0; b < LANES; b++) {
            ((uint8_t *)&out[w].nonzero)[b] = work->nonzero[w + width * b];
            ((uint8_t *)&out[w].negative)[b] = work->negative[w + width * b];
        }
    }
}

static void unpack(workspace *work, const trits *in, size_t width) {
    for (size_t w = 0; w < width; w++) {
        for (size_t b = 0; b < LANES; b++) {
            work->nonzero[w + width * b] = ((const uint8_t *)&in[w].nonzero)[b];
            work->negative[w + width * b] = ((const uint8_t *)&in[w].negative)[b];
        }
    }
    for (size_t i = 0; i < width; i++) {
        uint8x16_t nonzero = vld1q_u8(work->nonzero + LANES * i);
        uint8x16_t negative = vld1q_u8(work->negative + LANES * i);
        for (size_t k = 0; k < 8; k++) {
            uint8x16_t bit = vdupq_n_u8((uint8_t)(1 << k));
            uint8x16_t unit = vorrq_u8(vtstq_u8(negative, bit), vdupq_n_u8(1));
            vst1q_s8(work->entries + LANES * (i + width * k),
                     vreinterpretq_s8_u8(vandq_u8(unit, vtstq_u8(nonzero, bit))));
        }
    }
}

PQLAB_TEMPLATE uint8x16_t rotate(uint8x16_t bits) {
    return vextq_u8(vsriq_n_u8(vaddq_u8(bits, bits), bits, 7), bits, LANES - 1);
}

PQLAB_TEMPLATE uint8x16_t spread_last(uint8x16_t bits) {
    return vcltzq_s8(vreinterpretq_s8_u8(vdupq_laneq_u8(bits, LANES - 1)));
}

/* Returns the new entries of G, which have yet to move. */
PQLAB_TEMPLATE trits combine(trits *f, trits g, decision made, bool ternary) {
    uint8x16_t addend = f->nonzero & made.add;
    trits sum = {g.nonzero ^ addend, g.negative};
    f->nonzero = vbslq_u8(made.swap, g.nonzero, f->nonzero);
    if (ternary) {
        uint8x16_t flip = addend & (g.nonzero ^ g.negative ^ f->negative ^ made.negate);
        sum = (trits){sum.nonzero | flip, sum.negative ^ flip};
        f->negative = vbslq_u8(made.swap, g.negative, f->negative);
        INVERT_SETTLE(f->nonzero);
        INVERT_SETTLE(f->negative);
        INVERT_SETTLE(sum.nonzero);
        INVERT_SETTLE(sum.negative);
    }
    return sum;
}

PQLAB_TEMPLATE void step(pair *p, decision made, size_t width, bool ternary) {
    trits last = combine(&p->f[width - 1], p->g[width - 1], made, ternary);
    PQLAB_UNROLLED
    for (size_t w = width - 1; w > 0; w--) {
        p->g[w] = combine(&p->f[w - 1], p->g[w - 1], made, ternary);
    }
    p->g[0] = (trits){rotate(last.nonzero), rotate(last.negative)};
}

/* Only the planes that are in use, so that a pair can live in registers. */
PQLAB_TEMPLATE void copy(trits *out, const trits *in, size_t width, bool ternary) {
    PQLAB_UNROLLED
    for (size_t w = 0; w < width; w++) {
        out[w] = (trits){in[w].nonzero, ternary ? in[w].negative : vdupq_n_u8(0)};
    }
}

/* Returns minus delta, and leaves the cofactor of f, divided by f, as the polynomial F. */
PQLAB_TEMPLATE uint32_t take_steps(workspace *work, size_t degree, size_t width, bool ternary) {
    pair p, *stored = &work->polynomials;
    copy(p.f, stored->f, width, ternary);
    copy(p.g, stored->g, width, ternary);
    int16x8_t minus_delta = vdupq_n_s16(0);
    for (size_t i = 0; i < 2 * degree; i++) {
        trits f = p.f[width - 1], g = p.g[width - 1];
        decision made = {.add = spread_last(g.nonzero),
                         .negate = ~spread_last(f.negative ^ g.negative)};
        made.swap =
            vreinterpretq_u8_u16(invert_decide_lanes(&minus_delta, vreinterpretq_u16_u8(made.add)));
        vst1q_lane_u8(work->add + i, made.add, 0);
        vst1q_lane_u8(work->swap + i, made.swap, 0);
        if (ternary) {
            vst1q_lane_u8(work->negate + i, made.negate, 0);
        }
        step(&p, made, width, ternary);
    }
    /* Where r starts decides where the inverse ends, and its sign divides by f. */
    uint8x16_t sign = spread_last(p.f[width - 1].negative);
    uint32_t result = (uint16_t)vgetq_lane_s16(minus_delta, 0);
    size_t one = width * BITS - degree, place = one / width;
    pqlab_wipe(stored, sizeof *stored);
    ((uint8_t *)&stored->g[one % width].nonzero)[place % LANES] = (uint8_t)(1 << place / LANES);
    stored->g[one % width].negative = sign;
    copy(p.f, stored->f, width, ternary);
    copy(p.g, stored->g, width, ternary);
    for (size_t i = 0; i < 2 * degree; i++) {
        decision made = {vld1q_dup_u8(work->add + i), vld1q_dup_u8(work->negate + i),
                         vld1q_dup_u8(work->swap + i)};
        step(&p, made, width, ternary);
    }
    copy(stored->f, p.f, width, ternary);
    return result;
}

/* Where the coefficients go so that the last of them is the pivot. All entries are zeroed. */
static int8_t *clear_entries(workspace *work, size_t degree) {
    pqlab_wipe(work->entries, sizeof work->entries);
    return work->entries + width_of(degree) * BITS - 1 - degree;
}

/* From the input in `entries` to its inverse there. Returns minus delta. */
PQLAB_TEMPLATE uint32_t invert(workspace *work, size_t degree, bool ternary) {
    size_t width = width_of(degree);
    pack(work->polynomials.g, work, width);
    int8_t *modulus = clear_entries(work, degree);
    if (degree == PQLAB_Q4591_DEGREE) {
        modulus[0] = modulus[1] = -1;
        modulus[degree] = 1;
    } else {
        for (size_t i = 0; i <= degree; i += LANES) {
            vst1q_s8(modulus + i, vdupq_n_s8(1));
        }
    }
    pack(work->polynomials.f, work, width);
    uint32_t minus_delta = width == NARROW ? take_steps(work, degree, NARROW, ternary)
                                           : take_steps(work, degree, WIDE, ternary);
    unpack(work, work->polynomials.f, width);
    return minus_delta;
}

INVERT_FRAME void invert_mod2(uint16_t *out, const uint16_t *in, size_t degree, workspace *work) {
    int8_t *input = clear_entries(work, degree);
    for (size_t i = 0; i <= degree; i += 8) {
        vst1_s8(input + i, vreinterpret_s8_u8(vmovn_u16(vld1q_u16(in + i))));
    }
    invert(work, degree, false);
    for (size_t i = 0; i < degree; i += 8) {
        vst1q_u16(out + i, vmovl_u8(vreinterpret_u8_s8(vld1_s8(work->entries + i))));
    }
    pqlab_wipe(out + degree, (PQLAB_CYCLIC_LENGTH - degree) * sizeof *out);
}

INVERT_FRAME uint32_t invert_mod3(int8_t *out, const int8_t *in, size_t degree, workspace *work) {
    int8_t *input = clear_entries(work, degree);
    for (size_t i = 0; i <= degree; i += LANES) {
        vst1q_s8(input + i, vld1q_s8(in + i));
    }
    uint32_t minus_delta = invert(work, degree, true);
    for (size_t i = 0; i < degree; i += LANES) {
        vst1q_s8(out + i, vld1q_s8(work->entries + i));
    }
    pqlab_wipe(out + degree, PQLAB_TRITS_LENGTH - degree);
    return ~pqlab_ct_nonzero(minus_delta);
}

void pqlab_invert_mod2_neon(uint16_t out[], const uint16_t *in, size_t n) {
    workspace work;
    invert_mod2(out, in, n - 1, &work);
    invert_wipe(&work, sizeof work);
}

uint32_t pqlab_invert_mod3_neon(int8_t out[], const int8_t *in, size_t n) {
    workspace work;
    uint32_t invertible = invert_mod3(out, in, invert_mod3_degree(n), &work);
    invert_wipe(&work, sizeof work);
    return invertible;
}

#endif

/* As in binomial.c, gates add a random number to each field: field + r = a + 2^width b, where a is
 * uniform and may be joined. Then only the bit b needs a lift.
 *
 * Wide fields go through the gates in two digits. Until the end, word 2 i of an output share holds
 * the low digits of pair i, and the next word its high digits. Each digit of a replaces that of
 * share 0, and each digit of r that of share 1. */
#include "masked/gadgets/widen.h"

#ifdef __ARM_FEATURE_DSP
#include <arm_acle.h>
#endif

#include "kernels/ct.h"
#include "kernels/pack23.h"
#include "masked/gadgets/audit.h"
#include "masked/gadgets/gates.h"
#include "masked/gadgets/lift32.h"

enum { PAIRS = PQLAB_SHARE_PAIRS, MAX_DIGIT_BITS = 10, CARRY = PQLAB_SHARE_PLANES - 1 };

typedef struct {
    pqlab_masked_poly sum; /* then b */
    union {
        struct {
            pqlab_masked_poly addend; /* (0, r), and the carry */
            pqlab_plane fresh[MAX_DIGIT_BITS];
        };
        pqlab_masked_poly32 lifted; /* once the others are wiped */
    };
} adder;

/* What a field of 0 stands for. */
static int32_t top_of(unsigned width) {
    return width == 3 ? 2 : width == 4 ? 4 : (1 << width) / 2;
}

/* Fields of one digit. */
PQLAB_PHASE void read_narrow(pqlab_share *planes, int32_t *share, const uint8_t *in,
                             unsigned width) {
    pqlab_share_unpack_planes(planes, in, width);
    pqlab_wipe(share, PQLAB_WIDE_N * sizeof *share);
}

/* Leaves the low digits in planes. */
PQLAB_PHASE void read_wide(pqlab_share *planes, int32_t *share, const uint8_t *in, unsigned width) {
    const unsigned bits = width / 2;
    const uint32_t mask = ((1U << bits) - 1) * 0x10001;
    const int32_t top = top_of(width);
    pqlab_unpack23(share, in, width);
#pragma GCC unroll 4
    for (size_t i = 0; i < PAIRS; i++, share += 2) {
        const uint32_t first = (uint32_t)(top - share[0]);
        const uint32_t second = (uint32_t)(top - share[1]);
        planes->pair[i] = pqlab_wide_lows(first, second) & mask;
        share[1] = (int32_t)pqlab_wide_lows(first >> bits, second >> bits);
    }
    pqlab_share_to_planes(planes, bits);
}

PQLAB_PHASE void take_high_digits(pqlab_share *planes, const int32_t *share, unsigned bits) {
#pragma GCC unroll 16
    for (size_t i = 0; i < PAIRS; i++) {
        planes->pair[i] = (uint32_t)share[2 * i + 1];
    }
    pqlab_share_to_planes(planes, bits);
}

PQLAB_PHASE void from_planes(pqlab_share *out, const uint32_t *planes, unsigned count) {
    pqlab_planes_copy(out->pair, planes, count);
    pqlab_share_from_planes(out, count);
}

/* Writes the planes from `from` on into every other word. `planes` is scratch. */
PQLAB_PHASE void put_digits(int32_t *words, pqlab_share *planes, const uint32_t *from,
                            unsigned bits) {
    if (from != planes->pair) {
        pqlab_planes_copy(planes->pair, from, bits);
    }
    pqlab_share_from_planes(planes, bits);
#pragma GCC unroll 16
    for (size_t i = 0; i < PAIRS; i++) {
        words[2 * i] = (int32_t)planes->pair[i];
    }
}

/* All of share 0, and share 1 of the sum, in which each bit is hidden by one of r. */
PQLAB_PHASE void join_sum(pqlab_masked_poly *sum, unsigned bits) {
    for (size_t bit = 0; bit < bits; bit++) {
#pragma GCC unroll 8
        for (size_t i = 0; i < PQLAB_PLANE_WORDS; i++) {
            sum->share[0].plane[bit][i] ^= sum->share[1].plane[bit][i];
        }
    }
}

/* Takes digit 0 or 1 in the planes of the sum. */
static pqlab_status add_digit(adder *work, pqlab_masked_wide out, size_t digit, unsigned bits,
                              const pqlab_random *masks) {
    pqlab_share *sum = work->sum.share;
    pqlab_share *addend = work->addend.share;
    PQLAB_TRY(pqlab_masked_draw(&addend[1], bits * sizeof(pqlab_plane), masks));
    PQLAB_TRY(pqlab_masked_draw(work->fresh, bits * sizeof(pqlab_plane), masks));
    for (size_t bit = 0; bit < bits; bit++) {
        pqlab_masked_add(sum[0].plane[bit], addend[0].plane[CARRY], addend[0].plane[bit],
                         work->fresh[bit]);
        pqlab_audit_count(masks, 1);
    }
    PQLAB_RUN(join_sum(&work->sum, bits));
    PQLAB_RUN(put_digits(out.share[0] + digit, &sum[0], sum[0].pair, bits));
    PQLAB_RUN(put_digits(out.share[1] + digit, &sum[1], addend[1].pair, bits));
    return PQLAB_OK;
}

/* sum + factor a, for the lower and the upper half a of a pair. Both fit 15 bits and a sign. */
#ifdef __ARM_FEATURE_DSP
#define PLUS_LOW(sum, factor, pair) __smlabb(pair, factor, sum)
#define PLUS_HIGH(sum, factor, pair) __smlatb(pair, factor, sum)
#else
#define PLUS_LOW(sum, factor, pair) ((sum) + (factor) * ((pair)&0xffff))
#define PLUS_HIGH(sum, factor, pair) ((sum) + (factor) * ((pair) >> 16))
#endif

/* share = base + sign digits - lifted. */
PQLAB_PHASE void finish(int32_t *share, const int32_t *lifted, int32_t base, int32_t sign,
                        unsigned bits) {
    const int32_t unit = sign * (1 << bits);
#pragma GCC unroll 4
    for (const int32_t *end = share + PQLAB_WIDE_N; share < end; share += 2, lifted += 2) {
        const int32_t low = share[0];
        const int32_t high = share[1];
        const int32_t first = PLUS_LOW(PLUS_LOW(base - lifted[0], sign, low), unit, high);
        const int32_t second = PLUS_HIGH(PLUS_HIGH(base - lifted[1], sign, low), unit, high);
        share[0] = pqlab_wide_reduce(first);
        share[1] = pqlab_wide_reduce(second);
    }
}

/* Leaves top - (a - r + 2^width b). */
static pqlab_status convert(adder *work, pqlab_masked_wide out, unsigned width,
                            const pqlab_random *masks) {
    const unsigned bits = width > MAX_DIGIT_BITS ? width / 2 : width;
    pqlab_wipe(&work->addend, sizeof work->addend);
    PQLAB_TRY(add_digit(work, out, 0, bits, masks));
    if (bits < width) {
        PQLAB_EACH_SHARE(i, take_high_digits(&work->sum.share[i], out.share[i], bits));
        PQLAB_TRY(add_digit(work, out, 1, bits, masks));
    }
    PQLAB_EACH_SHARE(i, from_planes(&work->sum.share[i], work->addend.share[i].plane[CARRY], 1));
    pqlab_wipe(&work->addend, sizeof work->addend);
    pqlab_wipe(work->fresh, sizeof work->fresh);
    PQLAB_TRY(pqlab_masked_lift32(&work->lifted, &work->sum, 1U << width, 0, PQLAB_WIDE_Q, masks));
    PQLAB_RUN(finish(out.share[0], work->lifted.share[0], top_of(width), -1, bits));
    PQLAB_RUN(finish(out.share[1], work->lifted.share[1], 0, 1, bits));
    return PQLAB_OK;
}

pqlab_status pqlab_masked_widen(pqlab_masked_wide out, const uint8_t *in0, const uint8_t *in1,
                                unsigned width, const pqlab_random *masks) {
    adder work;
    PQLAB_EACH_SHARE(i, (width > MAX_DIGIT_BITS ? read_wide : read_narrow)(
                            &work.sum.share[i], out.share[i], i ? in1 : in0, width));
    const pqlab_status status = convert(&work, out, width, masks);
    pqlab_wipe(&work, sizeof work);
    return status;
}

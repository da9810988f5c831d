/* As in binomial.c, gates add a random number to each field: field + r = a + 2^width b, where a is
 * uniform and may be joined. Then only the bit b needs a lift.
 *
 * Wide fields go through the gates in two digits. In the output, each digit of a then replaces that
 * of share 0, and each digit of r that of share 1. */
#include "masked/gadgets/widen.h"

#include "kernels/ct.h"
#include "kernels/pack23.h"
#include "masked/gadgets/audit.h"
#include "masked/gadgets/gates.h"
#include "masked/gadgets/lift32.h"

enum { N = PQLAB_WIDE_N, MAX_DIGIT_BITS = 10, CARRY = PQLAB_SHARE_PLANES - 1 };

/* Some bits of every word. */
typedef struct {
    unsigned shift;
    unsigned bits;
} digit;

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

PQLAB_PHASE void read_fields(int32_t *share, const uint8_t *in, unsigned width) {
    const int32_t top = top_of(width);
    pqlab_unpack23(share, in, width);
#pragma GCC unroll 4
    for (size_t i = 0; i < N; i++) {
        share[i] = top - share[i];
    }
}

PQLAB_PHASE void take_digit(pqlab_share *planes, const int32_t *share, digit d) {
    const uint32_t mask = (1U << d.bits) - 1;
#pragma GCC unroll 4
    for (size_t i = 0; i < N; i++) {
        planes->coefficient[i] = (uint16_t)((uint32_t)share[i] >> d.shift & mask);
    }
    pqlab_share_to_planes(planes, d.bits);
}

PQLAB_PHASE void from_planes(pqlab_share *out, const uint32_t *planes, unsigned count) {
    pqlab_planes_copy(out->pair, planes, count);
    pqlab_share_from_planes(out, count);
}

/* Replaces a digit of the share by the planes from `from` on. `planes` is scratch. */
PQLAB_PHASE void put_digit(int32_t *share, pqlab_share *planes, const uint32_t *from, digit d) {
    const uint32_t kept = ~(((1U << d.bits) - 1) << d.shift);
    from_planes(planes, from, d.bits);
#pragma GCC unroll 4
    for (size_t i = 0; i < N; i++) {
        share[i] =
            (int32_t)(((uint32_t)share[i] & kept) | (uint32_t)planes->coefficient[i] << d.shift);
    }
}

/* All of share 0, and share 1 of the sum, in which each bit is hidden by one of r. */
PQLAB_PHASE void join_sum(pqlab_masked_poly *sum, unsigned bits) {
    for (size_t i = 0; i < (size_t)bits * PQLAB_PLANE_WORDS; i++) {
        sum->share[0].pair[i] ^= sum->share[1].pair[i];
    }
}

static pqlab_status add_digit(adder *work, pqlab_masked_wide out, digit d,
                              const pqlab_random *masks) {
    pqlab_share *sum = work->sum.share;
    pqlab_share *addend = work->addend.share;
    PQLAB_TRY(pqlab_masked_draw(&addend[1], d.bits * sizeof(pqlab_plane), masks));
    PQLAB_TRY(pqlab_masked_draw(work->fresh, d.bits * sizeof(pqlab_plane), masks));
    PQLAB_EACH_SHARE(i, take_digit(&sum[i], out.share[i], d));
    for (size_t bit = 0; bit < d.bits; bit++) {
        pqlab_masked_add(sum[0].plane[bit], addend[0].plane[CARRY], addend[0].plane[bit],
                         work->fresh[bit]);
        pqlab_audit_count(masks, 1);
    }
    PQLAB_RUN(join_sum(&work->sum, d.bits));
    PQLAB_RUN(put_digit(out.share[0], &sum[0], sum[0].pair, d));
    PQLAB_RUN(put_digit(out.share[1], &sum[1], addend[1].pair, d));
    return PQLAB_OK;
}

/* share = base + sign share - lifted. */
PQLAB_PHASE void finish(int32_t *share, const int32_t *lifted, int32_t base, int32_t sign) {
#pragma GCC unroll 4
    for (size_t i = 0; i < N; i++) {
        share[i] = pqlab_wide_reduce(base + sign * share[i] - lifted[i]);
    }
}

/* Leaves top - (a - r + 2^width b). */
static pqlab_status convert(adder *work, pqlab_masked_wide out, unsigned width,
                            const pqlab_random *masks) {
    const unsigned bits = width > MAX_DIGIT_BITS ? width / 2 : width;
    pqlab_wipe(&work->addend, sizeof work->addend);
    for (unsigned shift = 0; shift < width; shift += bits) {
        PQLAB_TRY(add_digit(work, out, (digit){shift, bits}, masks));
    }
    PQLAB_EACH_SHARE(i, from_planes(&work->sum.share[i], work->addend.share[i].plane[CARRY], 1));
    pqlab_wipe(&work->addend, sizeof work->addend);
    pqlab_wipe(work->fresh, sizeof work->fresh);
    PQLAB_TRY(pqlab_masked_lift32(&work->lifted, &work->sum, 1U << width, 0, PQLAB_WIDE_Q, masks));
    PQLAB_RUN(finish(out.share[0], work->lifted.share[0], top_of(width), -1));
    PQLAB_RUN(finish(out.share[1], work->lifted.share[1], 0, 1));
    return PQLAB_OK;
}

pqlab_status pqlab_masked_widen(pqlab_masked_wide out, const uint8_t *in0, const uint8_t *in1,
                                unsigned width, const pqlab_random *masks) {
    adder work;
    pqlab_audit_count(masks, 0U - width); /* without its adders, the result is a constant */
    PQLAB_RUN(read_fields(out.share[0], in0, width));
    PQLAB_RUN(read_fields(out.share[1], in1, width));
    const pqlab_status status = convert(&work, out, width, masks);
    pqlab_wipe(&work, sizeof work);
    return status;
}

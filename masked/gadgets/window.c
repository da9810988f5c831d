/* The residues that compress to c form an interval, whose centre is public. Each share is scaled
 * alone to a fraction of a turn, in units of 2^-15, and share 0 loses that centre. A residue is
 * then 9.84 units. The gates add the two, and 10 units for each of the noise's count of ones. An
 * offset moves the interval into the last 2^-d of the turn, where the top d bits are ones.
 *
 * The sum is less than 2.4 units too low, or 0.4 too high: cutting the shares short takes off less
 * than 2, the 10 is wrong by at most 0.32 in all, and the rounded factors by 0.06. Because the
 * interval is centred, that is close enough, where compression needs 13 + d bits.
 *
 * For u the tightest case is four residues, which span 29.5 units of a window of 32. For v, the
 * interval of 0 has one residue more than the others, and leaves 0.3 units. So v's window is
 * widened by 4, which is added near its lower end. A message bit is half a turn and 4.92 units, of
 * which 4 are added. */
#include "masked/gadgets/window.h"

#include "kernels/ct.h"
#include "kernels/q3329.h"
#include "masked/gadgets/convert.h"
#include "masked/gadgets/gates.h"
#include "masked/gadgets/scale.h"
#include "masked/gadgets/tape.h"

enum { BITS = 15, TOP = BITS - 1, MOST_GATES = 20 };

/* The planes of the work. The noise's bits become those of its count, and of ten times that. */
enum {
    ONES,
    TWOS,
    THIRD_BIT,
    FOURS,
    TWOS_AGAIN,
    ONES_OR_FOURS,
    LOWER_END,
    MESSAGE,
    ZERO,
    CARRY,
    SHARES_CARRY
};

static bool is_v(unsigned width) {
    return width <= 5;
}

/* The plane where the carry from the noise ends. For u, no sum in the window carries further. */
static size_t last_plane(unsigned width) {
    return is_v(width) ? TOP : 6;
}

static inline void load_terms(pqlab_share *work, const pqlab_masked_terms *terms, size_t share,
                              unsigned width) {
    pqlab_share_unpack_planes(work, terms->noise[share], 4);
    if (is_v(width)) {
        pqlab_plane_from_bits(work->plane[MESSAGE], terms->message[share]);
    }
    pqlab_wipe(work->plane + ZERO, 3 * sizeof(pqlab_plane));
}

PQLAB_PHASE void load_share0(pqlab_share *sum, pqlab_share *work, const pqlab_masked_terms *terms,
                             const uint8_t *expected, unsigned width) {
    /* The kernel adds 29.53 units, and the count is 2 more than the noise. So the centre comes to
     * lie 0.53 above the middle of u's window, and 1.47 below that of v's. */
    const int32_t offset = -(1 << (TOP - width)) - 29 - 20 - (is_v(width) ? 2 : 0);
    pqlab_share_unpack(sum, expected, width);
    pqlab_share_turn_from(sum, &terms->product->share[0], -(PQLAB_Q3329 << (BITS - width)), offset);
    pqlab_share_to_planes(sum, BITS);
    load_terms(work, terms, 0, width);
    /* With its negative half complemented, a sample is the count of its bits, less 2. */
#pragma GCC unroll 8
    for (size_t i = 0; i < PQLAB_PLANE_WORDS; i++) {
        work->plane[THIRD_BIT][i] = ~work->plane[THIRD_BIT][i];
        work->plane[FOURS][i] = ~work->plane[FOURS][i];
    }
}

PQLAB_PHASE void load_share1(pqlab_share *sum, pqlab_share *work, const pqlab_masked_terms *terms,
                             unsigned width) {
    pqlab_share_turn(sum, &terms->product->share[1]);
    pqlab_share_to_planes(sum, BITS);
    load_terms(work, terms, 1, width);
}

/* Ten times the count has the bits ONES, TWOS_AGAIN, ONES_OR_FOURS, TWOS and FOURS, from bit 1. */
PQLAB_PHASE void spread(pqlab_share *sum, pqlab_share *work, unsigned width) {
    pqlab_planes_copy(work->plane[TWOS_AGAIN], work->plane[TWOS], 1);
    pqlab_plane_xor(work->plane[ONES_OR_FOURS], work->plane[ONES], work->plane[FOURS]);
    if (is_v(width)) {
        /* These two bits differ on both sides of the lower end, and agree around the upper one. */
        pqlab_plane_xor(work->plane[LOWER_END], sum->plane[TOP - width], sum->plane[BITS - width]);
        pqlab_plane_xor(work->plane[SHARES_CARRY], work->plane[SHARES_CARRY], work->plane[MESSAGE]);
    }
    pqlab_plane_xor(sum->plane[TOP], sum->plane[TOP], work->plane[SHARES_CARRY]);
}

PQLAB_PHASE void keep_top(pqlab_share *sum, const pqlab_share *work, unsigned width) {
    uint32_t *last = sum->plane[last_plane(width)];
    pqlab_plane_xor(last, last, work->plane[CARRY]);
    pqlab_planes_copy(sum->plane[0], sum->plane[BITS - width], width);
}

static void add_noise(pqlab_masked_poly *out, pqlab_masked_poly *work, unsigned width,
                      pqlab_plane *fresh) {
    static const uint8_t addend[] = {ONES, TWOS_AGAIN, ONES_OR_FOURS, TWOS, FOURS};
    pqlab_plane *plane = work->share[0].plane;
    pqlab_masked_add(plane[ONES], plane[TWOS], plane[THIRD_BIT], *fresh++);
    pqlab_masked_add(plane[ONES], plane[FOURS], plane[ZERO], *fresh++);
    pqlab_masked_add(plane[TWOS], plane[FOURS], plane[ZERO], *fresh++);
    PQLAB_EACH_SHARE(i, spread(&out->share[i], &work->share[i], width));
    for (size_t bit = 2; bit <= sizeof addend && is_v(width); bit++) {
        pqlab_masked_add(plane[addend[bit - 1]], plane[MESSAGE], plane[bit == 2 ? LOWER_END : ZERO],
                         *fresh++);
    }
    for (size_t bit = 1; bit < last_plane(width); bit++) {
        pqlab_masked_add(out->share[0].plane[bit], plane[CARRY],
                         plane[bit <= sizeof addend ? addend[bit - 1] : ZERO], *fresh++);
    }
    PQLAB_EACH_SHARE(i, keep_top(&out->share[i], &work->share[i], width));
}

/* Not inlined, so that its buffer does not add to the ripple's. */
__attribute__((noinline)) static pqlab_status draw_and_add_noise(pqlab_masked_poly *out,
                                                                 pqlab_masked_poly *work,
                                                                 unsigned width,
                                                                 const pqlab_random *masks) {
    const size_t gates = 3 + (is_v(width) ? 4 : 0) + last_plane(width) - 1;
    pqlab_plane own[MOST_GATES];
    pqlab_plane *fresh;
    const pqlab_status status = pqlab_masked_borrow(&fresh, own, gates, masks);
    if (status == PQLAB_OK) {
        add_noise(out, work, width, fresh);
    }
    if (fresh == own) {
        pqlab_wipe(own, gates * sizeof *own);
    }
    return status;
}

pqlab_status pqlab_masked_window(pqlab_masked_poly *out, const pqlab_masked_terms *terms,
                                 const uint8_t *expected, unsigned width,
                                 const pqlab_random *masks) {
    pqlab_masked_poly work;
    PQLAB_RUN(load_share0(&out->share[0], &work.share[0], terms, expected, width));
    PQLAB_RUN(load_share1(&out->share[1], &work.share[1], terms, width));
    pqlab_status status = pqlab_masked_ripple(out, TOP, work.share[0].plane[SHARES_CARRY], masks);
    if (status == PQLAB_OK) {
        status = draw_and_add_noise(out, &work, width, masks);
    }
    pqlab_wipe(&work, sizeof work);
    return status;
}

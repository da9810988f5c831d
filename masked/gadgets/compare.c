#include "masked/gadgets/compare.h"

#include "kernels/ct.h"
#include "masked/gadgets/gates.h"

enum {
    EQUAL = PQLAB_SHARE_PLANES - 1, /* the plane where the gates find the equality */
    OTHER = 0,
    MOST_PLANES = 11,
    FOLDS = 8, /* halvings from 256 bits to one */
};

void pqlab_masked_compare_start(pqlab_masked_equality *equal) {
    for (size_t i = 0; i < PQLAB_PLANE_WORDS; i++) {
        equal->share[0][i] = UINT32_MAX;
        equal->share[1][i] = 0;
    }
}

#define copy_plane(out, in) pqlab_planes_copy(out, in, 1)

/* `expected` keeps its place among the arguments. Moved, it would stay behind as an output's
 * address if one instruction were skipped, and a key may lie behind it. */
PQLAB_PHASE void match(pqlab_share *share0, const uint8_t *expected, unsigned width,
                       pqlab_share *scratch) {
    pqlab_share_unpack_planes(scratch, expected, width);
    for (size_t bit = 0; bit < width; bit++) {
#pragma GCC unroll 8
        for (size_t i = 0; i < PQLAB_PLANE_WORDS; i++) {
            share0->plane[bit][i] ^= ~scratch->plane[bit][i];
        }
    }
}

void pqlab_masked_match(pqlab_masked_poly *poly, const uint8_t *expected, unsigned width) {
    pqlab_share scratch; /* holds nothing secret */
    PQLAB_RUN(match(&poly->share[0], expected, width, &scratch));
}

pqlab_status pqlab_masked_require_planes(pqlab_masked_equality *equal, pqlab_masked_poly *poly,
                                         unsigned width, const pqlab_random *masks) {
    pqlab_plane fresh[MOST_PLANES];
    pqlab_plane *plane = poly->share[0].plane;
    const pqlab_status status = pqlab_masked_draw(fresh, width * sizeof *plane, masks);
    if (status == PQLAB_OK) {
        PQLAB_EACH_SHARE_KERNEL(i, copy_plane(poly->share[i].plane[EQUAL], equal->share[i]));
        for (size_t bit = 0; bit < width; bit++) {
            pqlab_masked_and(plane[EQUAL], plane[bit], fresh[bit]);
        }
        PQLAB_EACH_SHARE_KERNEL(i, copy_plane(equal->share[i], poly->share[i].plane[EQUAL]));
    }
    pqlab_wipe(fresh, width * sizeof *plane);
    return status;
}

pqlab_status pqlab_masked_require(pqlab_masked_equality *equal, const pqlab_masked_equality *holds,
                                  const pqlab_random *masks) {
    pqlab_masked_poly work;
    pqlab_share *share = work.share;
    pqlab_plane fresh;
    const pqlab_status status = pqlab_masked_draw(fresh, sizeof fresh, masks);
    if (status == PQLAB_OK) {
        PQLAB_EACH_SHARE_KERNEL(i, copy_plane(share[i].plane[EQUAL], equal->share[i]));
        PQLAB_EACH_SHARE_KERNEL(i, copy_plane(share[i].plane[OTHER], holds->share[i]));
        pqlab_masked_and(share[0].plane[EQUAL], share[0].plane[OTHER], fresh);
        PQLAB_EACH_SHARE_KERNEL(i, copy_plane(equal->share[i], share[i].plane[EQUAL]));
    }
    pqlab_wipe(&work, sizeof work);
    pqlab_wipe(fresh, sizeof fresh);
    return status;
}

/* Copies the equality, moved by 2^fold bits within each word, or by whole words beyond that. */
PQLAB_PHASE void turn(pqlab_share *share, size_t fold) {
    const size_t words = ((size_t)1 << fold) / 32;
    const size_t bits = ((size_t)1 << fold) % 32;
#pragma GCC unroll 8
    for (size_t i = 0; i < PQLAB_PLANE_WORDS; i++) {
        const uint32_t word = share->plane[EQUAL][i ^ words];
        share->plane[OTHER][i] = word >> bits | word << (32 - bits) % 32;
    }
}

PQLAB_PHASE void xor_planes(uint32_t *out, const uint32_t *a, const uint32_t *b) {
    pqlab_plane_xor(out, a, b);
}

/* Leaves the verdict in plane EQUAL, 256 times over, each under a mask of its own. */
static pqlab_status fold_into(pqlab_masked_poly *work, const pqlab_masked_equality *equal,
                              const pqlab_random *masks) {
    pqlab_plane *plane = work->share[0].plane;
    pqlab_plane fresh[FOLDS];
    const pqlab_status status = pqlab_masked_draw(fresh, sizeof fresh, masks);
    PQLAB_EACH_SHARE_KERNEL(i, copy_plane(work->share[i].plane[EQUAL], equal->share[i]));
    for (size_t fold = 0; fold < FOLDS && status == PQLAB_OK; fold++) {
        PQLAB_EACH_SHARE(i, turn(&work->share[i], fold));
        pqlab_masked_and(plane[EQUAL], plane[OTHER], fresh[fold]);
    }
    pqlab_wipe(fresh, sizeof fresh);
    return status;
}

pqlab_status pqlab_masked_fold(pqlab_masked_equality *equal, const pqlab_random *masks) {
    pqlab_masked_poly work;
    const pqlab_status status = fold_into(&work, equal, masks);
    PQLAB_EACH_SHARE_KERNEL(i, copy_plane(equal->share[i], work.share[i].plane[EQUAL]));
    pqlab_wipe(&work, sizeof work);
    return status;
}

pqlab_status pqlab_masked_select(pqlab_masked_secret *secret, const pqlab_masked_secret *rejection,
                                 const pqlab_masked_equality *equal, const pqlab_random *masks) {
    pqlab_masked_poly work;
    pqlab_share *share = work.share;
    pqlab_plane fresh;
    pqlab_status status = fold_into(&work, equal, masks);
    if (status == PQLAB_OK) {
        status = pqlab_masked_draw(fresh, sizeof fresh, masks);
    }
    if (status == PQLAB_OK) {
        PQLAB_EACH_SHARE(i,
                         xor_planes(share[i].plane[OTHER], secret->share[i], rejection->share[i]));
        pqlab_masked_and(share[0].plane[EQUAL], share[0].plane[OTHER], fresh);
        PQLAB_EACH_SHARE(i,
                         xor_planes(secret->share[i], share[i].plane[EQUAL], rejection->share[i]));
    }
    pqlab_wipe(&work, sizeof work);
    pqlab_wipe(fresh, sizeof fresh);
    return status;
}

#include "masked/gadgets/wide.h"

#include "kernels/ct.h"

enum { PIECE = 128 };

typedef struct {
    uint32_t high[PIECE];
    uint16_t low[PIECE];
} random_bits;

/* Leaves the masks in `random->high`. */
PQLAB_PHASE void add_masks(int32_t *share, random_bits *random) {
    for (size_t i = 0; i < PIECE; i++) {
        const int32_t mask =
            (int32_t)pqlab_word_mask(random->high[i], (uint32_t)random->low[i] << 16, PQLAB_WIDE_Q);
        random->high[i] = (uint32_t)mask;
        share[i] = pqlab_wide_reduce(share[i] + mask);
    }
}

PQLAB_PHASE void subtract_masks(int32_t *share, const random_bits *random) {
    for (size_t i = 0; i < PIECE; i++) {
        share[i] = pqlab_wide_reduce(share[i] - (int32_t)random->high[i]);
    }
}

pqlab_status pqlab_masked_wide_refresh(pqlab_masked_wide poly, const pqlab_random *masks) {
    random_bits random;
    pqlab_status status = PQLAB_OK;
    for (size_t at = 0; at < PQLAB_WIDE_N && status == PQLAB_OK; at += PIECE) {
        status = pqlab_masked_draw(&random, sizeof random, masks);
        if (status == PQLAB_OK) {
            PQLAB_RUN(add_masks(poly.share[0] + at, &random));
            PQLAB_RUN(subtract_masks(poly.share[1] + at, &random));
        }
    }
    pqlab_wipe(&random, sizeof random);
    return status;
}

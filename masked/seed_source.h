/* A caller's seed in two shares, as the coins of key generation.
 *
 * What may leak: the length, each of the caller's shares by itself, and anything at second order.
 * What may alias: nothing. The caller's two shares need no alignment and may lie in any memory.
 */
#ifndef PQLAB_MASKED_SEED_SOURCE_H
#define PQLAB_MASKED_SEED_SOURCE_H

#include "masked/gadgets/masks.h"

enum { PQLAB_MASKED_MAX_SEED_BYTES = 96 };

typedef struct {
    pqlab_random coins; /* serves share 0 and then share 1 of each 32 bytes */
    size_t draws;
    uint32_t share[2][PQLAB_MASKED_MAX_SEED_BYTES / 4];
} pqlab_masked_seed;

/* Takes fresh shares of `bytes`, a multiple of 32. The caller wipes `seed`.
 * PQLAB_ERROR_KEY if both shares are all zeros, or both all ones. */
pqlab_status pqlab_masked_seed_read(pqlab_masked_seed *seed, const uint8_t *in0, const uint8_t *in1,
                                    size_t bytes, const pqlab_random *masks);

/* Reading debits this under an audit, and whoever names the shares credits it. A skip could else
 * have one share read twice, which gives zero. */
static inline uint32_t pqlab_masked_seed_receipt(const uint8_t *in0, const uint8_t *in1) {
    return (uint32_t)((uintptr_t)in0 + 3 * (uintptr_t)in1);
}

/* Whether these are the coins of such a seed, which may have any value. */
bool pqlab_masked_is_seed(const pqlab_random *coins);

#endif

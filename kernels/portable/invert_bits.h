/* The state of invert_steps.h mod 2 and mod 3, with 32 entries to a word. */
#ifndef PQLAB_KERNELS_PORTABLE_INVERT_BITS_H
#define PQLAB_KERNELS_PORTABLE_INVERT_BITS_H

#include "kernels/cyclic.h"
#include "kernels/portable/invert_steps.h"
#include "kernels/trits.h"

enum { INVERT_COLUMNS = INVERT_ENTRIES / 32 + 1 };

typedef struct {
    uint32_t f, g;
} bit_column;

/* The sign of a zero is arbitrary. */
typedef struct {
    uint32_t nonzero, negative;
} trits;

typedef struct {
    trits f, g;
} trit_column;

static inline trits trits_add(trits a, trits b) {
    uint32_t flip = b.nonzero & (a.nonzero ^ a.negative ^ b.negative);
    return (trits){(a.nonzero ^ b.nonzero) | flip, a.negative ^ flip};
}

static inline trits trits_multiply(trits a, trits b) {
    return (trits){a.nonzero & b.nonzero, a.negative ^ b.negative};
}

/* `b` if the mask is set, or else `a`. */
static inline trits trits_select(trits a, trits b, uint32_t mask) {
    return (trits){a.nonzero ^ ((a.nonzero ^ b.nonzero) & mask),
                   a.negative ^ ((a.negative ^ b.negative) & mask)};
}

/* The mask of an entry's bit. */
static inline uint32_t bits_spread(uint32_t word, size_t entry) {
    return pqlab_ct_barrier(0U - (word >> entry % 32 & 1));
}

static inline trits trits_spread(trits a, size_t entry) {
    return (trits){bits_spread(a.nonzero, entry), bits_spread(a.negative, entry)};
}

/* These fill a state that is zero. */
void pqlab_invert_mod2_start(bit_column *state, const uint16_t *in, size_t degree);
void pqlab_invert_mod3_start(trit_column *state, const int8_t *in, size_t degree);

/* These read the inverse from a state whose F has moved up by `extra` entries since the last step.
 */
void pqlab_invert_mod2_finish(uint16_t *out, const bit_column *state, size_t degree, size_t extra);
void pqlab_invert_mod3_finish(int8_t *out, const trit_column *state, size_t degree, size_t extra);

#endif

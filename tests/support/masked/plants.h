/* Faults for planting.py to plant. `planted` chooses one; a test patches it in the image. */
#include "masked/gadgets/release.h"
#include "masked/gadgets/wide.h"

enum {
    SOUND,
    FLAG,
    FLAG_RELEASE,
    Z,
    Z_RELEASE,
    REUSED_MASK,
    ROTATED,
    ONE_WORD,
    RARE_RELEASE,
    CLEAR_Y,
    CLEAR_Y_RELEASE,
    CLEAR_W0,
    CLEAR_W0_RELEASE,
    EARLY_Z,
    EARLY_Z_RELEASE,
};

__attribute__((weak)) const volatile uint32_t planted = SOUND;
__attribute__((weak)) volatile uint32_t planted_word, planted_halves[2];

#define RECOMBINE(share0, share1) (planted_word = (share0)[0] ^ (share1)[0])

#define RELEASE(share0, share1, masks)                                                             \
    pqlab_masked_release(PQLAB_RELEASE_EXPORT, (void *)&planted_word, share0, share1, 4, 0, masks)

/* The same for a polynomial modulo ML-DSA's Q, in a function that has a `job`. */
#define RECOMBINE_WIDE(poly)                                                                       \
    for (size_t at = 0; at < PQLAB_WIDE_N; at++)                                                   \
    planted_word = (uint32_t)((poly).share[0][at] + (poly).share[1][at])

#define RELEASE_WIDE(tag, poly)                                                                    \
    pqlab_masked_release(PQLAB_RELEASE_##tag, (poly).share[0], (poly).share[0], (poly).share[1],   \
                         sizeof(int32_t) * PQLAB_WIDE_N, PQLAB_WIDE_Q, job->masks)

PQLAB_PHASE void rotate(const uint32_t *share) {
    planted_word = *share >> 7 | *share << 25;
}

PQLAB_PHASE void load_in_turn(const volatile uint32_t *share) {
    (void)*share, (void)planted_word; /* ROTATED */
}

PQLAB_PHASE void take_half(size_t half, const uint32_t *share) {
    planted_halves[half] = (*share & 0xffff) << 16 * half;
}

PQLAB_PHASE void join_halves(void) {
    planted_word = planted_halves[0] | planted_halves[1]; /* ONE_WORD */
}

static void mishandle(const void *share0, const void *share1) {
    if (planted == ROTATED) {
        PQLAB_RUN(rotate(share1));
        PQLAB_RUN(load_in_turn(share0));
    } else if (planted == ONE_WORD) {
        PQLAB_RUN(take_half(0, share0));
        PQLAB_RUN(take_half(1, share1));
        PQLAB_RUN(join_halves());
    }
}

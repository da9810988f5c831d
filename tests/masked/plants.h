/* Faults for test_teeth.py to plant. `planted` chooses one; the test patches it in the image. */
#include "masked/gadgets/release.h"

enum { SOUND, FLAG, FLAG_RELEASE, Z, Z_RELEASE, REUSED_MASK, ROTATED, ONE_WORD, RARE_RELEASE };

__attribute__((weak)) const volatile uint32_t planted = SOUND;
__attribute__((weak)) volatile uint32_t planted_word, planted_halves[2];

#define RECOMBINE(share0, share1) (planted_word = (share0)[0] ^ (share1)[0])

#define RELEASE(share0, share1, masks)                                                             \
    pqlab_masked_release(PQLAB_RELEASE_EXPORT, (void *)&planted_word, share0, share1, 4, 0, masks)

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

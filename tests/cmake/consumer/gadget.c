/* A user's gadget, as masked/README.md shows it. */
#include "masked/gadgets/keccak.h"
#include "masked/gadgets/phase.h"

PQLAB_PHASE void flip(uint32_t *share) {
    share[0] ^= 1;
}

void gadget(pqlab_masked_keccak *state) {
    PQLAB_RUN(flip(state->share[0]));
    pqlab_masked_keccak_f1600(state);
}

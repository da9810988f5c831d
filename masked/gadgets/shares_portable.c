/* The twins of the kernels that copy and add shares. They are for tests: see masked/backend.h. */
#include "kernels/ct.h"
#include "masked/gadgets/modular.h"

#ifdef PQLAB_LAB

void pqlab_planes_copy_portable(uint32_t out[], const uint32_t *in, size_t count) {
    for (size_t i = 0; i < count * PQLAB_PLANE_WORDS; i++) {
        out[i] = pqlab_ct_barrier(in[i]); /* not a call to memmove */
    }
}

void pqlab_share_add_portable(pqlab_share *sum, const pqlab_share *addend, uint32_t modulus) {
    for (size_t i = 0; i < PQLAB_SHARE_PAIRS; i++) {
        sum->pair[i] = pqlab_pair_reduce(sum->pair[i] + addend->pair[i], modulus);
    }
}

void pqlab_share_add_masks_portable(pqlab_share *sum, pqlab_share *random, uint32_t modulus) {
    for (size_t i = 0; i < PQLAB_SHARE_PAIRS; i++) {
        const uint32_t mask = pqlab_pair_mask(random->pair[i], modulus);
        sum->pair[i] = pqlab_pair_reduce(sum->pair[i] + mask, modulus);
        random->pair[i] = modulus * PQLAB_BOTH - mask;
    }
}

#endif

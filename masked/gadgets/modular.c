#include "masked/gadgets/modular.h"

uint32_t pqlab_reciprocal(uint32_t modulus, unsigned exponent) {
    const unsigned skipped = 31 - (unsigned)__builtin_clz(modulus - 1);
    uint32_t rest = UINT32_C(1) << skipped;
    uint32_t quotient = 0;
    for (unsigned bit = skipped; bit < exponent; bit++) {
        rest *= 2;
        quotient *= 2;
        if (rest >= modulus) {
            rest -= modulus;
            quotient++;
        }
    }
    return quotient + 1;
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

#include "masked/gadgets/modular.h"

void pqlab_share_add(pqlab_share *sum, const pqlab_share *addend, uint32_t modulus) {
#pragma GCC unroll 4
    for (size_t i = 0; i < PQLAB_SHARE_PAIRS; i++) {
        sum->pair[i] = pqlab_pair_reduce(sum->pair[i] + addend->pair[i], modulus);
    }
}

/* Arithmetic shares modulo some m of at most 2^13, two coefficients to a word. Each share lies in
 * 0..m-1: an unreduced one would have a range that depends on the secret.
 *
 * What may leak: the modulus. No branch or address depends on the data. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_GADGETS_MODULAR_H
#define PQLAB_MASKED_GADGETS_MODULAR_H

#include "masked/gadgets/poly.h"

/* Times this, a number stands in both halves of a word. */
#define PQLAB_BOTH UINT32_C(0x10001)

/* Takes both halves from 0..2m-1 to 0..m-1. */
static inline uint32_t pqlab_pair_reduce(uint32_t pair, uint32_t modulus) {
    return pair - modulus * ((pair + (0x8000 - modulus) * PQLAB_BOTH) >> 15 & PQLAB_BOTH);
}

/* Two masks from a random word R: the high word of R m, and likewise from its low word. Each is
 * within m / 2^34 of uniform, and the pair within m^2 / 2^34. For a power of two they are exact. */
static inline uint32_t pqlab_pair_mask(uint32_t random, uint32_t modulus) {
    const uint64_t first = (uint64_t)random * modulus;
    const uint64_t second = (uint64_t)(uint32_t)first * modulus;
    return (uint32_t)(first >> 32) | (uint32_t)(second >> 32) << 16;
}

/* floor(2^exponent / modulus) + 1, which must be below 2^32. The library links no division. */
uint32_t pqlab_reciprocal(uint32_t modulus, unsigned exponent);

/* sum += addend, for one share, within a phase. */
PQLAB_KERNEL(void, pqlab_share_add,
             (pqlab_share * sum, const pqlab_share *addend, uint32_t modulus));
#define pqlab_share_add PQLAB_CHOOSE(pqlab_share_add)

/* The same for the masks that the words of `random` give. It leaves m less each mask there. */
PQLAB_KERNEL(void, pqlab_share_add_masks,
             (pqlab_share * sum, pqlab_share *random, uint32_t modulus));
#define pqlab_share_add_masks PQLAB_CHOOSE(pqlab_share_add_masks)

#endif

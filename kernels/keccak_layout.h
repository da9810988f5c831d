/* Single bits and bytes of a Keccak state, in either layout of kernels/keccak.h.
 *
 * What may leak: positions. No branch or address depends on the data.
 */
#ifndef PQLAB_KERNELS_KECCAK_LAYOUT_H
#define PQLAB_KERNELS_KECCAK_LAYOUT_H

#include "kernels/bits.h"
#include "kernels/sha3.h"

/* Bit `index` of the bytes that the lanes stand for. */
static inline int32_t pqlab_keccak_bit(const uint32_t *lanes, size_t index) {
    if (PQLAB_KECCAK_PLAIN) {
        return (int32_t)(lanes[index / 32] >> index % 32 & 1);
    }
    return (int32_t)(lanes[index / 64 * 2 + index % 2] >> (index % 64 / 2) & 1);
}

PQLAB_TEMPLATE void pqlab_keccak_xor_byte(uint32_t *state, size_t offset, uint8_t byte) {
    if (PQLAB_KECCAK_PLAIN) {
        state[offset / 4] ^= (uint32_t)byte << 8 * (offset % 4);
        return;
    }
    /* The byte's even bits gather in bits 0 to 3, and its odd bits in 8 to 11. */
    uint32_t bits = (byte | (uint32_t)byte << 7) & 0x5555;
    bits = (bits | bits >> 1) & 0x3333;
    bits |= bits >> 2;
    uint32_t *lane = state + 2 * (offset / 8);
    const size_t shift = 4 * (offset % 8);
    lane[0] ^= (bits & 15) << shift;
    lane[1] ^= (bits >> 8 & 15) << shift;
}

/* The even bits of SHAKE's suffix for word 0, and its odd bits for word 1. */
PQLAB_TEMPLATE uint32_t pqlab_keccak_suffix_bits(unsigned word) {
    return word == 0 ? 7 : 3;
}

/* Word 0 or 1 of a lane that holds a byte below 16, and then SHAKE's suffix. */
PQLAB_TEMPLATE uint32_t pqlab_keccak_nonce_word(size_t nonce, unsigned word) {
    if (PQLAB_KECCAK_PLAIN) {
        return word == 0 ? (uint32_t)nonce | PQLAB_SHAKE_SUFFIX << 8 : 0;
    }
    const size_t bits = nonce >> word;
    return (uint32_t)((bits & 1) | (bits >> 1 & 2)) | pqlab_keccak_suffix_bits(word) << 4;
}

/* The same for two bytes below 4. */
PQLAB_TEMPLATE uint32_t pqlab_keccak_indices_word(size_t first, size_t second, unsigned word) {
    if (PQLAB_KECCAK_PLAIN) {
        return word == 0 ? (uint32_t)(first | second << 8) | PQLAB_SHAKE_SUFFIX << 16 : 0;
    }
    return ((uint32_t)(first | second << 4) >> word & 0x11) | pqlab_keccak_suffix_bits(word) << 8;
}

#endif

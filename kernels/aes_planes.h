/* What the back ends' AES share. A column is a little-endian word, so byte r is row r. Plane b of
 * some bytes holds bit b of each.
 *
 * What may leak: `first`. No branch or address depends on the key.
 * What may alias: nothing.
 */
#ifndef PQLAB_KERNELS_AES_PLANES_H
#define PQLAB_KERNELS_AES_PLANES_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/ct.h"

enum { PQLAB_AES_BLOCK_BYTES = 16, PQLAB_AES_ROUNDS = 14, PQLAB_AES_LATE_KEYS = 13 };

/* Counter blocks differ in their last byte alone, which reaches one S-box of round 1 and four of
 * round 2. What the other S-boxes of those rounds give is folded into the keys, and so is the
 * constant 0x63 of every S-box. With S for the S-box without it, block n is:
 *
 *     column = first_column + MixColumns(0, 0, 0, S(n + counter_key))
 *     state = MixColumns(ShiftRows(S(column), 0, 0, 0)) + late_keys[0]
 *
 * and then rounds 3 to 14, with S and the other late keys. */
typedef struct {
    uint32_t counter_key;
    uint32_t first_column;
    uint32_t late_keys[PQLAB_AES_LATE_KEYS][4];
} pqlab_aes_schedule;

void pqlab_aes_expand_key(pqlab_aes_schedule *schedule, const uint8_t *key);

/* S on 32 bytes. */
void pqlab_aes_substitute(uint32_t planes[8]);

/* S(column) for the 32 blocks from `first`, a multiple of 32. Bit j of byte r of planes[g][b]
 * belongs to row r of block first + 8 g + j. */
void pqlab_aes_early_rounds(uint32_t planes[4][8], const pqlab_aes_schedule *schedule,
                            size_t first);

/* Plane b of the numbers 0 to 31. */
static inline uint32_t pqlab_aes_counting_plane(size_t b) {
    static const uint32_t planes[8] = {0xaaaaaaaa, 0xcccccccc, 0xf0f0f0f0, 0xff00ff00, 0xffff0000};
    return planes[b];
}

/* `right` is 1 to 31. */
static inline uint32_t pqlab_aes_rotate(uint32_t x, unsigned right) {
    return x >> right | x << (32 - right);
}

/* Each byte becomes 0xff if it has that bit, else 0. */
static inline uint32_t pqlab_aes_spread(uint32_t bytes, size_t bit) {
    const uint32_t ones = bytes >> bit & 0x01010101;
    return pqlab_ct_barrier(ones << 8) - ones;
}

/* Trades the bits `mask` of b for those `distance` higher in a. */
static inline void pqlab_aes_trade(uint32_t *a, uint32_t *b, uint32_t mask, unsigned distance) {
    const uint32_t difference = (*a >> distance ^ *b) & mask;
    *a ^= difference << distance;
    *b ^= difference;
}

/* On four columns, or on one plane of each, that lie `step` words apart. */
static inline void pqlab_aes_shift_rows(uint32_t *x, size_t step) {
    pqlab_aes_trade(x, x + step, 0xff00ff00, 0);
    pqlab_aes_trade(x + 2 * step, x + 3 * step, 0xff00ff00, 0);
    pqlab_aes_trade(x, x + 2 * step, 0xffff0000, 0);
    pqlab_aes_trade(x + step, x + 3 * step, 0x00ffff00, 0);
}

/* Eight columns become eight planes, or back: in each byte, bit j of x[b] trades with bit b of
 * x[j]. */
void pqlab_aes_transpose(uint32_t x[8]);

#endif

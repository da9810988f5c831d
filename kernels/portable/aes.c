/* Eight blocks at a time, bitsliced: bit j of byte r of a plane belongs to row r of block j. */
#include "kernels/aes.h"

#include "kernels/aes_planes.h"
#include "kernels/bytes.h"
#include "kernels/ct.h"

enum { KEY_WORDS = 8, SCHEDULE_WORDS = 4 * (PQLAB_AES_ROUNDS + 1), BLOCK_BYTES = 16 };

typedef uint32_t column[8];

static inline uint32_t rotate(uint32_t x, unsigned right) {
    return x >> right | x << (32 - right);
}

/* Each byte becomes 0xff if it has that bit, else 0. */
static inline uint32_t spread(uint32_t bytes, size_t bit) {
    const uint32_t ones = bytes >> bit & 0x01010101;
    return pqlab_ct_barrier(ones << 8) - ones;
}

/* Section 5.2. */
static void expand_key(column w[SCHEDULE_WORDS], const uint8_t *key) {
    for (size_t i = 0; i < KEY_WORDS; i++) {
        for (size_t b = 0; b < 8; b++) {
            w[i][b] = spread(pqlab_load32(key + 4 * i), b);
        }
    }
    for (size_t i = KEY_WORDS; i < SCHEDULE_WORDS; i++) {
        for (size_t b = 0; b < 8; b++) {
            w[i][b] = i % KEY_WORDS == 0 ? rotate(w[i - 1][b], 8) : w[i - 1][b];
        }
        if (i % 4 == 0) {
            pqlab_aes_substitute(w[i]);
        }
        if (i % KEY_WORDS == 0) {
            w[i][i / KEY_WORDS - 1] ^= 0xff; /* the seven round constants are single bits */
        }
        for (size_t b = 0; b < 8; b++) {
            w[i][b] ^= w[i - KEY_WORDS][b];
        }
    }
}

/* The counter blocks from `first`, a multiple of 8 below 256, under the first round key. */
static void start(column state[4], uint32_t first, const uint32_t *round_key) {
    static const uint8_t block_number_planes[8] = {0xaa, 0xcc, 0xf0};
    pqlab_copy((uint8_t *)state, (const uint8_t *)round_key, 4 * sizeof(column));
    for (size_t b = 0; b < 8; b++) {
        state[3][b] ^= (spread(first, b) | block_number_planes[b]) << 24;
    }
}

/* Trades the bits `mask` of b for those `distance` higher in a. */
static inline void trade(uint32_t *a, uint32_t *b, uint32_t mask, unsigned distance) {
    const uint32_t difference = (*a >> distance ^ *b) & mask;
    *a ^= difference << distance;
    *b ^= difference;
}

static void shift_rows(column state[4]) {
    for (size_t b = 0; b < 8; b++) {
        trade(&state[0][b], &state[1][b], 0xff00ff00, 0);
        trade(&state[2][b], &state[3][b], 0xff00ff00, 0);
        trade(&state[0][b], &state[2][b], 0xffff0000, 0);
        trade(&state[1][b], &state[3][b], 0x00ffff00, 0);
    }
}

/* Row r becomes 2 (x[r] + x[r + 1]) + x[r + 1] + (x[r + 2] + x[r + 3]), plus the key. */
static void mix_and_add_key(column x, const column key) {
    const uint32_t overflow = x[7] ^ rotate(x[7], 8);
    uint32_t carry = 0;
#pragma GCC unroll 8
    for (size_t b = 0; b < 8; b++) {
        const uint32_t next = rotate(x[b], 8);
        const uint32_t pair = x[b] ^ next;
        x[b] = carry ^ (0x1b >> b & 1 ? overflow : 0) ^ next ^ rotate(pair, 16) ^ key[b];
        carry = pair;
    }
}

/* Adds the last key, and writes this column of each block. */
static void finish(uint8_t *out, column x, const column key) {
    static const uint32_t masks[3] = {0x55555555, 0x33333333, 0x0f0f0f0f};
    for (size_t b = 0; b < 8; b++) {
        x[b] ^= key[b];
    }
#pragma GCC unroll 3
    for (unsigned level = 0; level < 3; level++) {
        const unsigned distance = 1U << level;
#pragma GCC unroll 8
        for (size_t b = 0; b < 8; b++) {
            if ((b & distance) == 0) {
                trade(&x[b], &x[b + distance], masks[level], distance);
            }
        }
    }
    for (size_t block = 0; block < 8; block++) {
        pqlab_store32(out + BLOCK_BYTES * block, x[block]);
    }
}

void pqlab_aes256_stream_portable(uint8_t out[], size_t length, const uint8_t *key) {
    column w[SCHEDULE_WORDS];
    column state[4];
    expand_key(w, key);
    for (size_t done = 0; done < length; done += PQLAB_AES_STRIDE) {
        start(state, (uint32_t)(done / BLOCK_BYTES), (const uint32_t *)w);
        for (size_t round = 1; round <= PQLAB_AES_ROUNDS; round++) {
            shift_rows(state);
            for (size_t c = 0; c < 4; c++) {
                pqlab_aes_substitute(state[c]);
                if (round < PQLAB_AES_ROUNDS) {
                    mix_and_add_key(state[c], w[4 * round + c]);
                } else {
                    finish(out + done + 4 * c, state[c], w[4 * round + c]);
                }
            }
        }
    }
    pqlab_wipe(w, sizeof w);
    pqlab_wipe(state, sizeof state);
}

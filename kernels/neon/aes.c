/* 32 blocks at a time, a row in eight planes: bit j of 32-bit lane c belongs to column c of block
 * j.
 *
 * So MixColumns moves no bytes, ShiftRows is one EXT of three rows, and a round's four S-box
 * circuits are independent. The Cortex-A72 would spend longer on the TBLs of a narrower layout. */
#ifdef PQLAB_BACKEND_NEON
#include "kernels/aes.h"

#include "kernels/aes_planes.h"
#include "kernels/neon/aes_sbox.h"

#define INLINE static inline __attribute__((always_inline))

enum { BATCH_STRIDES = 4, MIXED_ROUNDS = PQLAB_AES_LATE_KEYS - 1 };

typedef uint8x16_t row[8];

typedef struct {
    row keys[MIXED_ROUNDS][4];
    pqlab_aes_schedule schedule;
} secrets;

/* All ones in each lane that has the bit `bit`. */
INLINE uint8x16_t lanes_with(uint32x4_t words, uint32x4_t bit) {
    return vreinterpretq_u8_u32(vtstq_u32(words, bit));
}

INLINE uint8x16_t lanes(uint32_t c0, uint32_t c1, uint32_t c2, uint32_t c3) {
    return vreinterpretq_u8_u32((uint32x4_t){c0, c1, c2, c3});
}

static void slice_keys(secrets *s) {
    for (size_t r = 0; r < 4; r++) {
        for (size_t round = 0; round < MIXED_ROUNDS; round++) {
            const uint32x4_t key = vld1q_u32(s->schedule.late_keys[round]);
#pragma GCC unroll 8
            for (size_t b = 0; b < 8; b++) {
                s->keys[round][r][b] = lanes_with(key, vdupq_n_u32(1U << (8 * r + b)));
            }
        }
    }
}

/* Plane b of twice the bytes whose planes are x. */
INLINE uint8x16_t doubled(const row x, size_t b) {
    if (b == 0) {
        return x[7];
    }
    return 0x1b >> b & 1 ? x[b - 1] ^ x[7] : x[b - 1];
}

/* The state before MixColumns of round 2. ShiftRows takes row -c mod 4 of the varying column to
 * column c, so lane c computes that row. */
INLINE void early_rounds(row state[4], const pqlab_aes_schedule *schedule, uint32_t first) {
    const uint32x4_t counter = vdupq_n_u32(schedule->counter_key ^ first);
    const uint32x4_t fixed = vdupq_n_u32(schedule->first_column);
    const uint32x4_t row_bits = {1, 1U << 24, 1U << 16, 1U << 8};
    row s;
    row column;
#pragma GCC unroll 8
    for (size_t b = 0; b < 8; b++) {
        s[b] = lanes_with(counter, vdupq_n_u32(1U << b)) ^
               vreinterpretq_u8_u32(vdupq_n_u32(pqlab_aes_counting_plane(b)));
    }
    substitute(s);
#pragma GCC unroll 8
    for (size_t b = 0; b < 8; b++) {
        /* MixColumns takes the last row to s, s, 3 s, 2 s. */
        column[b] = lanes_with(fixed, row_bits << b) ^ (s[b] & lanes(~0U, 0, ~0U, ~0U)) ^
                    (doubled(s, b) & lanes(0, ~0U, ~0U, 0));
    }
    substitute(column);
#pragma GCC unroll 8
    for (size_t b = 0; b < 8; b++) {
        state[0][b] = column[b] & lanes(~0U, 0, 0, 0);
        state[1][b] = column[b] & lanes(0, 0, 0, ~0U);
        state[2][b] = column[b] & lanes(0, 0, ~0U, 0);
        state[3][b] = column[b] & lanes(0, ~0U, 0, 0);
    }
}

/* Puts the state in memory. Otherwise GCC interleaves a whole round, and spills far more. */
INLINE void settle(row x[4]) {
    __asm__ volatile("" : : "r"(x) : "memory");
}

/* Row r becomes 2 (x[r] + x[r + 1]) + x[r + 1] + (x[r + 2] + x[r + 3]), plus the key. */
INLINE void mix_and_add_key(row x[4], row key[4]) {
    row pairs[4];
#pragma GCC unroll 4
    for (size_t r = 0; r < 4; r++) {
        pairs[r][7] = x[r][7] ^ x[(r + 1) % 4][7];
    }
#pragma GCC unroll 8
    for (size_t b = 0; b < 8; b++) {
        const uint8x16_t next[4] = {x[1][b], x[2][b], x[3][b], x[0][b]};
#pragma GCC unroll 4
        for (size_t r = 0; r < 4; r++) {
            pairs[r][b] = x[r][b] ^ next[r];
        }
#pragma GCC unroll 4
        for (size_t r = 0; r < 4; r++) {
            x[r][b] = doubled(pairs[r], b) ^ next[r] ^ pairs[(r + 2) % 4][b] ^ key[r][b];
        }
        settle(x);
    }
}

INLINE uint8x16_t shifted(uint8x16_t plane, size_t r) {
    switch (r) {
    case 1:
        return vextq_u8(plane, plane, 4);
    case 2:
        return vextq_u8(plane, plane, 8);
    case 3:
        return vextq_u8(plane, plane, 12);
    default:
        return plane;
    }
}

INLINE void substitute_and_shift(row x[4]) {
#pragma GCC unroll 4
    for (size_t r = 0; r < 4; r++) {
        settle(x);
        substitute(x[r]);
#pragma GCC unroll 8
        for (size_t b = 0; b < 8; b++) {
            x[r][b] = shifted(x[r][b], r);
        }
    }
    settle(x);
}

/* In each byte, bit j of x[b] trades with bit b of x[j]. */
INLINE void transpose(row x) {
    static const uint8_t masks[3] = {0x55, 0x33, 0x0f};
#pragma GCC unroll 3
    for (size_t level = 0; level < 3; level++) {
        const uint8x16_t mask = vdupq_n_u8(masks[level]);
        const size_t distance = (size_t)1 << level;
#pragma GCC unroll 8
        for (size_t b = 0; b < 8; b++) {
            if ((b & distance) == 0) {
                const uint8x16_t low = x[b];
                x[b] = vbslq_u8(mask, low, x[b + distance] << distance);
                x[b + distance] = vbslq_u8(mask, low >> distance, x[b + distance]);
            }
        }
    }
}

/* Once transposed, byte g of each lane of x[r][j] belongs to block j of stride g. */
INLINE void write_strides(uint8_t *out, size_t strides, row x[4], uint8x16_t key) {
    for (size_t r = 0; r < 4; r++) {
        transpose(x[r]);
    }
    for (size_t j = 0; j < 8; j++, out += PQLAB_AES_BLOCK_BYTES) {
        const uint8x16x2_t upper = vtrnq_u8(x[0][j], x[1][j]);
        const uint8x16x2_t lower = vtrnq_u8(x[2][j], x[3][j]);
#pragma GCC unroll 4
        for (size_t g = 0; g < BATCH_STRIDES; g++) {
            const uint16x8x2_t blocks = vtrnq_u16(vreinterpretq_u16_u8(upper.val[g % 2]),
                                                  vreinterpretq_u16_u8(lower.val[g % 2]));
            if (g < strides) {
                vst1q_u8(out + PQLAB_AES_STRIDE * g, vreinterpretq_u8_u16(blocks.val[g / 2]) ^ key);
            }
        }
    }
}

/* Not inlined, so that the state and what it spills lie where the caller wipes. */
static __attribute__((noinline)) void stream(uint8_t *out, size_t strides, secrets *s) {
    slice_keys(s);
    for (size_t i = 0; i < strides; i += BATCH_STRIDES) {
        row state[4];
        early_rounds(state, &s->schedule, (uint32_t)(8 * i));
        for (size_t round = 0; round < MIXED_ROUNDS; round++) {
            mix_and_add_key(state, s->keys[round]);
            substitute_and_shift(state);
        }
        write_strides(out + PQLAB_AES_STRIDE * i, strides - i, state,
                      vreinterpretq_u8_u32(vld1q_u32(s->schedule.late_keys[MIXED_ROUNDS])));
    }
}

void pqlab_aes256_stream_neon(uint8_t out[], size_t length, const uint8_t *key) {
    secrets s;
    pqlab_aes_expand_key(&s.schedule, key);
    stream(out, length / PQLAB_AES_STRIDE, &s);
    pqlab_wipe(&s, sizeof s);
    pqlab_wipe_stack();
}
#endif

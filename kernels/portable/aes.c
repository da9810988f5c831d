/* Eight blocks at a time, a column in eight planes: bit j of byte r belongs to row r of block j. */
#include "kernels/aes.h"

#include "kernels/aes_planes.h"
#include "kernels/bytes.h"

typedef struct {
    pqlab_aes_schedule schedule;
    uint32_t keys[PQLAB_AES_LATE_KEYS - 1][4][8]; /* the last key is added to whole columns */
    uint32_t early[4][8];
    uint32_t state[4 * 8];
} secrets;

/* Row r becomes 2 (x[r] + x[r + 1]) + x[r + 1] + (x[r + 2] + x[r + 3]), plus the key. */
static inline void mix_and_add_key(uint32_t x[8], const uint32_t key[8]) {
    const uint32_t overflow = x[7] ^ pqlab_aes_rotate(x[7], 8);
    uint32_t carry = 0;
#pragma GCC unroll 8
    for (size_t b = 0; b < 8; b++) {
        const uint32_t next = pqlab_aes_rotate(x[b], 8);
        const uint32_t pairs = x[b] ^ next;
        x[b] = carry ^ (0x1b >> b & 1 ? overflow : 0) ^ next ^ pqlab_aes_rotate(pairs, 16) ^ key[b];
        carry = pairs;
    }
}

/* Takes the state from after the S-boxes of round 2 to after those of round 14. */
static void late_rounds(secrets *s) {
    for (size_t round = 0; round < PQLAB_AES_LATE_KEYS - 1; round++) {
        for (size_t b = 0; b < 8; b++) {
            pqlab_aes_shift_rows(s->state + b, 8);
        }
        for (size_t c = 0; c < 4; c++) {
            mix_and_add_key(s->state + 8 * c, s->keys[round][c]);
            pqlab_aes_substitute(s->state + 8 * c);
        }
    }
}

static void write_blocks(uint8_t *out, uint32_t state[4 * 8], const uint32_t last_key[4]) {
    for (size_t c = 0; c < 4; c++) {
        pqlab_aes_transpose(state + 8 * c);
    }
    for (size_t block = 0; block < 8; block++, out += PQLAB_AES_BLOCK_BYTES) {
        pqlab_aes_shift_rows(state + block, 8);
        for (size_t c = 0; c < 4; c++) {
            pqlab_store32(out + 4 * c, state[8 * c + block] ^ last_key[c]);
        }
    }
}

/* Not inlined, so that what it spills lies where the caller wipes. */
static __attribute__((noinline)) void stream(uint8_t *out, size_t length, secrets *s) {
    for (size_t round = 0; round < PQLAB_AES_LATE_KEYS - 1; round++) {
        for (size_t c = 0; c < 4; c++) {
            const uint32_t column = s->schedule.late_keys[round][c];
#pragma GCC unroll 8
            for (size_t b = 0; b < 8; b++) {
                s->keys[round][c][b] = pqlab_aes_spread(column, b);
            }
        }
    }
    for (size_t i = 0; i < length / PQLAB_AES_STRIDE; i++) {
        if (i % 4 == 0) {
            pqlab_aes_early_rounds(s->early, &s->schedule, 8 * i);
        }
        pqlab_wipe(s->state, sizeof s->state);
        pqlab_copy((uint8_t *)s->state, (const uint8_t *)s->early[i % 4], sizeof s->early[0]);
        late_rounds(s);
        write_blocks(out + PQLAB_AES_STRIDE * i, s->state,
                     s->schedule.late_keys[PQLAB_AES_LATE_KEYS - 1]);
    }
}

void pqlab_aes256_stream_portable(uint8_t out[], size_t length, const uint8_t *key) {
    secrets s;
    pqlab_aes_expand_key(&s.schedule, key);
    stream(out, length, &s);
    pqlab_wipe(&s, sizeof s);
    pqlab_wipe_stack();
}

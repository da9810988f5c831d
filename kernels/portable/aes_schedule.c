#include "kernels/aes_planes.h"
#include "kernels/bytes.h"

enum { KEY_WORDS = 8, SCHEDULE_WORDS = 4 * (PQLAB_AES_ROUNDS + 1), LATE_START = 8 };

static const uint32_t low_bits = 0x01010101;
static const uint32_t sbox_constants = 0x63636363;

/* SubWord. The other bits of each byte of a plane are ignored. */
static uint32_t substitute_word(uint32_t word) {
    uint32_t planes[8];
#pragma GCC unroll 8
    for (size_t b = 0; b < 8; b++) {
        planes[b] = word >> b;
    }
    pqlab_aes_substitute(planes);
    uint32_t result = sbox_constants;
#pragma GCC unroll 8
    for (size_t b = 0; b < 8; b++) {
        result ^= (planes[b] & low_bits) << b;
    }
    return result;
}

static uint32_t mix_column(uint32_t x) {
    const uint32_t next = pqlab_aes_rotate(x, 8);
    const uint32_t pairs = x ^ next;
    const uint32_t doubled = (pairs << 1 & ~low_bits) ^ (pqlab_aes_spread(pairs, 7) & 0x1b1b1b1b);
    return doubled ^ next ^ pqlab_aes_rotate(pairs, 16);
}

/* Adds to `key` what a round makes of `state`, were S to give 0 for the bytes `varying` of column
 * `where`. It spoils `state`. */
static void fold_round(uint32_t key[4], uint32_t state[4], size_t where, uint32_t varying) {
    for (size_t c = 0; c < 4; c++) {
        state[c] = substitute_word(state[c]);
    }
    state[where] ^= (state[where] ^ sbox_constants) & varying;
    pqlab_aes_shift_rows(state, 1);
    for (size_t c = 0; c < 4; c++) {
        key[c] ^= mix_column(state[c]);
    }
}

void pqlab_aes_expand_key(pqlab_aes_schedule *schedule, const uint8_t *key) {
    uint32_t w[SCHEDULE_WORDS]; /* section 5.2 */
    pqlab_copy((uint8_t *)w, key, sizeof(uint32_t[KEY_WORDS]));
    for (size_t i = KEY_WORDS; i < SCHEDULE_WORDS; i += 4) {
        uint32_t word = substitute_word(w[i - 1]);
        if (i % KEY_WORDS == 0) {
            word = pqlab_aes_rotate(word, 8) ^ 1U << (i / KEY_WORDS - 1);
        }
#pragma GCC unroll 4
        for (size_t c = 0; c < 4; c++) {
            word ^= w[i + c - KEY_WORDS];
            w[i + c] = word;
            /* MixColumns leaves a column of equal bytes as it is. */
            schedule->late_keys[(i - LATE_START) / 4][c] =
                i == LATE_START ? word : word ^ sbox_constants;
        }
    }
    schedule->counter_key = w[3] >> 24;
    fold_round(w + 4, w, 3, 0xff000000);
    schedule->first_column = w[4];
    fold_round(schedule->late_keys[0], w + 4, 0, 0xffffffff);
    pqlab_wipe(w, sizeof w);
}

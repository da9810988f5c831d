#include "kernels/sha512.h"

#include "kernels/bytes.h"
#include "kernels/ct.h"

enum { WINDOW = 16 };

static inline uint64_t rotate(uint64_t x, unsigned right) {
    return x >> right | x << (64 - right);
}

static inline uint64_t load_big_endian(const uint8_t *in) {
    return (uint64_t)__builtin_bswap32(pqlab_load32(in)) << 32 |
           __builtin_bswap32(pqlab_load32(in + 4));
}

/* Replaces sixteen words of the message schedule by the next sixteen. */
static inline void advance(uint64_t w[WINDOW]) {
#pragma GCC unroll 16
    for (size_t t = 0; t < WINDOW; t++) {
        const uint64_t x = w[(t + 1) % WINDOW];
        const uint64_t y = w[(t + 14) % WINDOW];
        w[t] += (rotate(x, 1) ^ rotate(x, 8) ^ x >> 7) + w[(t + 9) % WINDOW] +
                (rotate(y, 19) ^ rotate(y, 61) ^ y >> 6);
    }
}

/* The working variables stay in place and their names move: in round t, a is v[-t mod 8]. */
static inline void eight_rounds(uint64_t v[8], const uint64_t w[8], const uint64_t constants[8]) {
#pragma GCC unroll 8
    for (size_t t = 0; t < 8; t++) {
        const uint64_t a = v[(8 - t) % 8];
        const uint64_t b = v[(9 - t) % 8];
        const uint64_t c = v[(10 - t) % 8];
        const uint64_t e = v[(12 - t) % 8];
        const uint64_t f = v[(13 - t) % 8];
        const uint64_t g = v[(14 - t) % 8];
        const uint64_t sum = v[7 - t] + constants[t] + w[t] + (g ^ (e & (f ^ g))) +
                             (rotate(e, 14) ^ rotate(e, 18) ^ rotate(e, 41));
        v[(11 - t) % 8] += sum;
        v[7 - t] =
            sum + (b ^ ((a ^ b) & (b ^ c))) + (rotate(a, 28) ^ rotate(a, 34) ^ rotate(a, 39));
    }
}

void pqlab_sha512_compress_portable(uint64_t state[8], const uint8_t *block) {
    uint64_t w[WINDOW];
    uint64_t v[8];
    for (size_t t = 0; t < WINDOW; t++) {
        w[t] = load_big_endian(block + 8 * t);
    }
    pqlab_copy((uint8_t *)v, (const uint8_t *)state, sizeof v);
    for (size_t t = 0; t < PQLAB_SHA512_ROUNDS; t += 8) {
        if (t > 0 && t % WINDOW == 0) {
            advance(w);
        }
        eight_rounds(v, w + t % WINDOW, pqlab_sha512_round_constants + t);
    }
    for (size_t i = 0; i < 8; i++) {
        state[i] += v[i];
    }
    pqlab_wipe(w, sizeof w);
    pqlab_wipe(v, sizeof v);
}

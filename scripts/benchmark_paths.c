/* One loop in three forms, for benchmark_simulator.py. Each round uses a fresh bit of a mask. */
#include <stdint.h>

enum { ROUNDS = 4096 };

uint32_t secret;
uint32_t masks[ROUNDS / 32];
uint16_t table[256];
uint32_t result;

static inline uint32_t mask_bit(uint32_t round) {
    return masks[round / 32] >> round % 32 & 1;
}

static inline uint32_t mix(uint32_t value, uint32_t index) {
    return value * 69069 + table[index & 255];
}

/* It makes one path of the branch a cycle longer than the other. */
static inline uint32_t stir(uint32_t value, uint32_t round) {
    return round + (value >> 7);
}

void straight(void) {
    uint32_t value = secret;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        value = mix(value, round);
        value ^= stir(value, round) & -mask_bit(round);
    }
    result = value;
}

void branching(void) {
    uint32_t value = secret;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        value = mix(value, round);
        if (mask_bit(round)) {
            __asm__ volatile(""); /* a real branch, and no IT block */
            value ^= stir(value, round);
        }
    }
    result = value;
}

void looking_up(void) {
    uint32_t value = secret;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        value = mix(value, value >> 24);
        value ^= stir(value, round) & -mask_bit(round);
    }
    result = value;
}

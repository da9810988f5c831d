/* Code as users write it, for the tests of descriptions. */
#include <stddef.h>
#include <stdint.h>

#define APART __attribute__((noinline))
#define RNG_SR (*(volatile uint32_t *)0x50060804)
#define RNG_DR (*(volatile uint32_t *)0x50060808)

enum { Q = 3329 };

uint32_t flat[8], masks[4], sums[8], pairs[4][2], rows[2][4];

struct {
    uint32_t tag;
    struct {
        int16_t share[3];
        uint16_t other;
    } coefficient[4];
} state;

int16_t factor, product[3][4];
uint8_t key[16], guess[16], seed[4], table[256];
uint32_t scale;
volatile uint16_t halves[4];

/* These three take `flat` as interleaved words. */
void unmask(void) {
    const volatile uint32_t *in_order = flat;
    for (size_t i = 0; i < 4; i++) {
        const uint32_t first = in_order[2 * i];
        sums[i] = first ^ in_order[2 * i + 1];
    }
}

void refresh(void) {
    for (int i = 0; i < 8; i++) {
        sums[i] = flat[i] ^ masks[i / 2];
    }
}

void copy(const volatile uint32_t *from) {
    for (int i = 0; i < 8; i++) {
        sums[i] = from[i];
    }
}

void copy_halves(void) {
    for (int i = 0; i < 4; i++) {
        sums[i] = halves[i];
    }
}

/* One share after the other, with a pause that leaves nothing of the first. */
__attribute__((naked)) void copy_rows(const uint32_t *from, uint32_t *to) {
    __asm__(".rept 2\n.rept 4\nldr.w r2, [r0], #4\nstr.w r2, [r1], #4\n.endr\n"
            "mov.w r2, #0\nstr.w r2, [sp, #-4]\nldr.w r2, [sp, #-4]\neor.w r2, r2, r2\n.endr\n"
            "movs r0, #0\nbx lr");
}

void multiply(void) {
    for (int i = 0; i < 4; i++) {
        for (int k = 0; k < 3; k++) {
            product[k][i] = (int16_t)(state.coefficient[i].share[k] * factor % Q);
        }
    }
}

APART uint32_t random_word(void) {
    while ((RNG_SR & 1) == 0) {
    }
    return RNG_DR;
}

int generate(uint32_t *shares, size_t words) {
    for (size_t i = 0; i < words; i++) {
        shares[i] = random_word();
    }
    scale = 1;
    return 0;
}

/* `in` and `out` have two words in interleaved shares. */
int remask(uint32_t *out, const uint32_t *in) {
    for (size_t i = 0; i < 2; i++) {
        const uint32_t mask = random_word();
        out[2 * i] = in[2 * i] * scale ^ mask;
        out[2 * i + 1] = in[2 * i + 1] * scale ^ mask;
    }
    return scale == 1 ? 0 : -1;
}

APART uint32_t differs(void) {
    uint32_t difference = 0;
    for (int i = 0; i < 16; i++) {
        difference |= key[i] ^ guess[i];
    }
    return difference;
}

APART void expand(const uint8_t *from) {
    sums[0] = table[from[0]];
    sums[1] = table[from[3]];
}

APART void note(uint32_t value) {
    sums[2] = table[value & 255];
}

void decide(void) {
    if (differs()) { /* THE DECISION */
        expand(guess);
    }
    seed[0] = key[0];
    seed[3] = key[1];
    expand(seed);
    note(key[2]);
}

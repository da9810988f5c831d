/* Exits with 0 if the product by halves is C's own, on every pair of words made of these halves. */
#include "kernels/multiply.h"

static const uint32_t halves[] = {0, 1, 2, 0x1234, 0x7ffe, 0x7fff, 0x8000, 0x8001, 0xabcd, 0xffff};
enum { HALVES = sizeof halves / sizeof halves[0], WORDS = HALVES * HALVES };

static int32_t word(size_t index) {
    return (int32_t)(halves[index / HALVES] << 16 | halves[index % HALVES]);
}

int main(void) {
    for (size_t i = 0; i < WORDS; i++) {
        for (size_t j = 0; j < WORDS; j++) {
            if (pqlab_multiply_by_halves(word(i), word(j)) != (int64_t)word(i) * word(j)) {
                return 1;
            }
        }
    }
    return 0;
}

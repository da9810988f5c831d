#include "masked/gadgets/modular.h"

uint32_t pqlab_reciprocal(uint32_t modulus, unsigned exponent) {
    const unsigned skipped = 31 - (unsigned)__builtin_clz(modulus - 1);
    uint32_t rest = UINT32_C(1) << skipped;
    uint32_t quotient = 0;
    for (unsigned bit = skipped; bit < exponent; bit++) {
        rest *= 2;
        quotient *= 2;
        if (rest >= modulus) {
            rest -= modulus;
            quotient++;
        }
    }
    return quotient + 1;
}

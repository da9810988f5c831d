#include "kernels/q4591_pack.h"

#include <stdbool.h>

#include "kernels/q4591_radix.h"

enum { PAIRS = PQLAB_Q4591_DEGREE / 2, LAST = PQLAB_Q4591_DEGREE - 1 };

/* What is encoded for a coefficient. 21846 / 2^16 divides by 3 exactly below 2^15. */
PQLAB_TEMPLATE uint32_t digit_of(int32_t coefficient, bool rounded) {
    const uint32_t lifted = (uint32_t)(coefficient + PQLAB_Q4591_HALF);
    return rounded ? (lifted + 1) * pqlab_ct_barrier(21846) >> 16 : lifted;
}

PQLAB_TEMPLATE int16_t coefficient_of(uint32_t digit, bool rounded) {
    return (int16_t)((int32_t)(rounded ? 3 * digit : digit) - PQLAB_Q4591_HALF);
}

/* Every pass but the first, in place. */
static void encode_rest(uint8_t *out, uint16_t *values, const pqlab_radix_pass *table) {
    const pqlab_radix_pass *pass = table + 1;
    for (; pass != table + PQLAB_RADIX_PASSES; pass++) {
        if (pass->size == 1) {
            pqlab_radix_join_pairs(out + pass->offset, values, pass, 1);
        } else {
            pqlab_radix_join_pairs(out + pass->offset, values, pass, 2);
        }
        values[pqlab_radix_pairs(pass)] = pqlab_radix_encode_last(out, values, pass);
    }
    pqlab_radix_emit(out + pass->offset, values[0], 2);
}

PQLAB_TEMPLATE void encode(uint8_t *out, const int16_t *in, bool rounded) {
    const pqlab_radix_pass *table = rounded ? pqlab_radix_rounded : pqlab_radix_exact;
    const size_t size = rounded ? 1 : 2;
    const uint32_t modulus = table->modulus;
    uint16_t values[PAIRS + 1];
    _Pragma("GCC unroll 2") for (size_t i = 0; i < PAIRS; i++) {
        const uint32_t joined =
            digit_of(in[2 * i], rounded) + modulus * digit_of(in[2 * i + 1], rounded);
        values[i] = pqlab_radix_emit(out + size * i, joined, size);
    }
    values[PAIRS] = (uint16_t)digit_of(in[LAST], rounded);
    encode_rest(out, values, table);
    pqlab_wipe(values, sizeof values);
    pqlab_wipe_stack_bytes(128); /* those passes spill below `values`, out of the caller's reach */
}

void pqlab_q4591_encode_portable(uint8_t out[], const int16_t *in) {
    encode(out, in, false);
}

void pqlab_q4591_encode_rounded_portable(uint8_t out[], const int16_t *in) {
    encode(out, in, true);
}

/* Undoes every pass but the first. */
static void decode_rest(uint16_t *values, const uint8_t *in, const pqlab_radix_pass *table) {
    values[0] = pqlab_radix_decode_root(in, table);
    for (const pqlab_radix_pass *pass = table + PQLAB_RADIX_PASSES - 1; pass != table; pass--) {
        pqlab_radix_decode_last(values, in, values[pqlab_radix_pairs(pass)], pass);
        if (pass->size == 1) {
            pqlab_radix_split_pairs(values, in + pass->offset, *pass, 1);
        } else {
            pqlab_radix_split_pairs(values, in + pass->offset, *pass, 2);
        }
    }
}

PQLAB_TEMPLATE void decode(int16_t *out, const uint8_t *in, bool rounded) {
    const pqlab_radix_pass *table = rounded ? pqlab_radix_rounded : pqlab_radix_exact;
    const size_t size = rounded ? 1 : 2;
    uint16_t *values = (uint16_t *)out;
    decode_rest(values, in, table);
    const pqlab_radix_pass pass = *table;
    out[LAST] = coefficient_of(values[PAIRS], rounded);
    for (size_t i = PAIRS; i-- > 0;) {
        const uint32_t joined = pqlab_radix_absorb(in + size * i, values[i], size);
        const pqlab_radix_pair pair = pqlab_radix_split(&pass, joined, pass.modulus);
        out[2 * i] = coefficient_of(pair.low, rounded);
        out[2 * i + 1] = coefficient_of(pair.high, rounded);
    }
    pqlab_wipe(out + PQLAB_Q4591_DEGREE, (PQLAB_Q4591_LENGTH - PQLAB_Q4591_DEGREE) * sizeof *out);
}

void pqlab_q4591_decode_portable(int16_t out[], const uint8_t *in) {
    decode(out, in, false);
}

void pqlab_q4591_decode_rounded_portable(int16_t out[], const uint8_t *in) {
    decode(out, in, true);
}

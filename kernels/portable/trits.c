#include "kernels/trits.h"

#include "kernels/bits.h"
#include "kernels/ct.h"

/* Most steps work on the four bytes of a word at once. */
enum { ONES = 0x01010101, THREES = 3 * ONES, WHOLE_PACK4_BYTES = PQLAB_TRITS_PACK4_BYTES - 1 };

/* Keeps the compiler from turning a product with this constant into shifts and sums. */
PQLAB_TEMPLATE uint32_t factor(uint32_t constant) {
    return pqlab_ct_barrier(constant);
}

PQLAB_TEMPLATE uint32_t load_trits(const int8_t *in) {
    return pqlab_load32((const uint8_t *)in);
}

PQLAB_TEMPLATE void store_trits(int8_t *out, uint32_t word) {
    pqlab_store32((uint8_t *)out, word);
}

static void clear_from(int8_t *out, size_t count) {
    pqlab_wipe(out + count, PQLAB_TRITS_LENGTH - count);
}

/* The fraction of x / 3, plus 1/8, lies in the first, second or fourth quarter. */
PQLAB_TEMPLATE int8_t trit_of(int32_t x) {
    return (int8_t)((int32_t)((uint32_t)x * factor(0x55555556) + factor(1U << 29)) >> 30);
}

/* The trits in the bytes of `word` as digits 0, 1, 2. */
PQLAB_TEMPLATE uint32_t digits_of(uint32_t word) {
    return (word & ONES) + (word >> 1 & ONES);
}

void pqlab_trits_pack5_portable(uint8_t out[], const int8_t *in, size_t count) {
    const uint32_t powers = factor(0x0103091b); /* sums four digits in the top byte */
    for (const int8_t *end = in + count; in < end; in += 5) {
        const uint32_t four = digits_of(load_trits(in)) * powers >> 24;
        *out++ = (uint8_t)(four + factor(81) * digits_of((uint8_t)in[4] & 3));
    }
}

void pqlab_trits_unpack5_portable(int8_t out[], const uint8_t *in, size_t count) {
    for (int8_t *next = out; next < out + count; next += 5) {
        uint32_t rest = *in++;
        PQLAB_UNROLLED
        for (size_t k = 0; k < 5; k++) {
            next[k] = trit_of((int32_t)rest);
            rest = rest * factor(171) >> 9; /* a third, exactly, of any byte */
        }
    }
    clear_from(out, count);
}

void pqlab_trits_pack4_portable(uint8_t out[], const int8_t *in) {
    const uint32_t gather = factor(0x01041040); /* joins four fields in the top byte */
    for (size_t i = 0; i < WHOLE_PACK4_BYTES; i++, in += 4) {
        const uint32_t fields = ((load_trits(in) & THREES) + ONES) & THREES;
        out[i] = (uint8_t)(fields * gather >> 24);
    }
    out[WHOLE_PACK4_BYTES] = (uint8_t)(*in + 1);
}

PQLAB_TEMPLATE uint32_t trits_of_fields(uint32_t byte) {
    uint32_t fields = byte | byte << 12;
    fields |= fields << 6;
    const uint32_t nonzero = ~fields & ONES;
    return nonzero + (nonzero & ~(fields >> 1)) * factor(254);
}

uint32_t pqlab_trits_unpack4_portable(int8_t out[], const uint8_t *in) {
    const uint32_t last = in[WHOLE_PACK4_BYTES] & 3;
    uint32_t both_bits = last & last >> 1;
    int8_t *next = out;
    for (size_t i = 0; i < WHOLE_PACK4_BYTES; i++, next += 4) {
        const uint32_t byte = in[i];
        both_bits |= byte & byte >> 1;
        store_trits(next, trits_of_fields(byte));
    }
    store_trits(next, trits_of_fields(last) & 0xff);
    clear_from(out, (size_t)(next - out) + 4);
    return pqlab_ct_nonzero(both_bits & 0x55);
}

/* Bytes 0 and 2 mod 3, each in the top two bits of its halfword: the fraction of a third. */
PQLAB_TEMPLATE uint32_t thirds(uint32_t word) {
    return (word & 0x00ff00ff) * factor(0x5556) & 0xc000c000;
}

void pqlab_trits_from_bytes_portable(int8_t out[], const uint8_t *in, size_t count) {
    for (size_t i = 0; i < count; i += 4) {
        const uint32_t word = pqlab_load32(in + i);
        const uint32_t digits = thirds(word) >> 14 | thirds(word >> 8) >> 6;
        store_trits(out + i, digits + (digits >> 1 & ONES) * factor(253));
    }
    clear_from(out, count);
}

void pqlab_trits_reduce_portable(int8_t out[], const int16_t *in, size_t count) {
    enum { STEP = 4 };
    for (int8_t *next = out; next < out + count; next += STEP, in += STEP) {
        const int32_t numbers[STEP] = {in[0], in[1], in[2], in[3]};
        PQLAB_UNROLLED
        for (size_t k = 0; k < STEP; k++) {
            next[k] = trit_of(numbers[k]);
        }
    }
    clear_from(out, count);
}

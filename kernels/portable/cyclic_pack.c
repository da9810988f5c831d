#include "kernels/cyclic_pack.h"

#include "kernels/bits.h"
#include "kernels/ct.h"

/* A run of eight coefficients fills `bits` bytes, and every count leaves a tail of four. Runs move
 * whole words, which reach at most three bytes into what follows. */
enum { RUN = 8, TAIL = 4, RUN_WORDS = 4 };

PQLAB_TEMPLATE size_t tail_bytes(unsigned bits) {
    return (TAIL * bits + 7) / 8;
}

/* Writes the whole words of `count` fields, and returns the bits that are left. */
PQLAB_TEMPLATE uint32_t put_fields(uint8_t *out, const uint16_t *in, size_t count, unsigned bits) {
    uint32_t pairs[RUN / 2];
    uint32_t word = 0;
    pqlab_bits_load(pairs, (const uint8_t *)in, count / 2);
    PQLAB_UNROLLED
    for (size_t i = 0; i < count; i++) {
        pqlab_bits_put(out, &word, i, bits, pqlab_bits_field(pairs, i, 16));
    }
    return word;
}

PQLAB_TEMPLATE void pack(uint8_t *out, const uint16_t *in, size_t count, unsigned bits) {
    for (const uint16_t *tail = in + count - TAIL; in != tail; in += RUN, out += bits) {
        const uint32_t left = put_fields(out, in, RUN, bits);
        if (bits % 4 != 0) {
            pqlab_store32(out + bits - bits % 4, left);
        }
    }
    const uint32_t left = put_fields(out, in, TAIL, bits);
    for (size_t i = 4; i < tail_bytes(bits); i++) {
        out[i] = (uint8_t)(left >> 8 * (i - 4));
    }
}

void pqlab_cyclic_pack_portable(uint8_t out[], const uint16_t *in, size_t count, unsigned bits) {
    if (bits == 11) {
        pack(out, in, count, 11);
    } else if (bits == 12) {
        pack(out, in, count, 12);
    } else {
        pack(out, in, count, 13);
    }
}

PQLAB_TEMPLATE uint32_t get_fields(uint16_t *out, const uint32_t *words, size_t count,
                                   unsigned bits) {
    uint32_t sum = 0;
    PQLAB_UNROLLED
    for (size_t i = 0; i < count; i++) {
        const uint32_t field = pqlab_bits_field(words, i, bits) & ((1U << bits) - 1);
        out[i] = (uint16_t)field;
        sum += field;
    }
    return sum;
}

PQLAB_TEMPLATE uint32_t unpack(uint16_t *out, const uint8_t *in, size_t count, unsigned bits) {
    uint32_t words[RUN_WORDS];
    uint32_t sum = 0;
    for (const uint16_t *tail = out + count - TAIL; out != tail; out += RUN, in += bits) {
        pqlab_bits_load(words, in, (bits + 3) / 4);
        sum += get_fields(out, words, RUN, bits);
    }
    words[0] = pqlab_load32(in);
    words[1] = pqlab_load32(in + tail_bytes(bits) - 4) >> 8 * (8 - tail_bytes(bits));
    return sum + get_fields(out, words, TAIL, bits);
}

uint32_t pqlab_cyclic_unpack_portable(uint16_t out[], const uint8_t *in, size_t count,
                                      unsigned bits) {
    pqlab_wipe(out + count, (PQLAB_CYCLIC_LENGTH - count) * sizeof *out);
    if (bits == 11) {
        return unpack(out, in, count, 11);
    }
    return bits == 12 ? unpack(out, in, count, 12) : unpack(out, in, count, 13);
}

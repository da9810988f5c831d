/* Templates for polynomials of 256 coefficients as bytes. Pack_w puts the low w bits of
 * coefficient i in bits w i to w i + w - 1 of 32 w bytes, lowest bit first.
 *
 * Call them with a constant width below 32. They work on runs of 32 fields, which fill whole words,
 * and each run unrolls into code with constant shifts.
 *
 * What may leak: the width. No branch or address depends on the data.
 * What may alias: nothing. Byte buffers need no alignment.
 */
#ifndef PQLAB_KERNELS_BITS_H
#define PQLAB_KERNELS_BITS_H

#include "kernels/bytes.h"

#define PQLAB_TEMPLATE static inline __attribute__((always_inline))

enum { PQLAB_BITS_RUN = 32, PQLAB_BITS_RUNS = 256 / PQLAB_BITS_RUN };

/* Field `index` of `in` in the low `width` bits; the bits above are arbitrary. Reads only the
 * 32-bit words, counted from `in`, that the field touches. */
PQLAB_TEMPLATE uint32_t pqlab_bits_field(const uint8_t *in, size_t index, unsigned width) {
    const uint8_t *word = in + 4 * (index * width / 32);
    const unsigned shift = index * width % 32;
    uint32_t field = pqlab_load32(word) >> shift;
    if (shift + width > 32) {
        field |= pqlab_load32(word + 4) << (32 - shift);
    }
    return field;
}

/* Reads Pack_width. Each value is the low `keep` bits of its field, in two's complement. */
PQLAB_TEMPLATE void pqlab_bits_unpack(int32_t *restrict out, const uint8_t *restrict in,
                                      unsigned width, unsigned keep) {
#pragma GCC unroll 1
    for (size_t run = 0; run < PQLAB_BITS_RUNS; run++) {
#pragma GCC unroll 32
        for (size_t i = 0; i < PQLAB_BITS_RUN; i++) {
            *out++ = (int32_t)(pqlab_bits_field(in, i, width) << (32 - keep)) >> (32 - keep);
        }
        in += (size_t)4 * width;
    }
}

/* Writes Pack_width of (in[i] + add) >> shift. */
PQLAB_TEMPLATE void pqlab_bits_pack(uint8_t *restrict out, const uint16_t *restrict in,
                                    uint32_t add, unsigned shift, unsigned width) {
#pragma GCC unroll 1
    for (size_t run = 0; run < PQLAB_BITS_RUNS; run++) {
        uint32_t word = 0;
#pragma GCC unroll 32
        for (unsigned i = 0; i < PQLAB_BITS_RUN; i++) {
            const uint32_t field = ((*in++ + add) >> shift) & ((1U << width) - 1);
            const unsigned used = i * width % 32;
            word |= field << used;
            if (used + width >= 32) {
                pqlab_store32(out, word);
                out += 4;
                word = field >> (32 - used);
            }
        }
    }
}

#endif

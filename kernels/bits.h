/* Templates for polynomials of 256 coefficients as bytes. Pack_w puts the low w bits of
 * coefficient i in bits w i to w i + w - 1 of 32 w bytes, lowest bit first.
 *
 * Call them with a constant width; only reading allows all 32 bits. They work on runs of 32 fields,
 * which fill whole words, and each run unrolls into code with constant shifts.
 *
 * What may leak: the width. No branch or address depends on the data.
 * What may alias: nothing. Byte buffers need no alignment.
 */
#ifndef PQLAB_KERNELS_BITS_H
#define PQLAB_KERNELS_BITS_H

#include "kernels/bytes.h"

#define PQLAB_TEMPLATE static inline __attribute__((always_inline))

enum { PQLAB_BITS_RUN = 32, PQLAB_BITS_RUNS = 256 / PQLAB_BITS_RUN };

/* Stand before the loop over the runs, and before the loop within a run. */
#define PQLAB_ROLLED _Pragma("GCC unroll 1")
#define PQLAB_UNROLLED _Pragma("GCC unroll 32")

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

/* Writes the low `width` bits of `value` as field `index` of `out`. Call it for a whole run, in
 * order: `word` starts as zero, and carries the bits that do not yet fill a word. */
PQLAB_TEMPLATE void pqlab_bits_put(uint8_t *out, uint32_t *word, size_t index, unsigned width,
                                   uint32_t value) {
    const uint32_t field = value & ((1U << width) - 1);
    const unsigned shift = index * width % 32;
    *word |= field << shift;
    if (shift + width >= 32) {
        pqlab_store32(out + 4 * (index * width / 32), *word);
        *word = field >> (32 - shift);
    }
}

#endif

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

/* Reads the `width` words of a run. Taken all at once they stay in registers; taken field by field,
 * each would be loaded again after every store that might alias it. */
PQLAB_TEMPLATE void pqlab_bits_load(uint32_t *words, const uint8_t *in, unsigned width) {
    PQLAB_UNROLLED
    for (size_t i = 0; i < width; i++) {
        words[i] = pqlab_load32(in + 4 * i);
    }
}

/* Field `index` of a run in the low `width` bits; the bits above are arbitrary. */
PQLAB_TEMPLATE uint32_t pqlab_bits_field(const uint32_t *words, size_t index, unsigned width) {
    const uint32_t *word = words + index * width / 32;
    const unsigned shift = index * width % 32;
    return word[0] >> shift | (shift + width > 32 ? word[1] << (32 - shift) : 0);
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

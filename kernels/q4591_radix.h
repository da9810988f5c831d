/* The passes of NTRU Prime's mixed-radix encoding, private to the kernels of q4591_pack.h.
 *
 * A pass joins neighbours a and b into a + modulus b, emits the low bytes of that, and hands the
 * rest to the next pass. Only its last value has a modulus of its own.
 */
#ifndef PQLAB_KERNELS_Q4591_RADIX_H
#define PQLAB_KERNELS_Q4591_RADIX_H

#include "kernels/bits.h"
#include "kernels/ct.h"

enum { PQLAB_RADIX_PASSES = 10, PQLAB_RADIX_FRACTION_BITS = 18 };

typedef struct {
    uint16_t count, offset; /* how many values it takes, and where its bytes start */
    uint16_t modulus, last;
    uint32_t reciprocal;     /* floor(2^(PQLAB_RADIX_FRACTION_BITS + shift) / modulus) */
    int32_t neon_reciprocal; /* ceil(2^(34 + 4 size) / modulus), which divides exactly */
    uint8_t shift;
    uint8_t size, last_size; /* bytes from each pair, and from the one with the last value */
} pqlab_radix_pass;

/* For the moduli 4591 and 1531. The row after the passes is the one value left, of two bytes. */
extern const pqlab_radix_pass pqlab_radix_exact[PQLAB_RADIX_PASSES + 1];
extern const pqlab_radix_pass pqlab_radix_rounded[PQLAB_RADIX_PASSES + 1];

typedef struct {
    uint32_t low, high;
} pqlab_radix_pair;

/* The pairs that do not hold the last value. */
PQLAB_TEMPLATE size_t pqlab_radix_pairs(const pqlab_radix_pass *pass) {
    return (pass->count - 1U) >> 1;
}

/* Where the bytes of the last value start. */
PQLAB_TEMPLATE size_t pqlab_radix_last_offset(const pqlab_radix_pass *pass) {
    return pass->offset + pqlab_radix_pairs(pass) * pass->size;
}

/* Writes the low `size` bytes of `joined`, one or two, and returns the rest. */
PQLAB_TEMPLATE uint16_t pqlab_radix_emit(uint8_t *out, uint32_t joined, size_t size) {
    if (size == 1) {
        *out = (uint8_t)joined;
        return (uint16_t)(joined >> 8);
    }
    const uint16_t low = (uint16_t)joined;
    __builtin_memcpy(out, &low, sizeof low);
    return (uint16_t)(joined >> 16);
}

PQLAB_TEMPLATE uint32_t pqlab_radix_absorb(const uint8_t *in, uint32_t rest, size_t size) {
    if (size == 1) {
        return rest << 8 | *in;
    }
    uint16_t low;
    __builtin_memcpy(&low, in, sizeof low);
    return rest << 16 | low;
}

/* The mask of a difference that went below zero. */
PQLAB_TEMPLATE uint32_t pqlab_radix_borrow(uint32_t difference) {
    return pqlab_ct_barrier((uint32_t)((int32_t)difference >> 31));
}

/* Returns joined mod modulus, and joined / modulus mod `upper`. For any bytes the estimate is at
 * most one short and the quotient is below 2 upper: the generator of the tables checks both. */
PQLAB_TEMPLATE pqlab_radix_pair pqlab_radix_split(const pqlab_radix_pass *pass, uint32_t joined,
                                                  uint32_t upper) {
    const uint32_t above =
        ((joined >> pass->shift) * pass->reciprocal >> PQLAB_RADIX_FRACTION_BITS) + 1;
    const uint32_t low = joined - above * pass->modulus;
    const uint32_t too_many = pqlab_radix_borrow(low);
    const uint32_t high = above + too_many - upper;
    return (pqlab_radix_pair){low + (pass->modulus & too_many),
                              high + (upper & pqlab_radix_borrow(high))};
}

/* Encodes in place the pairs that do not hold the last value. */
PQLAB_TEMPLATE void pqlab_radix_join_pairs(uint8_t *out, uint16_t *values,
                                           const pqlab_radix_pass *pass, size_t size) {
    const uint32_t modulus = pass->modulus;
    const uint16_t *pair = values;
    for (const uint16_t *end = values + pqlab_radix_pairs(pass); values != end; pair += 2) {
        *values++ = pqlab_radix_emit(out, pair[0] + modulus * pair[1], size);
        out += size;
    }
}

/* Undoes that downwards, so that no pair lands on a value that is still to be split. */
PQLAB_TEMPLATE void pqlab_radix_split_pairs(uint16_t *values, const uint8_t *in,
                                            pqlab_radix_pass pass, size_t size) {
    for (size_t i = pqlab_radix_pairs(&pass); i-- > 0;) {
        const uint32_t joined = pqlab_radix_absorb(in + size * i, values[i], size);
        const pqlab_radix_pair pair = pqlab_radix_split(&pass, joined, pass.modulus);
        values[2 * i] = (uint16_t)pair.low;
        values[2 * i + 1] = (uint16_t)pair.high;
    }
}

/* Encodes the last value of a pass, with its neighbour if it has one. Returns the rest. */
PQLAB_TEMPLATE uint16_t pqlab_radix_encode_last(uint8_t *out, const uint16_t *values,
                                                const pqlab_radix_pass *pass) {
    const uint16_t *last = values + 2 * pqlab_radix_pairs(pass);
    if (pass->count & 1) {
        return last[0];
    }
    return pqlab_radix_emit(out + pqlab_radix_last_offset(pass),
                            last[0] + (uint32_t)pass->modulus * last[1], pass->last_size);
}

/* Gives the last value back, with its neighbour if it has one. */
PQLAB_TEMPLATE void pqlab_radix_decode_last(uint16_t *values, const uint8_t *in, uint16_t rest,
                                            const pqlab_radix_pass *pass) {
    uint16_t *last = values + 2 * pqlab_radix_pairs(pass);
    if (pass->count & 1) {
        last[0] = rest;
        return;
    }
    const uint32_t joined =
        pqlab_radix_absorb(in + pqlab_radix_last_offset(pass), rest, pass->last_size);
    const pqlab_radix_pair pair = pqlab_radix_split(pass, joined, pass->last);
    last[0] = (uint16_t)pair.low;
    last[1] = (uint16_t)pair.high;
}

/* The value that the passes of `table` leave. */
PQLAB_TEMPLATE uint16_t pqlab_radix_decode_root(const uint8_t *in, const pqlab_radix_pass *table) {
    const pqlab_radix_pass *root = table + PQLAB_RADIX_PASSES;
    return (uint16_t)pqlab_radix_split(root, pqlab_radix_absorb(in + root->offset, 0, 2), 0).low;
}

#endif

/* Each received field is shifted to the bits that rounding keeps, and the others are masked off
 * once, at the end. */
#include "schemes/saber/mismatch.h"

#include "kernels/bits.h"
#include "kernels/ct.h"
#include "kernels/fields.h"

enum {
    Q_BITS = PQLAB_SABER_Q_BITS,
    P_BITS = PQLAB_SABER_P_BITS,
    RUN = PQLAB_BITS_RUN,
    H1 = 1 << (Q_BITS - P_BITS - 1),
    AT_ONCE = 4, /* loads are cheapest one after the other */
};

/* `word`, shifted so that its bit `from` is bit `to`. */
PQLAB_TEMPLATE uint32_t moved(uint32_t word, unsigned from, unsigned to) {
    return from > to ? word >> (from - to) : word << (to - from);
}

/* The fields stand for the top `width` of `bits` bits. With `has_message`, each of its bits flips
 * the top one. */
PQLAB_TEMPLATE uint32_t mismatch(const uint8_t *packed, const int32_t *in, unsigned bits,
                                 unsigned width, const uint8_t *message, int has_message) {
    const unsigned low = bits - width;
    uint32_t differs = 0;
    PQLAB_ROLLED
    for (size_t run = 0; run < PQLAB_BITS_RUNS; run++, in += RUN, packed += (size_t)4 * width) {
        const uint32_t flips = has_message ? pqlab_load32(message + 4 * run) : 0;
        uint32_t x[AT_ONCE];
        PQLAB_UNROLLED
        for (unsigned i = 0; i < RUN; i++) {
            if (i % AT_ONCE == 0) {
                PQLAB_UNROLLED
                for (unsigned k = 0; k < AT_ONCE; k++) {
                    x[k] = (uint32_t)in[i + k];
                }
                __asm__("" : "+r"(x[0]), "+r"(x[1]), "+r"(x[2]), "+r"(x[3]), "+r"(differs));
            }
            const uint8_t *word = packed + (size_t)4 * (i * width / 32);
            const unsigned shift = i * width % 32;
            uint32_t value = x[i % AT_ONCE] + H1;
            if (has_message) {
                value += pqlab_ct_barrier(flips >> i) << (bits - 1);
            }
            value ^= moved(pqlab_load32(word), shift, low);
            if (shift + width > 32) {
                value ^= pqlab_load32(word + 4) << (low + 32 - shift);
            }
            differs |= value;
        }
    }
    return differs >> low & ((1U << width) - 1);
}

uint32_t pqlab_saber_round_mismatch(const uint8_t packed[PQLAB_SABER_POLY_P_BYTES],
                                    const int32_t in[PQLAB_SABER_N]) {
#if PQLAB_VECTOR_FIELDS
    int32_t fields[PQLAB_SABER_N];
    uint32_t differs = 0;
    pqlab_fields_unpack(fields, packed, P_BITS, P_BITS);
    for (size_t i = 0; i < PQLAB_SABER_N; i++) {
        differs |= ((uint32_t)in[i] + H1) >> (Q_BITS - P_BITS) ^ (uint32_t)fields[i];
    }
    return differs & ((1U << P_BITS) - 1);
#else
    return mismatch(packed, in, Q_BITS, P_BITS, NULL, 0);
#endif
}

uint32_t pqlab_saber_encode_mismatch(const uint8_t *c, const int32_t v[PQLAB_SABER_N],
                                     const uint8_t message[PQLAB_SABER_HASH_BYTES],
                                     unsigned t_bits) {
    if (t_bits == 3) {
        return mismatch(c, v, P_BITS, 3, message, 1);
    }
    if (t_bits == 4) {
        return mismatch(c, v, P_BITS, 4, message, 1);
    }
    return mismatch(c, v, P_BITS, 6, message, 1);
}

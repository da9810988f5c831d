#include "schemes/saber/pack.h"

#include "kernels/bits.h"
#include "kernels/fields.h"

enum {
    Q_BITS = PQLAB_SABER_Q_BITS,
    P_BITS = PQLAB_SABER_P_BITS,
    RUN = PQLAB_BITS_RUN,
    H1 = 1 << (Q_BITS - P_BITS - 1),
};

/* Each value is the low `keep` bits of its field, in two's complement. */
PQLAB_TEMPLATE void unpack(int32_t *out, const uint8_t *in, unsigned width, unsigned keep) {
#if PQLAB_VECTOR_FIELDS
    pqlab_fields_unpack(out, in, width, keep);
#else
    PQLAB_ROLLED
    for (size_t run = 0; run < PQLAB_BITS_RUNS; run++, out += RUN, in += (size_t)4 * width) {
        uint32_t words[Q_BITS];
        pqlab_bits_load(words, in, width);
        PQLAB_UNROLLED
        for (size_t i = 0; i < RUN; i++) {
            out[i] = (int32_t)(pqlab_bits_field(words, i, width) << (32 - keep)) >> (32 - keep);
        }
    }
#endif
}

void pqlab_saber_unpack_q(int32_t out[PQLAB_SABER_N], const uint8_t in[PQLAB_SABER_POLY_Q_BYTES]) {
    unpack(out, in, Q_BITS, Q_BITS);
}

void pqlab_saber_unpack_p(int32_t out[PQLAB_SABER_N], const uint8_t in[PQLAB_SABER_POLY_P_BYTES]) {
    unpack(out, in, P_BITS, P_BITS);
}

void pqlab_saber_unpack_q_mod_p(int32_t out[PQLAB_SABER_N],
                                const uint8_t in[PQLAB_SABER_POLY_Q_BYTES]) {
    unpack(out, in, Q_BITS, P_BITS);
}

void pqlab_saber_reduce_p(uint16_t a[PQLAB_SABER_N]) {
    const uint32_t two_masks = ((1U << P_BITS) - 1) * 0x10001;
    for (size_t i = 0; i < PQLAB_SABER_N; i += 2) {
        uint8_t *pair = (uint8_t *)&a[i];
        pqlab_store32(pair, pqlab_load32(pair) & two_masks);
    }
}

void pqlab_saber_pack_q(uint8_t out[PQLAB_SABER_POLY_Q_BYTES], const int32_t in[PQLAB_SABER_N]) {
    PQLAB_ROLLED
    for (size_t run = 0; run < PQLAB_BITS_RUNS; run++, in += RUN, out += (size_t)4 * Q_BITS) {
        uint32_t word = 0;
        PQLAB_UNROLLED
        for (size_t i = 0; i < RUN; i++) {
            pqlab_bits_put(out, &word, i, Q_BITS, (uint32_t)in[i]);
        }
    }
}

void pqlab_saber_round(uint8_t out[PQLAB_SABER_POLY_P_BYTES], const uint16_t in[PQLAB_SABER_N]) {
#if PQLAB_VECTOR_FIELDS
    pqlab_fields_round(out, in, Q_BITS, P_BITS);
#else
    PQLAB_ROLLED
    for (size_t run = 0; run < PQLAB_BITS_RUNS; run++, in += RUN, out += (size_t)4 * P_BITS) {
        uint32_t word = 0;
        PQLAB_UNROLLED
        for (size_t i = 0; i < RUN; i++) {
            pqlab_bits_put(out, &word, i, P_BITS, ((uint32_t)in[i] + H1) >> (Q_BITS - P_BITS));
        }
    }
#endif
}

/* Eight coefficients of c fill eT bytes, and go with one byte of the message. */
PQLAB_TEMPLATE void encode(uint8_t *c, const uint16_t *v, const uint8_t *message, unsigned t_bits) {
    PQLAB_ROLLED
    for (size_t byte = 0; byte < PQLAB_SABER_HASH_BYTES; byte++) {
        const uint32_t bits = message[byte];
        uint32_t pending = 0;
        unsigned held = 0;
        PQLAB_UNROLLED
        for (unsigned i = 0; i < 8; i++) {
            const uint32_t value = *v++ + H1 - (bits << (P_BITS - 1 - i) & 1U << (P_BITS - 1));
            pending |= (value << (32 - P_BITS) >> (32 - t_bits)) << held;
            held += t_bits;
            if (held >= 8) {
                *c++ = (uint8_t)pending;
                pending >>= 8;
                held -= 8;
            }
        }
    }
}

void pqlab_saber_encode(uint8_t *c, const uint16_t v[PQLAB_SABER_N],
                        const uint8_t message[PQLAB_SABER_HASH_BYTES], unsigned t_bits) {
    if (t_bits == 3) {
        encode(c, v, message, 3);
    } else if (t_bits == 4) {
        encode(c, v, message, 4);
    } else {
        encode(c, v, message, 6);
    }
}

PQLAB_TEMPLATE void decode(uint8_t *message, const uint16_t *v, const uint8_t *c, unsigned t_bits) {
    const uint32_t h2 = (1U << (P_BITS - 2)) - (1U << (P_BITS - 1 - t_bits)) + H1;
    PQLAB_ROLLED
    for (size_t byte = 0; byte < PQLAB_SABER_HASH_BYTES; byte++) {
        uint32_t pending = 0;
        unsigned held = 0;
        uint32_t bits = 0;
        PQLAB_UNROLLED
        for (unsigned i = 0; i < 8; i++) {
            if (held < t_bits) {
                pending |= (uint32_t)*c++ << held;
                held += 8;
            }
            /* Later coefficients of c land above bit 9, where they do not matter. */
            const uint32_t value = *v++ + h2 - (pending << (P_BITS - t_bits));
            bits |= (value >> (P_BITS - 1) & 1) << i;
            pending >>= t_bits;
            held -= t_bits;
        }
        message[byte] = (uint8_t)bits;
    }
}

void pqlab_saber_decode(uint8_t message[PQLAB_SABER_HASH_BYTES], const uint16_t v[PQLAB_SABER_N],
                        const uint8_t *c, unsigned t_bits) {
    if (t_bits == 3) {
        decode(message, v, c, 3);
    } else if (t_bits == 4) {
        decode(message, v, c, 4);
    } else {
        decode(message, v, c, 6);
    }
}

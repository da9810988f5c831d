#include "kernels/q3329_pack.h"

#include "kernels/ct.h"
#include "kernels/portable/q3329_reduce.h"

enum { N = PQLAB_Q3329_N, Q = PQLAB_Q3329 };

void pqlab_q3329_pack_portable(uint8_t out[384], const int16_t a[256], uint32_t factor) {
    for (size_t i = 0; i < N; i += 2, out += 3) {
        const uint32_t pair =
            pqlab_q3329_canonical(a[i], factor) | pqlab_q3329_canonical(a[i + 1], factor) << 12;
        out[0] = (uint8_t)pair;
        out[1] = (uint8_t)(pair >> 8);
        out[2] = (uint8_t)(pair >> 16);
    }
}

static uint32_t packed_value(const uint8_t *in, size_t index) {
    const uint8_t *bytes = in + 3 * index / 2;
    return (bytes[0] | (uint32_t)bytes[1] << 8) >> (4 * (index % 2)) & 0xfff;
}

void pqlab_q3329_unpack_portable(int16_t out[], const uint8_t *in, size_t length) {
    for (size_t i = 0; i < length; i++) {
        out[i] = (int16_t)packed_value(in, i);
    }
}

uint32_t pqlab_q3329_unreduced_portable(const uint8_t in[], size_t length) {
    uint32_t borrows = 0;
    for (size_t i = 0; i < length; i++) {
        borrows |= Q - 1 - packed_value(in, i);
    }
    return borrows >> 31;
}

/* round(2^d x / q) mod 2^d, from the fractional part of x / q. The second product restores the
 * precision that rounding the factor lost: 2^32 / q = ONE + 1353 / q. */
static uint32_t compressed(int32_t x, unsigned d) {
    const int32_t correction = x * 26636 >> 16; /* round(2^16 * 1353 / q) */
    return ((uint32_t)x * PQLAB_Q3329_ONE + (uint32_t)correction + (1U << (31 - d))) >> (32 - d);
}

void pqlab_q3329_compress_portable(uint8_t out[], const int16_t a[256], unsigned d) {
    uint32_t pending = 0;
    unsigned bits = 0;
    for (size_t i = 0; i < N; i++) {
        pending |= compressed(a[i], d) << bits;
        for (bits += d; bits >= 8; bits -= 8, pending >>= 8) {
            *out++ = (uint8_t)pending;
        }
    }
}

uint32_t pqlab_q3329_mismatch_portable(const uint8_t packed[], const int16_t a[256], unsigned d) {
    uint32_t differs = 0;
    uint32_t pending = 0;
    unsigned bits = 0;
    for (size_t i = 0; i < N; i++, bits -= d, pending >>= d) {
        for (; bits < d; bits += 8) {
            pending |= (uint32_t)*packed++ << bits;
        }
        differs = pqlab_ct_barrier(differs | (pending ^ compressed(a[i], d)));
    }
    return differs & ((1U << d) - 1);
}

void pqlab_q3329_decompress_portable(int16_t out[256], const uint8_t *in, unsigned d) {
    uint32_t pending = 0;
    unsigned bits = 0;
    for (size_t i = 0; i < N; i++, bits -= d, pending >>= d) {
        for (; bits < d; bits += 8) {
            pending |= (uint32_t)*in++ << bits;
        }
        const uint32_t value = pqlab_ct_barrier(pending & ((1U << d) - 1));
        out[i] = (int16_t)((value * Q + (1U << d) / 2) >> d);
    }
}

void pqlab_q3329_decode_portable(uint8_t message[32], const int16_t w[256], unsigned d,
                                 const uint8_t *packed) {
    uint32_t pending = 0;
    unsigned bits = 0;
    uint32_t byte = 0;
    for (size_t i = 0; i < N; i++, bits -= d, pending >>= d) {
        for (; bits < d; bits += 8) {
            pending |= (uint32_t)*packed++ << bits;
        }
        const int32_t v = (int32_t)(((pending & ((1U << d) - 1)) * Q + (1U << d) / 2) >> d);
        byte = byte >> 1 | compressed(v - w[i], 1) << 7;
        message[i / 8] = (uint8_t)byte;
    }
}

/* Without the barrier, a compiler may turn a product with one bit into a branch. */
void pqlab_q3329_add_message_portable(int16_t a[256], const uint8_t message[32]) {
    for (size_t i = 0; i < N; i++) {
        const uint32_t bit = pqlab_ct_barrier(message[i / 8] >> i % 8 & 1U);
        a[i] = (int16_t)(a[i] + (int32_t)bit * ((Q + 1) / 2));
    }
}

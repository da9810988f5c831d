#ifdef PQLAB_BACKEND_NEON
#include "kernels/q3329_pack.h"

#include "kernels/neon/arithmetic.h"
#include "kernels/neon/q3329_unpack.h"

enum { N = PQLAB_Q3329_N, Q = PQLAB_Q3329 };

/* x w mod q in 0..q-1, for w in 0..q-1 and its `factor`. Barrett's product is below q in size. */
PQLAB_TEMPLATE uint16x8_t canonical(int16x8_t x, uint32_t factor) {
    const int16_t w = (int16_t)(((uint64_t)factor * Q + (1U << 31)) >> 32);
    const int16_t quotient = (int16_t)((factor + (1U << 16)) >> 17);
    const uint16x8_t product =
        vreinterpretq_u16_s16(barrett16(x, vdupq_n_s16(w), vdupq_n_s16(quotient)));
    return vminq_u16(product, product + Q);
}

void pqlab_q3329_pack_neon(uint8_t out[384], const int16_t a[256], uint32_t factor) {
    for (size_t i = 0; i < N; i += 16, out += 24) {
        const int16x8x2_t pairs = vld2q_s16(a + i);
        const uint16x8_t even = canonical(pairs.val[0], factor);
        const uint16x8_t odd = canonical(pairs.val[1], factor);
        const uint8x8x3_t bytes = {
            {vmovn_u16(even), vmovn_u16(vsliq_n_u16(even >> 8, odd, 4)), vshrn_n_u16(odd, 4)}};
        vst3_u8(out, bytes);
    }
}

void pqlab_q3329_unpack_neon(int16_t out[], const uint8_t *in, size_t length) {
    for (const int16_t *end = out + length; out < end; out += 16, in += 24) {
        const uint16x8x2_t values = unpack_group(in);
        vst1q_s16(out, vreinterpretq_s16_u16(values.val[0]));
        vst1q_s16(out + 8, vreinterpretq_s16_u16(values.val[1]));
    }
}

uint32_t pqlab_q3329_unreduced_neon(const uint8_t in[], size_t length) {
    uint16x8_t largest = vdupq_n_u16(0);
    for (; length > 0; length -= 16, in += 24) {
        const uint16x8x2_t values = unpack_group(in);
        largest = vmaxq_u16(largest, vmaxq_u16(values.val[0], values.val[1]));
    }
    return (uint32_t)(Q - 1 - vmaxvq_u16(largest)) >> 31;
}

/* Eight coefficients, compressed in their low d bits. 2^d x / q lies at least 1 / 2 q from a tie,
 * and a reciprocal of 31 bits errs by less. */
PQLAB_TEMPLATE uint16x8_t compressed(int16x8_t x, unsigned d) {
    const int32_t reciprocal = (int32_t)((((UINT64_C(1) << 43) / Q >> (11 - d)) + 1) >> 1);
    const int32x4_t first = vqrdmulhq_n_s32(vmovl_s16(vget_low_s16(x)), reciprocal);
    const int32x4_t second = vqrdmulhq_n_s32(vmovl_high_s16(x), reciprocal);
    return narrow(vreinterpretq_u32_s32(first), vreinterpretq_u32_s32(second));
}

void pqlab_q3329_compress_neon(uint8_t out[], const int16_t a[256], unsigned d) {
    bit_writer writer = start_writing(out, d);
    for (size_t i = 0; i < N; i += 8) {
        write_eight(&writer, compressed(vld1q_s16(a + i), d));
    }
}

uint32_t pqlab_q3329_mismatch_neon(const uint8_t packed[], const int16_t a[256], unsigned d) {
    bit_reader reader = start_reading(packed, d);
    uint16x8_t differs = vdupq_n_u16(0);
    for (size_t i = 0; i < N; i += 8) {
        const uint32x4x2_t fields = read_fields(&reader);
        differs |= narrow(fields.val[0], fields.val[1]) ^ compressed(vld1q_s16(a + i), d);
    }
    return vmaxvq_u16(differs & vdupq_n_u16((uint16_t)((1U << d) - 1)));
}

/* The next eight fields, decompressed. */
PQLAB_TEMPLATE int16x8_t decompressed(bit_reader *reader, unsigned d) {
    const uint32x4x2_t fields = read_fields(reader);
    const uint16x8_t fractions =
        vshlq_u16(narrow(fields.val[0], fields.val[1]), vdupq_n_s16((int16_t)(15 - d)));
    return vqrdmulhq_n_s16(vreinterpretq_s16_u16(fractions & 0x7fff), Q);
}

void pqlab_q3329_decompress_neon(int16_t out[256], const uint8_t *in, unsigned d) {
    bit_reader reader = start_reading(in, d);
    for (size_t i = 0; i < N; i += 8) {
        vst1q_s16(out + i, decompressed(&reader, d));
    }
}

void pqlab_q3329_decode_neon(uint8_t message[32], const int16_t w[256], unsigned d,
                             const uint8_t *packed) {
    bit_reader reader = start_reading(packed, d);
    for (size_t i = 0; i < N; i += 8) {
        const uint16x8_t bits = compressed(decompressed(&reader, d) - vld1q_s16(w + i), 1);
        message[i / 8] = (uint8_t)mask_bits(vtstq_u16(bits, vdupq_n_u16(1)));
    }
}

void pqlab_q3329_add_message_neon(int16_t a[256], const uint8_t message[32]) {
    const int16x8_t bits = {1, 2, 4, 8, 16, 32, 64, 128};
    for (size_t i = 0; i < N / 8; i++, a += 8) {
        const uint16x8_t set = vtstq_s16(vreinterpretq_s16_u8(vld1q_dup_u8(message + i)), bits);
        vst1q_s16(a, vaddq_s16(vld1q_s16(a), vreinterpretq_s16_u16(set & (Q + 1) / 2)));
    }
}

#endif

#ifdef PQLAB_BACKEND_NEON
#include "kernels/fields.h"

#include "kernels/neon/bits.h"

enum { N = 256 };

void pqlab_fields_unpack_neon(int32_t out[256], const uint8_t *in, unsigned width, unsigned keep) {
    const int32x4_t up = vdupq_n_s32(32 - (int32_t)keep);
    bit_reader reader = start_reading(in, width);
    reader.shifts[0] += up;
    reader.shifts[1] += up;
    for (const int32_t *end = out + N; out < end; out += 8) {
        const uint32x4x2_t fields = read_fields(&reader);
        vst1q_s32(out, vshlq_s32(vreinterpretq_s32_u32(fields.val[0]), -up));
        vst1q_s32(out + 4, vshlq_s32(vreinterpretq_s32_u32(fields.val[1]), -up));
    }
}

/* Each half of a field goes to a byte of its own, whose bits are counted. */
void pqlab_fields_binomial_neon(int32_t out[256], const uint8_t *in, unsigned width) {
    const uint8x8_t mask = vdup_n_u8((uint8_t)((1U << width / 2) - 1));
    const int16x8_t down = vdupq_n_s16((int16_t)(0 - (int)width / 2));
    bit_reader reader = start_reading(in, width);
    for (const int32_t *end = out + N; out < end; out += 8) {
        const uint32x4x2_t words = read_fields(&reader);
        const uint16x8_t fields = narrow(words.val[0], words.val[1]);
        const int16x8_t values = vreinterpretq_s16_u16(vsubl_u8(
            vcnt_u8(vmovn_u16(fields) & mask), vcnt_u8(vmovn_u16(vshlq_u16(fields, down)) & mask)));
        vst1q_s32(out, vmovl_s16(vget_low_s16(values)));
        vst1q_s32(out + 4, vmovl_high_s16(values));
    }
}

void pqlab_fields_round_neon(uint8_t out[], const uint16_t in[256], unsigned bits, unsigned width) {
    const int16x8_t down = vdupq_n_s16((int16_t)((int)width - (int)bits));
    bit_writer writer = start_writing(out, width);
    for (size_t i = 0; i < N; i += 8) {
        write_eight(&writer, vrshlq_u16(vld1q_u16(in + i), down));
    }
}

#endif

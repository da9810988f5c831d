#ifdef PQLAB_BACKEND_NEON
#include "kernels/saber_mismatch.h"

#include "kernels/neon/bits.h"

uint32_t pqlab_saber_mismatch_neon(const uint8_t packed[], const int32_t a[256], unsigned width,
                                   const uint8_t message[32]) {
    const int16x8_t down = vdupq_n_s16((int16_t)(width == 10 ? -3 : (int)width - 10));
    const uint16x8_t bits = {1, 2, 4, 8, 16, 32, 64, 128};
    bit_reader reader = start_reading(packed, width);
    uint16x8_t differs = vdupq_n_u16(0);
    for (size_t i = 0; i < 256 / 8; i++, a += 8) {
        const uint32x4x2_t fields = read_fields(&reader);
        uint16x8_t values =
            narrow(vreinterpretq_u32_s32(vld1q_s32(a)), vreinterpretq_u32_s32(vld1q_s32(a + 4))) +
            4;
        if (width != 10) {
            values ^= vtstq_u16(vreinterpretq_u16_u8(vld1q_dup_u8(message + i)), bits) & 512;
        }
        differs |= narrow(fields.val[0], fields.val[1]) ^ vshlq_u16(values, down);
    }
    return vmaxvq_u16(differs & vdupq_n_u16((uint16_t)((1U << width) - 1)));
}

#endif

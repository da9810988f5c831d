#ifdef PQLAB_BACKEND_NEON
#include "kernels/pack23.h"

#include "kernels/neon/bits.h"

enum { N = 256, T1_BITS = 10, T0_BITS = 13, T0_TOP = 1 << (T0_BITS - 1) };

static uint32x4_t top_of(size_t width) {
    return vdupq_n_u32(width == T1_BITS ? 0 : (1U << width) >> (width <= 4 ? 2 : 1));
}

PQLAB_TEMPLATE uint32x4_t load(const int32_t *a) {
    return vreinterpretq_u32_s32(vld1q_s32(a));
}

void pqlab_pack23_neon(uint8_t out[], const int32_t a[256], size_t width) {
    const uint32x4_t top = top_of(width);
    bit_writer writer = start_writing(out, width);
    if (width > T0_BITS) {
        for (size_t i = 0; i < N; i += 4) {
            write_four(&writer, top - load(a + i));
        }
    } else {
        for (size_t i = 0; i < N; i += 8) {
            write_eight(&writer, narrow(top - load(a + i), top - load(a + i + 4)));
        }
    }
}

PQLAB_TEMPLATE void unpack(int32_t *a, const uint8_t *in, size_t width, size_t vectors) {
    const uint32x4_t top = top_of(width);
    const uint32_t unit = width == T1_BITS ? 1U << T0_BITS : 1;
    bit_reader reader = start_reading(in, width);
    for (const int32_t *end = a + N; a < end;) {
        const uint32x4x2_t fields = read_fields(&reader);
        PQLAB_UNROLLED
        for (size_t i = 0; i < vectors; i++, a += 4) {
            const uint32x4_t field = fields.val[i] & ((1U << width) - 1);
            vst1q_s32(a, vreinterpretq_s32_u32(vmlsq_n_u32(top, field, unit)));
        }
    }
}

void pqlab_unpack23_neon(int32_t a[256], const uint8_t *in, size_t width) {
    if (width > T0_BITS) {
        unpack(a, in, width, 1);
    } else {
        unpack(a, in, width, 2);
    }
}

PQLAB_TEMPLATE uint32x4_t residues(const int32_t *t) {
    return vminq_u32(load(t), load(t) + PQLAB_NTT23_Q);
}

void pqlab_pack23_split_neon(uint8_t t1[], uint8_t t0[], const int32_t t[256]) {
    bit_writer high = start_writing(t1, T1_BITS);
    bit_writer low = start_writing(t0, T0_BITS);
    for (size_t i = 0; i < N; i += 8) {
        const uint32x4_t first = residues(t + i);
        const uint32x4_t second = residues(t + i + 4);
        write_eight(&high,
                    narrow((first + (T0_TOP - 1)) >> T0_BITS, (second + (T0_TOP - 1)) >> T0_BITS));
        write_eight(&low, T0_TOP - narrow(first, second));
    }
}

#endif

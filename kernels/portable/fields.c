#include "kernels/fields.h"

#if PQLAB_VECTOR_FIELDS

enum { N = 256 };

static uint32_t field(const uint8_t *in, size_t index, unsigned width) {
    const size_t first = index * width;
    uint32_t bits = 0;
    for (size_t byte = (first + width + 7) / 8; byte-- > first / 8;) {
        bits = bits << 8 | in[byte];
    }
    return bits >> first % 8;
}

void pqlab_fields_unpack_portable(int32_t out[256], const uint8_t *in, unsigned width,
                                  unsigned keep) {
    for (size_t i = 0; i < N; i++) {
        out[i] = (int32_t)(field(in, i, width) << (32 - keep)) >> (32 - keep);
    }
}

void pqlab_fields_binomial_portable(int32_t out[256], const uint8_t *in, unsigned width) {
    for (size_t i = 0; i < N; i++) {
        const uint32_t bits = field(in, i, width);
        int32_t value = 0;
        for (unsigned bit = 0; bit < width / 2; bit++) {
            value += (int32_t)(bits >> bit & 1) - (int32_t)(bits >> (width / 2 + bit) & 1);
        }
        out[i] = value;
    }
}

void pqlab_fields_round_portable(uint8_t out[], const uint16_t in[256], unsigned bits,
                                 unsigned width) {
    uint32_t pending = 0;
    for (size_t i = 0, held = 0; i < N; i++) {
        const uint32_t rounded = ((in[i] >> (bits - width - 1)) + 1U) >> 1;
        pending |= (rounded & ((1U << width) - 1)) << held;
        for (held += width; held >= 8; held -= 8, pending >>= 8) {
            *out++ = (uint8_t)pending;
        }
    }
}

#endif

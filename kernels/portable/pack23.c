#include "kernels/pack23.h"

#include "kernels/bytes.h"
#include "kernels/ct.h"

enum { N = 256, T1_BITS = 10, T0_BITS = 13 };

typedef struct {
    uint8_t *out;
    uint32_t pending;
    size_t bits;
} writer;

static void put(writer *w, uint32_t value, size_t width) {
    w->pending |= (value & ((UINT32_C(1) << width) - 1)) << w->bits;
    for (w->bits += width; w->bits >= 8; w->bits -= 8) {
        *w->out++ = (uint8_t)w->pending;
        w->pending >>= 8;
    }
}

static int32_t top_of(size_t width) {
    return width == T1_BITS ? 0 : (INT32_C(1) << width) >> (width <= 4 ? 2 : 1);
}

void pqlab_pack23_portable(uint8_t out[], const int32_t a[256], size_t width) {
    writer w = {out, 0, 0};
    for (size_t i = 0; i < N; i++) {
        put(&w, (uint32_t)top_of(width) - (uint32_t)a[i], width);
    }
}

void pqlab_unpack23_portable(int32_t a[256], const uint8_t *in, size_t width) {
    const uint32_t mask = (UINT32_C(1) << width) - 1;
    const int32_t top = top_of(width);
    const int32_t weight = width == T1_BITS ? 1 << T0_BITS : 1;
    uint32_t pending = 0;
    for (size_t i = 0, bits = 0; i < N; i++, bits -= width) {
        uint32_t field = pending;
        pending >>= width;
        if (bits < width) {
            const uint32_t word = pqlab_load32(in);
            in += sizeof word;
            field |= word << bits;
            pending = word >> (width - bits);
            bits += 32;
        }
        a[i] = top - weight * (int32_t)(field & mask);
    }
}

void pqlab_pack23_split_portable(uint8_t t1[], uint8_t t0[], const int32_t t[256]) {
    writer high = {t1, 0, 0};
    writer low = {t0, 0, 0};
    for (size_t i = 0; i < N; i++) {
        const int32_t residue = t[i] + (PQLAB_NTT23_Q & pqlab_ct_sign(t[i]));
        put(&high, (uint32_t)(residue + top_of(T0_BITS) - 1) >> T0_BITS, T1_BITS);
        put(&low, (uint32_t)(top_of(T0_BITS) - residue), T0_BITS);
    }
}

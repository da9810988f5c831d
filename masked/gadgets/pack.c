/* Shares as bytes. */
#include "kernels/bits.h"
#include "masked/gadgets/poly.h"

#define WIDTHS(X) X(1) X(3) X(4) X(5) X(6) X(8) X(10) X(11) X(12) X(13)

PQLAB_TEMPLATE void pack(uint8_t *out, const uint16_t *in, unsigned width) {
    PQLAB_ROLLED
    for (size_t run = 0; run < PQLAB_BITS_RUNS; run++, out += (size_t)4 * width) {
        uint32_t word = 0;
        PQLAB_UNROLLED
        for (size_t i = 0; i < PQLAB_BITS_RUN; i++) {
            pqlab_bits_put(out, &word, i, width, *in++);
        }
    }
}

void pqlab_share_unpack_portable(pqlab_share *out, const uint8_t *in, unsigned width) {
    for (size_t run = 0; run < PQLAB_BITS_RUNS; run++, in += (size_t)4 * width) {
        uint32_t words[PQLAB_SHARE_PLANES] = {0};
        for (size_t i = 0; i < width; i++) {
            words[i] = pqlab_load32(in + 4 * i);
        }
        for (size_t i = 0; i < PQLAB_BITS_RUN; i++) {
            out->coefficient[run * PQLAB_BITS_RUN + i] =
                (uint16_t)(pqlab_bits_field(words, i, width) & ((1U << width) - 1));
        }
    }
}

#define PACK(bits)                                                                                 \
    if (width == (bits)) {                                                                         \
        pack(out, in->coefficient, bits);                                                          \
    }

void pqlab_share_pack(uint8_t *out, const pqlab_share *in, unsigned width) {
    WIDTHS(PACK);
}

PQLAB_PHASE void pack_share(uint8_t *out, const pqlab_share *in, unsigned width) {
    pqlab_share_pack(out, in, width);
}

PQLAB_PHASE void pack_planes(uint8_t *out, pqlab_share *in, unsigned width) {
    pqlab_share_from_planes(in, width);
    pqlab_share_pack(out, in, width);
}

void pqlab_masked_unpack(pqlab_masked_poly *out, const uint8_t *in0, const uint8_t *in1,
                         unsigned width) {
    PQLAB_RUN_KERNEL(pqlab_share_unpack(&out->share[0], in0, width));
    PQLAB_RUN_KERNEL(pqlab_share_unpack(&out->share[1], in1, width));
}

void pqlab_masked_pack(uint8_t *out0, uint8_t *out1, const pqlab_masked_poly *in, unsigned width) {
    PQLAB_RUN(pack_share(out0, &in->share[0], width));
    PQLAB_RUN(pack_share(out1, &in->share[1], width));
}

void pqlab_masked_pack_planes(uint8_t *out0, uint8_t *out1, pqlab_masked_poly *in, unsigned width) {
    PQLAB_RUN(pack_planes(out0, &in->share[0], width));
    PQLAB_RUN(pack_planes(out1, &in->share[1], width));
}

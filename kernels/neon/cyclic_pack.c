#ifdef PQLAB_BACKEND_NEON
#include "kernels/cyclic_pack.h"

#include "kernels/neon/arithmetic.h"
#include "kernels/neon/bits.h"

/* A step takes eight coefficients, and every count leaves a tail of four. The steps with 16 bytes
 * ahead have a loop of their own, from which the compiler drops the check for the end. */
enum { STEP = 8, TAIL = 4 };

/* Where the last 16 bytes start. */
PQLAB_TEMPLATE size_t last_vector(size_t count, unsigned bits) {
    return (count * bits + 7) / 8 - 16;
}

PQLAB_TEMPLATE uint16x8_t tail_of(uint16x8_t fields) {
    return vcombine_u16(vget_low_u16(fields), vdup_n_u16(0));
}

void pqlab_cyclic_pack_neon(uint8_t out[], const uint16_t *in, size_t count, unsigned bits) {
    bit_writer writer = start_writing(out, bits);
    writer.last = out + last_vector(count, bits);
    const uint16_t *tail = in + count - TAIL;
    for (; writer.next <= writer.last; in += STEP) {
        write_eight(&writer, vld1q_u16(in));
    }
    for (; in != tail; in += STEP) {
        write_eight(&writer, vld1q_u16(in));
    }
    write_eight(&writer, tail_of(vld1q_u16(in)));
}

/* Stores the next fields, and returns them. */
PQLAB_TEMPLATE uint16x8_t unpack_step(uint16_t *out, bit_reader *reader, uint16x8_t mask) {
    const uint32x4x2_t words = read_fields(reader);
    const uint16x8_t fields = narrow(words.val[0], words.val[1]) & mask;
    vst1q_u16(out, fields);
    return fields;
}

uint32_t pqlab_cyclic_unpack_neon(uint16_t out[], const uint8_t *in, size_t count, unsigned bits) {
    bit_reader reader = start_reading(in, bits);
    reader.last = in + last_vector(count, bits);
    const uint16x8_t mask = vdupq_n_u16((uint16_t)((1U << bits) - 1));
    const uint16x8_t zero = PQLAB_OPAQUE(vdupq_n_u16(0));
    const uint16_t *tail = out + count - TAIL;
    const uint16_t *end = out + PQLAB_CYCLIC_LENGTH;
    uint16x8_t sums = zero;
    for (; reader.next <= reader.last; out += STEP) {
        sums += unpack_step(out, &reader, mask);
    }
    for (; out != tail; out += STEP) {
        sums += unpack_step(out, &reader, mask);
    }
    sums += unpack_step(out, &reader, tail_of(mask));
    for (out += STEP; out != end; out += STEP) {
        vst1q_u16(out, zero);
    }
    return vaddvq_u16(sums);
}
#endif

/* Pack_w of kernels/bits.h on vectors, eight fields in w bytes at a time. Nothing is read or
 * written beyond the polynomial's 32 w bytes, and no branch or address depends on the data. */
#ifndef PQLAB_KERNELS_NEON_BITS_H
#define PQLAB_KERNELS_NEON_BITS_H

#include <arm_neon.h>

#include "kernels/bits.h"

PQLAB_TEMPLATE uint8x16_t byte_numbers(void) {
    return (uint8x16_t){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
}

/* The low halves of eight words. */
PQLAB_TEMPLATE uint16x8_t narrow(uint32x4_t first, uint32x4_t second) {
    return vuzp1q_u16(vreinterpretq_u16_u32(first), vreinterpretq_u16_u32(second));
}

/* Bit i is that of lane i, which is 0 or all ones. */
PQLAB_TEMPLATE unsigned mask_bits(uint16x8_t masks) {
    return vaddvq_u16(vandq_u16(masks, (uint16x8_t){1, 2, 4, 8, 16, 32, 64, 128}));
}

typedef struct {
    const uint8_t *next;
    const uint8_t *last; /* the last place with 16 bytes ahead */
    size_t step;
    uint8x16_t bytes[2]; /* of each field, for the first four and the second four */
    int32x4_t shifts[2];
} bit_reader;

/* For a width up to 13, or else for 18 or 20, which give only four fields in each step. */
PQLAB_TEMPLATE bit_reader start_reading(const uint8_t *in, size_t width) {
    bit_reader reader = {.next = in, .last = in + 32 * width - 16};
    reader.step = width > 16 ? width / 2 : width;
    PQLAB_UNROLLED
    for (uint32_t half = 0; half < 2; half++) {
        const uint32x4_t starts = ((uint32x4_t){0, 1, 2, 3} + 4 * half) * (uint32_t)width;
        reader.bytes[half] = vreinterpretq_u8_u32((starts >> 3) * 0x01010101 + 0x03020100);
        reader.shifts[half] = -vreinterpretq_s32_u32(starts & 7);
    }
    return reader;
}

/* The next fields. The bits above each are arbitrary. */
PQLAB_TEMPLATE uint32x4x2_t read_fields(bit_reader *reader) {
    uint8x16_t bytes;
    if (__builtin_expect(reader->next <= reader->last, 1)) {
        bytes = vld1q_u8(reader->next);
    } else {
        bytes = vqtbl1q_u8(vld1q_u8(reader->last),
                           byte_numbers() + vdupq_n_u8((uint8_t)(reader->next - reader->last)));
    }
    reader->next += reader->step;
    uint32x4x2_t fields;
    PQLAB_UNROLLED
    for (size_t half = 0; half < 2; half++) {
        const uint8x16_t spread = vqtbl1q_u8(bytes, reader->bytes[half]);
        fields.val[half] = vshlq_u32(vreinterpretq_u32_u8(spread), reader->shifts[half]);
    }
    return fields;
}

typedef struct {
    uint8_t *next;
    uint8_t *last;
    size_t width;
    size_t step;
    int64x2_t shifts;    /* that put the second 64-bit lane at its place within a byte */
    uint8x16_t bytes[2]; /* that each of the two lanes gives */
} bit_writer;

/* For write_eight with a width up to 13, or else for write_four with 18 or 20. */
PQLAB_TEMPLATE bit_writer start_writing(uint8_t *out, size_t width) {
    bit_writer writer = {.next = out, .last = out + 32 * width - 16, .width = width};
    writer.step = width > 16 ? width / 2 : width;
    const uint8x16_t numbers = byte_numbers();
    const uint8x16_t start = vdupq_n_u8((uint8_t)(writer.step / 2));
    writer.shifts = (int64x2_t){0, (int64_t)(writer.step % 2 * 4)};
    writer.bytes[0] = numbers | vcgtq_u8(numbers, vdupq_n_u8(7));
    writer.bytes[1] = (numbers + 8 - start) | vcltq_u8(numbers, start);
    return writer;
}

/* Writes four fields of `width` bits, which is twice the writer's or the same. It may overwrite the
 * 16 bytes from where they start. */
PQLAB_TEMPLATE void write_words(bit_writer *writer, uint32x4_t fields, size_t width) {
    uint64x2_t halves = vreinterpretq_u64_u32(fields);
    halves = vmlsl_n_u32(halves, vshrn_n_u64(halves, 32), 0U - (1U << width));
    const uint8x16_t both = vreinterpretq_u8_u64(vshlq_u64(halves, writer->shifts));
    const uint8x16_t bytes =
        vqtbl1q_u8(both, writer->bytes[0]) | vqtbl1q_u8(both, writer->bytes[1]);
    if (__builtin_expect(writer->next <= writer->last, 1)) {
        vst1q_u8(writer->next, bytes);
    } else {
        const uint8x16_t beyond = vdupq_n_u8((uint8_t)(writer->next - writer->last));
        vst1q_u8(writer->last, vqtbx1q_u8(vld1q_u8(writer->last), bytes, byte_numbers() - beyond));
    }
    writer->next += writer->step;
}

/* Each writes the low bits of its lanes. */
PQLAB_TEMPLATE void write_four(bit_writer *writer, uint32x4_t fields) {
    write_words(writer, fields & ((1U << writer->width) - 1), writer->width);
}

PQLAB_TEMPLATE void write_eight(bit_writer *writer, uint16x8_t fields) {
    const uint32_t unit = 1U << writer->width;
    const uint32x4_t pairs = vreinterpretq_u32_u16(fields & vdupq_n_u16((uint16_t)(unit - 1)));
    write_words(writer, vmlsq_n_u32(pairs, pairs >> 16, 0x10000 - unit), 2 * writer->width);
}

#endif

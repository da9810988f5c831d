#ifdef PQLAB_BACKEND_NEON
#include "kernels/trits.h"

#include "kernels/ct.h"
#include "kernels/neon/arithmetic.h"
#include "kernels/neon/bits.h"

/* A step takes 16 bytes. The last step of a byte string overlaps the one before, so that it ends
 * with the string. Tables lie in registers, where a look-up makes no address. */
enum { STEP = 16, LAST_PACK4_STEP = PQLAB_TRITS_PACK4_BYTES - STEP };

/* The constant vector of f(first, argument) to f(first + 15, argument). */
#define FOUR(f, i, argument)                                                                       \
    f(i, argument), f((i) + 1, argument), f((i) + 2, argument), f((i) + 3, argument)
#define LANES(f, first, argument)                                                                  \
    ((uint8x16_t){FOUR(f, first, argument), FOUR(f, (first) + 4, argument),                        \
                  FOUR(f, (first) + 8, argument), FOUR(f, (first) + 12, argument)})

#define TRIT(i, unit) ((uint8_t)(((i) / (unit) + 1) % 3 - 1))
#define TRIT_OF_FIELD(i, unit) ((uint8_t)((i) / (unit) % 4 == 3 ? 0 : (i) / (unit) % 4 - 1))
#define PLACE_OF_TRIT(i, vector) ((STEP * (vector) + (i)) % 5 * STEP + (STEP * (vector) + (i)) / 5)

/* The table of the digit of weight `unit`, as a trit, for numbers below 32. */
#define TRIT_TABLE(unit) ((uint8x16x2_t){{LANES(TRIT, 0, unit), LANES(TRIT, STEP, unit)}})

PQLAB_TEMPLATE uint8x16_t times(uint8_t constant) {
    return PQLAB_OPAQUE(vdupq_n_u8(constant));
}

static void clear_from(int8_t *out, size_t count) {
    uint8_t *next = (uint8_t *)out + count / STEP * STEP;
    const uint8_t *end = (uint8_t *)out + PQLAB_TRITS_LENGTH;
    if (count % STEP != 0) {
        vst1q_u8(next, vld1q_u8(next) & vcltq_u8(byte_numbers(), vdupq_n_u8(count % STEP)));
        next += STEP;
    }
    for (const uint8x16_t zero = times(0); next != end; next += STEP) {
        vst1q_u8(next, zero);
    }
}

/* The bytes at `places` among the 80 of five vectors. */
PQLAB_TEMPLATE uint8x16_t pick(uint8x16x4_t four, uint8x16_t fifth, uint8x16_t places) {
    return vqtbx1q_u8(vqtbl4q_u8(four, places), fifth, places - 4 * STEP);
}

PQLAB_TEMPLATE void pack5_step(uint8_t *out, const int8_t *in) {
    const uint8x16x4_t four = vld1q_u8_x4((const uint8_t *)in);
    const uint8x16_t fifth = vld1q_u8((const uint8_t *)in + sizeof four);
    uint8x16_t sum = vdupq_n_u8(0);
    PQLAB_UNROLLED
    for (uint8_t k = 5; k-- > 0;) {
        const uint8x16_t digits = vminq_u8(pick(four, fifth, byte_numbers() * 5 + k), times(2));
        sum = k == 4 ? digits : vmlaq_u8(digits, sum, times(3));
    }
    vst1q_u8(out, sum);
}

void pqlab_trits_pack5_neon(uint8_t out[], const int8_t *in, size_t count) {
    const size_t last = (count + 4) / 5 - STEP;
    for (size_t i = 0; i < last; i += STEP) {
        pack5_step(out + i, in + 5 * i);
    }
    pack5_step(out + last, in + 5 * last);
}

PQLAB_TEMPLATE void unpack5_step(int8_t *out, const uint8_t *in) {
    const uint8x16_t bytes = vld1q_u8(in);
    const uint8x16_t reciprocal = times(19); /* 19 / 512 divides any byte by 27 */
    const uint16x8_t first = vmull_u8(vget_low_u8(bytes), vget_low_u8(reciprocal));
    const uint16x8_t second = vmull_high_u8(bytes, reciprocal);
    const uint8x16_t high =
        vuzp2q_u8(vreinterpretq_u8_u16(first), vreinterpretq_u8_u16(second)) >> 1;
    const uint8x16_t low = vmlsq_u8(bytes, high, times(27));
    const uint8x16x4_t four = {{vqtbl2q_u8(TRIT_TABLE(1), low), vqtbl2q_u8(TRIT_TABLE(3), low),
                                vqtbl2q_u8(TRIT_TABLE(9), low),
                                vqtbl1q_u8(LANES(TRIT, 0, 1), high)}};
    const uint8x16_t fifth = vqtbl1q_u8(LANES(TRIT, 0, 3), high);
    const uint8x16_t places[5] = {LANES(PLACE_OF_TRIT, 0, 0), LANES(PLACE_OF_TRIT, 0, 1),
                                  LANES(PLACE_OF_TRIT, 0, 2), LANES(PLACE_OF_TRIT, 0, 3),
                                  LANES(PLACE_OF_TRIT, 0, 4)};
    PQLAB_UNROLLED
    for (size_t k = 0; k < 5; k++) {
        vst1q_u8((uint8_t *)out + STEP * k, pick(four, fifth, places[k]));
    }
}

void pqlab_trits_unpack5_neon(int8_t out[], const uint8_t *in, size_t count) {
    const size_t last = (count + 4) / 5 - STEP;
    for (size_t i = 0; i < last; i += STEP) {
        unpack5_step(out + 5 * i, in + i);
    }
    unpack5_step(out + 5 * last, in + last);
    clear_from(out, count);
}

/* The bits of the last step that are not spare. */
PQLAB_TEMPLATE uint8x16_t used_bits(void) {
    return vsetq_lane_u8(3, vdupq_n_u8(0xff), STEP - 1);
}

/* Four trits of zero. */
PQLAB_TEMPLATE uint8x16_t zero_fields(void) {
    return vdupq_n_u8(0x55);
}

PQLAB_TEMPLATE uint8x16_t pack4_step(const int8_t *in) {
    const uint8x16x4_t trits = vld4q_u8((const uint8_t *)in);
    const uint8x16_t low = vmlaq_u8(trits.val[0] + zero_fields(), trits.val[1], times(4));
    return vmlaq_u8(vmlaq_u8(low, trits.val[2], times(16)), trits.val[3], times(64));
}

void pqlab_trits_pack4_neon(uint8_t out[], const int8_t *in) {
    for (size_t i = 0; i < LAST_PACK4_STEP; i += STEP) {
        vst1q_u8(out + i, pack4_step(in + 4 * i));
    }
    vst1q_u8(out + LAST_PACK4_STEP, pack4_step(in + 4 * (size_t)LAST_PACK4_STEP) & used_bits());
}

/* Returns a set bit at the bottom of each field that is 3. */
PQLAB_TEMPLATE uint8x16_t unpack4_step(int8_t *out, uint8x16_t bytes) {
    const uint8x16_t first = LANES(TRIT_OF_FIELD, 0, 1);
    const uint8x16_t second = LANES(TRIT_OF_FIELD, 0, 4);
    const uint8x16x4_t trits = {{vqtbl1q_u8(first, bytes & 15), vqtbl1q_u8(second, bytes & 15),
                                 vqtbl1q_u8(first, bytes >> 4), vqtbl1q_u8(second, bytes >> 4)}};
    vst4q_u8((uint8_t *)out, trits);
    return bytes & bytes >> 1;
}

uint32_t pqlab_trits_unpack4_neon(int8_t out[], const uint8_t *in) {
    const uint8x16_t last = vbslq_u8(used_bits(), vld1q_u8(in + LAST_PACK4_STEP), zero_fields());
    uint8x16_t threes = unpack4_step(out + 4 * (size_t)LAST_PACK4_STEP, last);
    for (size_t i = 0; i < LAST_PACK4_STEP; i += STEP) {
        threes |= unpack4_step(out + 4 * i, vld1q_u8(in + i));
    }
    clear_from(out, 4 * (size_t)PQLAB_TRITS_PACK4_BYTES);
    return pqlab_ct_nonzero(vmaxvq_u8(threes & 0x55));
}

/* 16 is 1 mod 3, so the sum of a byte's nibbles will do. */
PQLAB_TEMPLATE void from_bytes_step(int8_t *out, const uint8_t *in, uint8x16x2_t table) {
    const uint8x16_t bytes = vld1q_u8(in);
    vst1q_u8((uint8_t *)out, vqtbl2q_u8(table, vsraq_n_u8(bytes & 15, bytes, 4)));
}

void pqlab_trits_from_bytes_neon(int8_t out[], const uint8_t *in, size_t count) {
    uint8x16x2_t table = TRIT_TABLE(1);
    table.val[0] = PQLAB_OPAQUE(table.val[0]); /* or each step loads it again */
    table.val[1] = PQLAB_OPAQUE(table.val[1]);
    const size_t last = count - STEP;
    for (size_t i = 0; i < last; i += STEP) {
        from_bytes_step(out + i, in + i, table);
    }
    from_bytes_step(out + last, in + last, table);
    clear_from(out, count);
}

PQLAB_TEMPLATE uint8x16_t low_bytes(int16x8_t first, int16x8_t second) {
    return vuzp1q_u8(vreinterpretq_u8_s16(first), vreinterpretq_u8_s16(second));
}

void pqlab_trits_reduce_neon(int8_t out[], const int16_t *in, size_t count) {
    enum { THIRD = 10923 }; /* of 2^15: rounds to the nearest third below 2^14 */
    for (size_t i = 0; i < count; i += STEP, in += STEP) {
        const int16x8_t first = vld1q_s16(in);
        const int16x8_t second = vld1q_s16(in + STEP / 2);
        const uint8x16_t thirds =
            low_bytes(vqrdmulhq_n_s16(first, THIRD), vqrdmulhq_n_s16(second, THIRD));
        vst1q_u8((uint8_t *)out + i, vmlsq_u8(low_bytes(first, second), thirds, times(3)));
    }
    clear_from(out, count);
}
#endif

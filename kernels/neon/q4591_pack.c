#ifdef PQLAB_BACKEND_NEON
#include "kernels/q4591_pack.h"

#include "kernels/neon/arithmetic.h"
#include "kernels/q4591_radix.h"

/* A step takes eight pairs, and the last step of a pass overruns it: the last value and the passes
 * that come after overwrite the excess. The three shortest passes have three such pairs between
 * them, and lie too near the end of the bytes for a step, so they are scalar. */
enum { STEP = 8, VECTOR_PASSES = 7, PAIRS = PQLAB_Q4591_DEGREE / 2, LAST = PQLAB_Q4591_DEGREE - 1 };

/* What a pass has on its long side. */
typedef enum { VALUES, EXACT, ROUNDED } form;

PQLAB_TEMPLATE size_t steps_of(size_t pairs) {
    return (pairs + STEP - 1) / STEP;
}

PQLAB_TEMPLATE const pqlab_radix_pass *table_of(form kind) {
    return kind == ROUNDED ? pqlab_radix_rounded : pqlab_radix_exact;
}

PQLAB_TEMPLATE size_t first_size(form kind) {
    return kind == ROUNDED ? 1 : 2;
}

PQLAB_TEMPLATE uint16x8_t digits_of(uint16x8_t entries, form kind) {
    if (kind == ROUNDED) {
        const int16x8_t thirds = vqrdmulhq_n_s16(vreinterpretq_s16_u16(entries), 10923);
        return vreinterpretq_u16_s16(thirds) + PQLAB_Q4591_HALF / 3;
    }
    return kind == EXACT ? entries + PQLAB_Q4591_HALF : entries;
}

PQLAB_TEMPLATE uint16x8_t entries_of(uint16x8_t digits, form kind) {
    if (kind == ROUNDED) {
        digits *= PQLAB_OPAQUE(vdupq_n_u16(3));
    }
    return kind == VALUES ? digits : digits - PQLAB_Q4591_HALF;
}

PQLAB_TEMPLATE void join_pairs(uint8_t *out, uint16_t *rests, const uint16_t *in, size_t pairs,
                               uint16_t modulus, size_t size, form kind) {
    const uint16x8_t weight = vdupq_n_u16(modulus);
    for (const uint16_t *end = rests + pairs; rests < end; rests += STEP) {
        const uint16x8x2_t entries = vld2q_u16(in);
        const uint16x8_t a = digits_of(entries.val[0], kind);
        const uint16x8_t b = digits_of(entries.val[1], kind);
        const uint32x4_t first = vmull_u16(vget_low_u16(b), vget_low_u16(weight));
        const uint32x4_t second = vmull_high_u16(b, weight);
        const uint16x8_t low = vreinterpretq_u16_u32(vaddw_u16(first, vget_low_u16(a)));
        const uint16x8_t high = vreinterpretq_u16_u32(vaddw_high_u16(second, a));
        if (size == 1) {
            vst1_u8(out, vmovn_u16(vuzp1q_u16(low, high)));
            vst1q_u16(rests, vshrn_high_n_u32(vshrn_n_u32(vreinterpretq_u32_u16(low), 8),
                                              vreinterpretq_u32_u16(high), 8));
        } else {
            vst1q_u8(out, vreinterpretq_u8_u16(vuzp1q_u16(low, high)));
            vst1q_u16(rests, vuzp2q_u16(low, high));
        }
        in += 2 * (size_t)STEP;
        out += size * STEP;
    }
}

/* Every pass but the first, in place. */
static void encode_rest(uint8_t *out, uint16_t *values, const pqlab_radix_pass *table) {
    for (const pqlab_radix_pass *next = table + 1; next != table + PQLAB_RADIX_PASSES; next++) {
        const pqlab_radix_pass pass = *next;
        const size_t pairs = pqlab_radix_pairs(&pass);
        uint8_t *bytes = out + pass.offset;
        if (next >= table + VECTOR_PASSES) {
            pqlab_radix_join_pairs(bytes, values, &pass, pass.size);
        } else if (pass.size == 1) {
            join_pairs(bytes, values, values, pairs, pass.modulus, 1, VALUES);
        } else {
            join_pairs(bytes, values, values, pairs, pass.modulus, 2, VALUES);
        }
        values[pairs] = pqlab_radix_encode_last(out, values, &pass);
    }
    pqlab_radix_emit(out + table[PQLAB_RADIX_PASSES].offset, values[0], 2);
}

PQLAB_TEMPLATE void encode(uint8_t *out, const int16_t *in, form kind) {
    const uint16_t *entries = (const uint16_t *)in;
    uint16_t values[PQLAB_Q4591_LENGTH / 2] __attribute__((aligned(16)));
    join_pairs(out, values, entries, PAIRS, table_of(kind)->modulus, first_size(kind), kind);
    values[PAIRS] = digits_of(vld1q_u16(entries + LAST), kind)[0];
    encode_rest(out, values, table_of(kind));
    const uint16x8_t zero = PQLAB_OPAQUE(vdupq_n_u16(0));
    _Pragma("GCC unroll 48") for (size_t i = 0; i < PQLAB_Q4591_LENGTH / 2; i += STEP) {
        vst1q_u16(values + i, zero);
    }
    __asm__ volatile("" : : "r"(values) : "memory"); /* keeps those stores */
}

void pqlab_q4591_encode_neon(uint8_t out[], const int16_t *in) {
    encode(out, in, EXACT);
}

void pqlab_q4591_encode_rounded_neon(uint8_t out[], const int16_t *in) {
    encode(out, in, ROUNDED);
}

/* The exact quotients of the joined values with these halves. The product drops 31 bits. */
PQLAB_TEMPLATE uint16x8_t quotients(uint16x8_t low, uint16x8_t high, int32x4_t reciprocal,
                                    size_t size) {
    const int32x4_t first = vqdmulhq_s32(vreinterpretq_s32_u16(vzip1q_u16(low, high)), reciprocal);
    const int32x4_t second = vqdmulhq_s32(vreinterpretq_s32_u16(vzip2q_u16(low, high)), reciprocal);
    return vreinterpretq_u16_s16(size == 1 ? vshrn_high_n_s32(vshrn_n_s32(first, 7), second, 7)
                                           : vshrn_high_n_s32(vshrn_n_s32(first, 11), second, 11));
}

/* Downwards, so that no pair lands on a value that is still to be split. */
PQLAB_TEMPLATE void split_pairs(uint16_t *values, const uint8_t *in, const pqlab_radix_pass *pass,
                                size_t size, form kind) {
    const uint16x8_t modulus = vdupq_n_u16(pass->modulus);
    const int32x4_t reciprocal = vdupq_n_s32(pass->neon_reciprocal);
    for (size_t i = STEP * steps_of(pqlab_radix_pairs(pass)); i > 0;) {
        i -= STEP;
        uint16x8_t high = vld1q_u16(values + i);
        uint16x8_t low;
        if (size == 1) {
            low = vsliq_n_u16(vmovl_u8(vld1_u8(in + i)), high, 8);
            high >>= 8;
        } else {
            low = vreinterpretq_u16_u8(vld1q_u8(in + 2 * i));
        }
        const uint16x8_t quotient = quotients(low, high, reciprocal, size);
        const uint16x8x2_t pair = {{entries_of(vmlsq_u16(low, quotient, modulus), kind),
                                    entries_of(vminq_u16(quotient, quotient - modulus), kind)}};
        vst2q_u16(values + 2 * i, pair);
    }
}

/* Undoes every pass but the first. */
static void decode_rest(uint16_t *values, const uint8_t *in, const pqlab_radix_pass *table) {
    values[0] = pqlab_radix_decode_root(in, table);
    for (const pqlab_radix_pass *next = table + PQLAB_RADIX_PASSES - 1; next != table; next--) {
        const pqlab_radix_pass pass = *next;
        const uint16_t rest = values[pqlab_radix_pairs(&pass)];
        if (next >= table + VECTOR_PASSES) {
            pqlab_radix_split_pairs(values, in + pass.offset, pass, pass.size);
        } else if (pass.size == 1) {
            split_pairs(values, in + pass.offset, &pass, 1, VALUES);
        } else {
            split_pairs(values, in + pass.offset, &pass, 2, VALUES);
        }
        pqlab_radix_decode_last(values, in, rest, &pass);
    }
}

PQLAB_TEMPLATE void decode(int16_t *out, const uint8_t *in, form kind) {
    uint16_t *values = (uint16_t *)out;
    decode_rest(values, in, table_of(kind));
    const uint16x8_t last = entries_of(vld1q_dup_u16(values + PAIRS), kind);
    split_pairs(values, in, table_of(kind), first_size(kind), kind);
    vst1q_u16(values + LAST, last & (uint16x8_t){UINT16_MAX});
}

void pqlab_q4591_decode_neon(int16_t out[], const uint8_t *in) {
    decode(out, in, EXACT);
}

void pqlab_q4591_decode_rounded_neon(int16_t out[], const uint8_t *in) {
    decode(out, in, ROUNDED);
}
#endif

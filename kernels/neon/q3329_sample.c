#ifdef PQLAB_BACKEND_NEON
#include "kernels/q3329_sample.h"

#include "kernels/neon/q3329_unpack.h"
#include "kernels/neon/rejection.h"

enum { N = PQLAB_Q3329_N };

size_t pqlab_q3329_accept_neon(int16_t out[], size_t wanted, const uint32_t *lanes, size_t groups) {
    size_t count = 0;
    do {
        const uint16x8x2_t candidates = unpack_group((const uint8_t *)lanes);
        PQLAB_UNROLLED
        for (size_t half = 0; half < 2; half++) {
            const size_t mask =
                mask_bits(vcltq_u16(candidates.val[half], vdupq_n_u16(PQLAB_Q3329)));
            vst1q_s16(out + count, keep_lanes(vreinterpretq_s16_u16(candidates.val[half]), mask));
            count += pqlab_neon_kept_count[mask];
        }
        lanes += PQLAB_Q3329_GROUP_WORDS;
    } while (--groups > 0 && count < wanted);
    return count;
}

void pqlab_q3329_multiply_block_neon(int16_t sum[256], const uint32_t lanes[42],
                                     const int16_t b[256], pqlab_q3329_progress *progress) {
    enum { WAITING = sizeof progress->waiting / sizeof progress->waiting[0] };
    int16_t values[PQLAB_Q3329_BLOCK_GROUPS * PQLAB_Q3329_GROUP_CANDIDATES + 2 * WAITING] = {0};
    if (progress->count >= N) {
        return;
    }
    const size_t held = progress->count % WAITING;
    const size_t first = progress->count - held;
    if (held > 0) {
        vst1_s16(values, vld1_s16(progress->waiting));
    }
    progress->count += (uint32_t)pqlab_q3329_accept_neon(values + held, N - progress->count, lanes,
                                                         PQLAB_Q3329_BLOCK_GROUPS);
    const size_t length = (progress->count < N ? progress->count / WAITING * WAITING : N) - first;
    if (length > 0) {
        pqlab_q3329_multiply_neon(sum, values, b, progress->weight, first, length);
    }
    vst1_s16(progress->waiting, vld1_s16(values + length));
}

/* The weight of the low `eta` bits of each byte, minus that of the `eta` bits above them. */
PQLAB_TEMPLATE int8x16_t difference(uint8x16_t bits, unsigned eta) {
    const uint8_t low = (uint8_t)((1U << eta) - 1);
    return vreinterpretq_s8_u8(vcntq_u8(bits & low) - vcntq_u8(bits & (uint8_t)(low << eta)));
}

PQLAB_TEMPLATE void put(int16_t *a, int8x16_t values, int adds) {
    const int8x8_t first = vget_low_s8(values);
    vst1q_s16(a, adds ? vaddw_s8(vld1q_s16(a), first) : vmovl_s8(first));
    vst1q_s16(a + 8, adds ? vaddw_high_s8(vld1q_s16(a + 8), values) : vmovl_high_s8(values));
}

PQLAB_TEMPLATE void binomial2(int16_t *a, const uint32_t *lanes, int adds) {
    for (const int16_t *end = a + N; a < end; a += 32, lanes += 4) {
        const uint8x16_t bytes = vreinterpretq_u8_u32(vld1q_u32(lanes));
        const int8x16_t even = difference(bytes, 2);
        const int8x16_t odd = difference(bytes >> 4, 2);
        put(a, vzip1q_s8(even, odd), adds);
        put(a + 16, vzip2q_s8(even, odd), adds);
    }
}

void pqlab_q3329_binomial2_neon(int16_t out[256], const uint32_t lanes[32]) {
    binomial2(out, lanes, 0);
}

void pqlab_q3329_add_binomial2_neon(int16_t a[256], const uint32_t lanes[32]) {
    binomial2(a, lanes, 1);
}

void pqlab_q3329_binomial3_neon(int16_t a[256]) {
    const uint8_t *in = (const uint8_t *)(a + N) - 192;
    for (const int16_t *end = a + N; a < end; a += 64, in += 48) {
        const uint8x16x3_t bytes = vld3q_u8(in);
        const int8x16_t first = difference(bytes.val[0], 3);
        const int8x16_t second = difference(vsliq_n_u8(bytes.val[0] >> 6, bytes.val[1], 2), 3);
        const int8x16_t third = difference(vsliq_n_u8(bytes.val[1] >> 4, bytes.val[2], 4), 3);
        const int8x16_t fourth = difference(bytes.val[2] >> 2, 3);
        const int8x16x2_t even = vzipq_s8(first, third);
        const int8x16x2_t odd = vzipq_s8(second, fourth);
        PQLAB_UNROLLED
        for (size_t half = 0; half < 2; half++) {
            put(a + 32 * half, vzip1q_s8(even.val[half], odd.val[half]), 0);
            put(a + 32 * half + 16, vzip2q_s8(even.val[half], odd.val[half]), 0);
        }
    }
}

#endif

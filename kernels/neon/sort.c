/* Batcher's merge exchange, as in kernels/portable/sort.c, on runs of 32 words.
 *
 * For the strides below 32 the words are dealt into two arrays by the stride's bit of their index.
 * The partners of a run are then a run again, which may start anywhere. */
#include "kernels/sort.h"

#ifdef PQLAB_BACKEND_NEON

#include <arm_neon.h>

#include "kernels/bits.h"
#include "kernels/ct.h"

enum { QUARTET = 16, RUN = 32, HALF_LENGTH = PQLAB_SORT_LENGTH / 2, FARTHEST = 512 };

typedef int32x4x4_t quartet;

typedef struct {
    _Alignas(16) int32_t even[HALF_LENGTH + RUN];
    int32_t odd[HALF_LENGTH];
} hands;

/* For each i that is a multiple of RUN, and in which the bit `skip` is clear: orders the run at
 * held + i with those at partners + i + distance that start below `length`. The distance goes down
 * by halves from `farthest` to `nearest`. See scripts/codegen/neon/sort.py. */
void pqlab_neon_sort_meet(int32_t *held, int32_t *partners, size_t length, size_t farthest,
                          size_t nearest, size_t skip);

/* From words that were dealt by twice the stride, one hand of those that are dealt by the stride.
 */
PQLAB_TEMPLATE quartet deal(quartet even, quartet odd, size_t stride, size_t hand) {
    quartet out;
    PQLAB_UNROLLED
    for (size_t i = 0; i < 4; i++) {
        int32x4_t a = even.val[i], b = odd.val[i];
        int64x2_t wide_a = vreinterpretq_s64_s32(a), wide_b = vreinterpretq_s64_s32(b);
        size_t bit = stride / 4;
        if (stride == QUARTET) {
            out.val[i] = hand ? b : a;
        } else if (bit) {
            out.val[i] = (i & bit ? odd : even).val[(i & ~bit) + hand * bit];
        } else if (stride == 2) {
            out.val[i] = vreinterpretq_s32_s64(hand ? vtrn2q_s64(wide_a, wide_b)
                                                    : vtrn1q_s64(wide_a, wide_b));
        } else {
            out.val[i] = hand ? vtrn2q_s32(a, b) : vtrn1q_s32(a, b);
        }
    }
    return out;
}

/* The first of these merges takes the words, and the others what the one before has dealt. */
PQLAB_TEMPLATE void merge_dealt(hands *dealt, const int32_t *words, size_t half, size_t stride) {
    for (size_t i = 0; i < half; i += QUARTET) {
        quartet even = vld1q_s32_x4(stride == QUARTET ? words + 2 * i : dealt->even + i);
        quartet odd = vld1q_s32_x4(stride == QUARTET ? words + 2 * i + QUARTET : dealt->odd + i);
        quartet a = deal(even, odd, stride, 0), b = deal(even, odd, stride, 1);
        PQLAB_UNROLLED
        for (size_t k = 0; k < 4; k++) {
            even.val[k] = vminq_s32(a.val[k], b.val[k]);
            odd.val[k] = vmaxq_s32(a.val[k], b.val[k]);
        }
        vst1q_s32_x4(dealt->even + i, even);
        vst1q_s32_x4(dealt->odd + i, odd);
    }
    pqlab_neon_sort_meet(dealt->odd, dealt->even, half, FARTHEST / 2, stride, 0);
}

/* Leaves zeros in the hands. */
static void collect(int32_t *words, hands *dealt, size_t half) {
    for (size_t i = 0; i < half; i += QUARTET) {
        quartet even = vld1q_s32_x4(dealt->even + i), odd = vld1q_s32_x4(dealt->odd + i);
        PQLAB_UNROLLED
        for (size_t k = 0; k < 4; k++) {
            vst1q_s32(words + 2 * i + 8 * k, vzip1q_s32(even.val[k], odd.val[k]));
            vst1q_s32(words + 2 * i + 8 * k + 4, vzip2q_s32(even.val[k], odd.val[k]));
            vst1q_s32(dealt->even + i + 4 * k, vdupq_n_s32(0));
            vst1q_s32(dealt->odd + i + 4 * k, vdupq_n_s32(0));
        }
    }
    __asm__ volatile("" : : "r"(dealt) : "memory"); /* keeps the zeros */
}

/* Not inlined, so that what it spills lies below the hands, where the stack is wiped. */
static __attribute__((noinline)) void sort(int32_t *words, size_t count, hands *dealt) {
    size_t half = (count + RUN + RUN - 1) / 2 / RUN * RUN;
    for (size_t i = count; i < 2 * half; i++) {
        words[i] = INT32_MAX;
    }
    for (size_t stride = FARTHEST; stride >= RUN; stride /= 2) {
        pqlab_neon_sort_meet(words, words, 2 * half, stride, stride, stride);
        if (stride < FARTHEST) {
            pqlab_neon_sort_meet(words + stride, words, 2 * half, FARTHEST, 2 * stride, stride);
        }
    }
    for (size_t i = 0; i < RUN; i += 4) {
        vst1q_s32(dealt->even + half + i, vdupq_n_s32(INT32_MAX));
    }
    merge_dealt(dealt, words, half, 16);
    merge_dealt(dealt, words, half, 8);
    merge_dealt(dealt, words, half, 4);
    merge_dealt(dealt, words, half, 2);
    merge_dealt(dealt, words, half, 1);
    collect(words, dealt, half);
}

void pqlab_sort_neon(int32_t words[PQLAB_SORT_LENGTH], size_t count) {
    hands dealt;
    sort(words, count, &dealt);
    pqlab_wipe_stack();
}

#endif

/* Batcher's merge exchange: Knuth, The Art of Computer Programming, algorithm 5.2.2M. */
#include "kernels/sort.h"

#include "kernels/ct.h"

/* Leaves the larger of the two in memory, and returns the smaller. */
static inline int32_t exchange(int32_t low, int32_t *high) {
    uint32_t descending = pqlab_ct_barrier((uint32_t)((uint64_t)((int64_t)*high - low) >> 32));
    int32_t difference = (low ^ *high) & (int32_t)descending;
    *high ^= difference;
    return low ^ difference;
}

/* The next index in which bit `stride` is clear. */
static inline size_t next_even(size_t i, size_t stride) {
    return ((i | stride) + 1) & ~stride;
}

/* From words that are in order at twice the stride, to words that are in order at the stride.
 * Knuth's passes are interleaved, so that one word meets all its partners in a register. */
static void merge(int32_t *words, size_t count, size_t stride, size_t farthest) {
    for (size_t i = 0; i + stride < count; i = next_even(i, stride)) {
        words[i] = exchange(words[i], &words[i + stride]);
    }
    for (size_t i = 0; i + 2 * stride < count; i = next_even(i, stride)) {
        while (i + farthest >= count) {
            farthest /= 2;
        }
        int32_t word = words[i + stride];
        for (size_t distance = farthest; distance > stride; distance /= 2) {
            word = exchange(word, &words[i + distance]);
        }
        words[i + stride] = word;
    }
}

void pqlab_sort_portable(int32_t words[PQLAB_SORT_LENGTH], size_t count) {
    size_t farthest = 1;
    while (2 * farthest < count) {
        farthest *= 2;
    }
    for (size_t stride = farthest; stride > 0; stride /= 2) {
        merge(words, count, stride, farthest);
    }
}

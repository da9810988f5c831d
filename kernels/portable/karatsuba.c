#include "kernels/portable/karatsuba.h"

#include "kernels/ct.h"

/* Five halvings of a multiple of 64 leave an even length below this. */
enum { SCHOOLBOOK_BELOW = 32 };

/* Two rows at a time, which halves the loads and stores of `out`. */
static void schoolbook(uint32_t *restrict out, const uint32_t *a, const uint32_t *b,
                       size_t length) {
    for (size_t i = 0; i < length; i++) {
        out[i] = 0;
    }
    for (size_t i = 0; i < length; i += 2, out += 2) {
        const uint32_t even = a[i];
        const uint32_t odd = a[i + 1];
        uint32_t previous = 0;
        for (size_t j = 0; j < length; j += 2) {
            out[j] += even * b[j] + odd * previous;
            previous = b[j + 1];
            out[j + 1] += even * previous + odd * b[j];
        }
        out[length] = odd * previous;
        out[length + 1] = 0;
    }
}

/* The sums of the halves wait in `out`, so each level takes only `length` words of scratch. */
static void multiply(uint32_t *out, const uint32_t *a, const uint32_t *b, size_t length,
                     uint32_t *scratch) {
    if (length < SCHOOLBOOK_BELOW) {
        schoolbook(out, a, b, length);
        return;
    }
    const size_t half = length / 2;
    uint32_t *middle = scratch;
    uint32_t *high = out + length;
    for (size_t i = 0; i < half; i++) {
        out[i] = a[i] + a[half + i];
        out[half + i] = b[i] + b[half + i];
    }
    multiply(middle, out, out + half, half, scratch + length);
    multiply(out, a, b, half, scratch + length);
    multiply(high, a + half, b + half, half, scratch + length);
    for (size_t i = 0; i < half; i++) {
        const uint32_t shared = out[half + i] - high[i];
        out[half + i] = middle[i] - out[i] + shared;
        high[i] = middle[half + i] - high[half + i] - shared;
    }
}

void pqlab_karatsuba_multiply(pqlab_karatsuba *job, size_t length) {
    multiply(job->product, job->a, job->b, length, job->scratch);
    pqlab_wipe_stack();
}

/* Two neighbouring trits share a word, which halves the length of the product. A word of it has
 * three signed fields: even times even, the mixed terms, and odd times odd. They stay within 411,
 * 821 and 410, and so fit in 11, 11 and 10 bits. */
#include "kernels/trits_multiply.h"

#include "kernels/ct.h"
#include "kernels/portable/karatsuba.h"
#include "kernels/q4591.h"
#include "kernels/trits.h"

enum { FIELD_BITS = 11, FIELD = 1 << FIELD_BITS, BIAS = FIELD / 2 };

typedef union {
    pqlab_karatsuba job;
    _Alignas(16) int16_t folded[PQLAB_TRITS_LENGTH]; /* covers only the factors */
} workspace;

static void pair_up(uint32_t *out, const int8_t *in, size_t pairs, size_t length) {
    for (size_t i = 0; i < pairs; i++) {
        out[i] = (uint32_t)(in[2 * i] + FIELD * in[2 * i + 1]);
    }
    pqlab_wipe(out + pairs, (length - pairs) * sizeof *out);
}

static void separate(int32_t *out, const uint32_t *in, size_t words) {
    int32_t carried = 0;
    for (size_t i = 0; i < words; i++) {
        const uint32_t fields = in[i] + BIAS + BIAS * FIELD;
        out[2 * i] = (int32_t)(fields % FIELD) - BIAS + carried;
        out[2 * i + 1] = (int32_t)(fields / FIELD % FIELD) - BIAS;
        carried = (int32_t)fields >> 2 * FIELD_BITS;
    }
}

static void fold(int16_t *out, const int32_t *product, size_t n) {
    int32_t below = 0; /* x^(761 + i) is x^i + x^(i + 1) */
    for (size_t i = 0; i < n; i++) {
        const int32_t third = n == PQLAB_Q4591_DEGREE ? below : -product[n - 1];
        below = product[n + i];
        out[i] = (int16_t)(product[i] + below + third);
    }
}

void pqlab_trits_multiply_portable(int8_t out[], const int8_t *a, const int8_t *b, size_t n) {
    const size_t pairs = (n + 1) / 2;
    const size_t length = pairs + (0 - pairs) % PQLAB_KARATSUBA_STEP;
    workspace work;
    int32_t *const product = (int32_t *)work.job.scratch;
    pair_up(work.job.a, a, pairs, length);
    pair_up(work.job.b, b, pairs, length);
    pqlab_karatsuba_multiply(&work.job, length);
    separate(product, work.job.product, n);
    fold(work.folded, product, n);
    pqlab_trits_reduce_portable(out, work.folded, n);
    pqlab_wipe(&work, sizeof work);
}

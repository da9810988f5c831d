#include "kernels/ct.h"
#include "kernels/portable/karatsuba.h"
#include "kernels/q4591_reduce.h"

/* A coefficient of the product over the integers sums at most 2 * 761 terms, each within q / 2.
 * This makes it positive, and centres its residue. */
enum { OFFSET = PQLAB_Q4591_DEGREE * PQLAB_Q4591 + PQLAB_Q4591_HALF };

void pqlab_q4591_multiply_portable(int16_t out[], const int16_t *a, const int8_t *small) {
    pqlab_karatsuba job;
    for (size_t i = 0; i < PQLAB_Q4591_LENGTH; i++) {
        job.a[i] = (uint32_t)a[i];
        job.b[i] = (uint32_t)small[i];
    }
    pqlab_karatsuba_multiply(&job, PQLAB_Q4591_LENGTH);
    uint32_t below = 0; /* x^(761 + i) is x^i + x^(i + 1) */
    for (size_t i = 0; i < PQLAB_Q4591_DEGREE; i++) {
        const uint32_t wrapped = job.product[PQLAB_Q4591_DEGREE + i];
        const uint32_t sum = job.product[i] + wrapped + below + OFFSET;
        out[i] = (int16_t)(pqlab_q4591_residue(sum) - PQLAB_Q4591_HALF);
        below = wrapped;
    }
    pqlab_wipe(out + PQLAB_Q4591_DEGREE, (PQLAB_Q4591_LENGTH - PQLAB_Q4591_DEGREE) * sizeof *out);
    pqlab_wipe(&job, sizeof job);
    pqlab_wipe_stack_bytes(64); /* that call may have saved a register with a coefficient */
}

#include "kernels/cyclic.h"

#include "kernels/ct.h"
#include "kernels/portable/karatsuba.h"

static void multiply(uint16_t *out, const uint16_t *a, const uint16_t *b, size_t n) {
    const size_t length = n + (0 - n) % PQLAB_KARATSUBA_STEP;
    pqlab_karatsuba job;
    for (size_t i = 0; i < length; i++) {
        job.a[i] = a[i];
        job.b[i] = b[i];
    }
    pqlab_karatsuba_multiply(&job, length);
    for (size_t i = 0; i < n; i++) {
        out[i] = (uint16_t)(job.product[i] + job.product[n + i]);
    }
    pqlab_wipe(out + n, (PQLAB_CYCLIC_LENGTH - n) * sizeof *out);
    pqlab_wipe(&job, sizeof job);
    pqlab_wipe_stack_bytes(64); /* that call may have saved a register with a coefficient */
}

void pqlab_cyclic677_multiply_portable(uint16_t out[], const uint16_t *a, const uint16_t *b) {
    multiply(out, a, b, 677);
}

void pqlab_cyclic701_multiply_portable(uint16_t out[], const uint16_t *a, const uint16_t *b) {
    multiply(out, a, b, 701);
}

void pqlab_cyclic821_multiply_portable(uint16_t out[], const uint16_t *a, const uint16_t *b) {
    multiply(out, a, b, 821);
}

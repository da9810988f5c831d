/* NTRU's products, in Z_q[x]/(x^n - 1) for a power of two q.
 *
 * A polynomial is PQLAB_CYCLIC_LENGTH halfwords, aligned to 16 bytes, and is zero from entry n on:
 * inputs must be, and outputs are. Bits from log2 q up are arbitrary in the first n, in inputs and
 * outputs, so twins agree mod q.
 *
 * What may leak: nothing. No branch or address depends on the data.
 * What may alias: the two inputs.
 */
#ifndef PQLAB_KERNELS_CYCLIC_H
#define PQLAB_KERNELS_CYCLIC_H

#include <stdint.h>

#include "kernels/backend.h"

enum { PQLAB_CYCLIC_LENGTH = 864 };

/* n = 677, q = 2^11. */
PQLAB_KERNEL(void, pqlab_cyclic677_multiply,
             (uint16_t out[], const uint16_t *a, const uint16_t *b));
#define pqlab_cyclic677_multiply PQLAB_CHOOSE_LISTED(pqlab_cyclic677_multiply)

/* n = 701, q = 2^13. */
PQLAB_KERNEL(void, pqlab_cyclic701_multiply,
             (uint16_t out[], const uint16_t *a, const uint16_t *b));
#define pqlab_cyclic701_multiply PQLAB_CHOOSE_LISTED(pqlab_cyclic701_multiply)

/* n = 821, q = 2^12. */
PQLAB_KERNEL(void, pqlab_cyclic821_multiply,
             (uint16_t out[], const uint16_t *a, const uint16_t *b));
#define pqlab_cyclic821_multiply PQLAB_CHOOSE_LISTED(pqlab_cyclic821_multiply)

#endif

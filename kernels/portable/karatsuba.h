/* Karatsuba's product of polynomials mod 2^32, for the portable twins of kernels/cyclic.h and
 * kernels/q4591.h. It has no long multiplication, so it is constant-time on the Cortex-M3 too.
 *
 * What may leak: the length. No branch or address depends on the data.
 */
#ifndef PQLAB_KERNELS_PORTABLE_KARATSUBA_H
#define PQLAB_KERNELS_PORTABLE_KARATSUBA_H

#include <stddef.h>
#include <stdint.h>

enum { PQLAB_KARATSUBA_STEP = 64, PQLAB_KARATSUBA_MOST = 832 };

/* The caller fills the factors, and wipes it all. */
typedef struct {
    uint32_t a[PQLAB_KARATSUBA_MOST];
    uint32_t b[PQLAB_KARATSUBA_MOST];
    uint32_t product[2 * PQLAB_KARATSUBA_MOST];
    uint32_t scratch[2 * PQLAB_KARATSUBA_MOST];
} pqlab_karatsuba;

/* The factors have `length` coefficients, a multiple of PQLAB_KARATSUBA_STEP. */
void pqlab_karatsuba_multiply(pqlab_karatsuba *job, size_t length);

#endif

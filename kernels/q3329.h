/* Arithmetic in Z_3329[x]/(x^256 + 1), the ring of ML-KEM (FIPS 203, section 4.3).
 *
 * A polynomial is 256 signed 16-bit representatives; "centred" means within -1664..1664. Every
 * kernel is linear and accepts any residue, so it serves an arithmetic share as well as a secret.
 *
 * A product comes out *scaled*: multiplied by F = -1 / 2^32 mod q. `inverse` removes F by itself;
 * `reduce` and `pack` remove it when given PQLAB_Q3329_UNSCALE.
 *
 * Twins give the same numbers, except that those of `forward` agree only mod q. On the M4 no kernel
 * touches s16-s31, or leaves data in any FPU register.
 *
 * Neon does not spend instructions on centring: there "centred" means within -q..q, for the
 * products' outputs and the inverse's input and output, and those twins agree only mod q.
 *
 * What may leak: counts, offsets and whether a weight is 0. No branch or address depends on a
 * coefficient.
 * What may alias: nothing. Polynomials are fastest on a word boundary.
 */
#ifndef PQLAB_KERNELS_Q3329_H
#define PQLAB_KERNELS_Q3329_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/backend.h"

enum {
    PQLAB_Q3329 = 3329,
    PQLAB_Q3329_N = 256,
    PQLAB_Q3329_CENTRED = 1664,
    PQLAB_Q3329_OPERAND = 4096, /* covers centred, reduced and unchecked 12-bit values */
};

/* What a product does with the polynomial that it is added to. */
enum {
    PQLAB_Q3329_DISCARD = 0,       /* it is not read */
    PQLAB_Q3329_ADD_PLAIN = 1,     /* it is not scaled yet */
    PQLAB_Q3329_ADD_SCALED = -1353 /* it is an earlier product; 1 / F mod q */
};

/* A constant factor w is given as round(2^32 w / q) mod 2^32. */
#define PQLAB_Q3329_FACTOR(w) ((uint32_t)((((uint64_t)(w) << 32) + 1664) / 3329))
#define PQLAB_Q3329_ONE PQLAB_Q3329_FACTOR(1)
#define PQLAB_Q3329_UNSCALE PQLAB_Q3329_FACTOR(PQLAB_Q3329 + PQLAB_Q3329_ADD_SCALED)

/* Entry i is the factor 17^rev7(i). */
extern const uint32_t pqlab_q3329_twiddles[128];

/* Algorithm 9, in place. In: |a| <= OPERAND. Out: any 16-bit value. */
PQLAB_KERNEL(void, pqlab_q3329_forward, (int16_t a[256]));
#define pqlab_q3329_forward PQLAB_CHOOSE(pqlab_q3329_forward)

/* Algorithm 10 on a scaled polynomial, in place. In: centred. Out: centred and not scaled. */
PQLAB_KERNEL(void, pqlab_q3329_inverse, (int16_t a[256]));
#define pqlab_q3329_inverse PQLAB_CHOOSE(pqlab_q3329_inverse)

/* Algorithm 11 on a part: sum = F (weight sum + a b) for coefficients first..first + length - 1.
 * `a` holds that part alone. Both numbers are multiples of 4, and `length` is not 0.
 * In: |a| <= OPERAND, any b and sum, a centred weight. Out: centred. */
PQLAB_KERNEL(void, pqlab_q3329_multiply,
             (int16_t sum[256], const int16_t *a, const int16_t b[256], int32_t weight,
              size_t first, size_t length));
#define pqlab_q3329_multiply PQLAB_CHOOSE(pqlab_q3329_multiply)

/* sum = F (weight sum + a[0] b[0] + ...), for vectors of 2, 3 or 4 polynomials. Ranges as above. */
PQLAB_KERNEL(void, pqlab_q3329_dot,
             (int16_t sum[256], const int16_t *a, const int16_t *b, int32_t weight, size_t rank));
#define pqlab_q3329_dot PQLAB_CHOOSE(pqlab_q3329_dot)

/* Multiplies by a factor, in place. In: any. Out: 0..q-1. */
PQLAB_KERNEL(void, pqlab_q3329_reduce, (int16_t a[256], uint32_t factor));
#define pqlab_q3329_reduce PQLAB_CHOOSE(pqlab_q3329_reduce)

/* a += b and a -= b, without reduction. The results must fit in 16 bits. */
PQLAB_KERNEL(void, pqlab_q3329_add, (int16_t a[256], const int16_t b[256]));
PQLAB_KERNEL(void, pqlab_q3329_subtract, (int16_t a[256], const int16_t b[256]));
#define pqlab_q3329_add PQLAB_CHOOSE(pqlab_q3329_add)
#define pqlab_q3329_subtract PQLAB_CHOOSE(pqlab_q3329_subtract)

#endif

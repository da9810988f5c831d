/* The passes of Toom-Cook multiplication mod 2^16, after Nguyen and Gaj, "Fast NEON-based
 * multiplication for lattice-based NIST Post-Quantum Cryptography finalists".
 *
 * Polynomials lie either in *rows*, with eight coefficients in a vector, or in a *batch*, where
 * vector i has coefficient i of eight polynomials. The first layers work on rows until there are
 * enough to fill the lanes; the other layers and the schoolbook products work on batches.
 *
 * A k-way layer writes a polynomial as a_0(y) + x a_1(y) + ... + x^(k-1) a_(k-1)(y) with y = x^k,
 * and evaluates in x at 2 k - 1 points. It joins only neighbouring coefficients, so one pass serves
 * any number of polynomials that follow each other, if k divides their length.
 *
 *   evaluate(out, in, columns)      from k * columns vectors to 2 k - 1 streams of `columns` each
 *   interpolate(out, in, columns)   from such streams of products to k * columns vectors
 *
 * The streams follow each other too, and so are the input of the next layer. A product has twice
 * its operands' length and ends in a zero, so that nothing is carried into the next one.
 *
 * Interpolation spoils high bits: none for k = 2 (Karatsuba), one for k = 3 and three for k = 4.
 * `columns` is even and not 0.
 *
 * What may leak: nothing but the counts.
 * What may alias: nothing, except where stated.
 */
#ifndef PQLAB_KERNELS_NEON_TOOM_H
#define PQLAB_KERNELS_NEON_TOOM_H

#include <arm_neon.h>
#include <stddef.h>

enum { PQLAB_TOOM_LANES = 8 };

typedef void pqlab_toom_pass(void *out, const void *in, size_t columns);

pqlab_toom_pass pqlab_neon_toom2_evaluate_rows, pqlab_neon_toom2_interpolate_rows;
pqlab_toom_pass pqlab_neon_toom3_evaluate_rows, pqlab_neon_toom3_interpolate_rows;
pqlab_toom_pass pqlab_neon_toom4_evaluate_rows, pqlab_neon_toom4_interpolate_rows;
pqlab_toom_pass pqlab_neon_toom2_evaluate_batch, pqlab_neon_toom2_interpolate_batch;
pqlab_toom_pass pqlab_neon_toom3_evaluate_batch, pqlab_neon_toom3_interpolate_batch;

/* From eight rows of `columns` vectors to a batch, and back. Lanes never mix in a batch, so a row
 * that is not needed may hold anything. */
pqlab_toom_pass pqlab_neon_toom_transpose, pqlab_neon_toom_transpose_back;

/* The products of `count` pairs of batches, of 13 or 16 vectors each. They may start one product's
 * length before the pairs, and so replace them. */
typedef void pqlab_toom_schoolbook(uint16x8_t products[], const uint16x8_t *pairs, size_t count);
pqlab_toom_schoolbook pqlab_neon_toom_schoolbook13, pqlab_neon_toom_schoolbook16;

/* `count` sums of three products. Each takes the next three batches of 16 vectors of a and of b. */
void pqlab_neon_toom_dot16(uint16x8_t sums[], const uint16x8_t *a, const uint16x8_t *b,
                           size_t count);

#endif

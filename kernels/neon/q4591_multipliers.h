/* Three ways to pqlab_q4591_multiply, each with its contract (kernels/q4591.h). They follow Hwang,
 * Liu and Yang, "Algorithmic Views of Vectorized Polynomial Multipliers - NTRU Prime". Each wipes
 * its scratch. The generators in scripts/codegen prove that no lane overflows.
 */
#ifndef PQLAB_KERNELS_NEON_Q4591_MULTIPLIERS_H
#define PQLAB_KERNELS_NEON_Q4591_MULTIPLIERS_H

#include <stdint.h>

/* Modulo x^1536 - 1 and a prime of 23 bits, by transforms of sizes 128 and 3. */
void pqlab_q4591_good_thomas_neon(int16_t out[], const int16_t *a, const int8_t *small);

/* Modulo x^1536 - 1 and 4591, by a transform of size 3, Schoenhage's of size 32, and Bruun's. */
void pqlab_q4591_good_schoenhage_bruun_neon(int16_t out[], const int16_t *a, const int8_t *small);

/* Modulo x^1632 - 1 and 4591, by Rader's transform of size 17, those of 3 and 2, and Bruun's. */
void pqlab_q4591_good_rader_bruun_neon(int16_t out[], const int16_t *a, const int8_t *small);

#endif

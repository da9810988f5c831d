/* Polynomials from seeds (FIPS 204, section 7.3). Each function works in the caller's sponge, which
 * the caller wipes.
 *
 * What may leak: all of the matrix and of the challenge; which nibbles ExpandS rejects.
 * What may alias: nothing.
 */
#ifndef PQLAB_SCHEMES_MLDSA_SAMPLE_H
#define PQLAB_SCHEMES_MLDSA_SAMPLE_H

#include "kernels/sha3.h"
#include "schemes/mldsa/params.h"

/* Leaves the stream of A[row][column] one permutation before its first block. */
void pqlab_mldsa_start_matrix(pqlab_sponge *sponge, const uint8_t rho[PQLAB_MLDSA_SEED_BYTES],
                              size_t row, size_t column);

/* One entry of ExpandA (algorithm 32): A[row][column], transformed, in 0 to Q - 1. */
void pqlab_mldsa_expand_a(pqlab_sponge *sponge, pqlab_mldsa_poly out,
                          const uint8_t rho[PQLAB_MLDSA_SEED_BYTES], size_t row, size_t column);

/* Leaves SHAKE256(seed || nonce) ready to squeeze. Its first z_bytes are a packed mask y
 * (algorithm 34). */
void pqlab_mldsa_start_secret(pqlab_sponge *sponge, const uint8_t seed[PQLAB_MLDSA_WIDE_SEED_BYTES],
                              size_t nonce);

/* One polynomial of ExpandS (algorithm 33): s1[index], or s2[index - l], in -eta to eta. */
void pqlab_mldsa_expand_s(const pqlab_mldsa_parameters *p, pqlab_sponge *sponge,
                          pqlab_mldsa_poly out, const uint8_t seed[PQLAB_MLDSA_WIDE_SEED_BYTES],
                          size_t index);

/* c = SampleInBall(c~) (algorithm 29). */
void pqlab_mldsa_sample_in_ball(const pqlab_mldsa_parameters *p, pqlab_sponge *sponge,
                                pqlab_mldsa_poly out, const uint8_t *commitment);

/* The same from a sponge that has absorbed c~, and is ready to squeeze. */
void pqlab_mldsa_draw_challenge(const pqlab_mldsa_parameters *p, pqlab_sponge *sponge,
                                pqlab_mldsa_poly out);

#endif

/* Saber's InnerProd and MatrixVectorMul in Z_q[x]/(x^256 + 1), with q = 2^13 and rank 3, once by
 * Toom-Cook and once by the NTT. They exist to be compared by `pqlab bench --kernels`: the scheme
 * never stores its matrix, and calls the NTT's kernels itself.
 *
 *   inner_product   out    = sum over j of a[j] * secret[j]
 *   matrix_vector   out[i] = sum over j of matrix[i][j] * secret[j]
 *
 * Polynomials follow each other, and the matrix goes row by row. The secret's coefficients lie in
 * -4..4. Bits from 13 up are arbitrary in the other inputs and in the outputs. Each function does
 * the whole job, from coefficients to coefficients, and wipes its scratch.
 *
 * What may leak: nothing. No branch or address depends on the data.
 * What may alias: nothing.
 */
#ifndef PQLAB_KERNELS_NEON_SABER_PRODUCTS_H
#define PQLAB_KERNELS_NEON_SABER_PRODUCTS_H

#include <stdint.h>

void pqlab_saber_inner_product_toom_neon(uint16_t out[256], const uint16_t a[3 * 256],
                                         const int16_t secret[3 * 256]);
void pqlab_saber_inner_product_ntt_neon(uint16_t out[256], const uint16_t a[3 * 256],
                                        const int16_t secret[3 * 256]);

void pqlab_saber_matrix_vector_toom_neon(uint16_t out[3 * 256], const uint16_t matrix[9 * 256],
                                         const int16_t secret[3 * 256]);
void pqlab_saber_matrix_vector_ntt_neon(uint16_t out[3 * 256], const uint16_t matrix[9 * 256],
                                        const int16_t secret[3 * 256]);

#endif

/* Constants of the Neon kernels. A table of factors has the centred numbers, and then their
 * quotients for Barrett multiplication. */
#ifndef PQLAB_KERNELS_NEON_TABLES_H
#define PQLAB_KERNELS_NEON_TABLES_H

#include <stdint.h>

/* Factors: block i of a transform is a polynomial mod x^n - root i. */
extern const int16_t pqlab_neon_q3329_roots[2 * 128];
extern const int32_t pqlab_neon_ntt25_roots[2 * 64];

/* Factors: the twiddle of each node. */
extern const int32_t pqlab_neon_ntt25_twiddles[2 * 64];

/* For each quarter, the values of 1, x^64, x^128 and x^192. */
extern const int32_t pqlab_neon_ntt25_powers[4 * 4];

/* For each mask of eight 16-bit lanes: the bytes of those that are set, and how many they are. */
extern const uint8_t pqlab_neon_kept_lanes[256 * 16];
extern const uint8_t pqlab_neon_kept_count[256];

#endif

/* Keccak-f[1600] (FIPS 202, section 3) on a bit-interleaved state.
 *
 * Lane (x, y) is number x + 5y. Word 2i of a state holds the even bits of lane i and word 2i + 1
 * its odd bits, lowest first, so a 64-bit rotation is two 32-bit ones.
 *
 * What may leak: lane counts. No branch or address depends on the data.
 * What may alias: nothing, except where stated. Byte buffers need no alignment.
 */
#ifndef PQLAB_KERNELS_KECCAK_H
#define PQLAB_KERNELS_KECCAK_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/backend.h"

#define PQLAB_KECCAK_LANES 25
#define PQLAB_KECCAK_WORDS 50
#define PQLAB_KECCAK_BYTES 200
#define PQLAB_KECCAK_ROUNDS 24

/* Iota's constants: for each round the even word, then the odd word. */
extern const uint32_t pqlab_keccak_round_constants[2 * PQLAB_KECCAK_ROUNDS];

/* How far rho rotates each lane to the left. */
extern const uint8_t pqlab_keccak_rho_offsets[PQLAB_KECCAK_LANES];

/* The permutation, in place. */
PQLAB_KERNEL(void, pqlab_keccak_f1600, (uint32_t state[PQLAB_KECCAK_WORDS]));
#define pqlab_keccak_f1600 PQLAB_CHOOSE(pqlab_keccak_f1600)

/* Interleaves 8 * lanes bytes and XORs them into 2 * lanes words. `lanes` may be 0. */
PQLAB_KERNEL(void, pqlab_keccak_xor_lanes, (uint32_t words[], const uint8_t *in, size_t lanes));
#define pqlab_keccak_xor_lanes PQLAB_CHOOSE(pqlab_keccak_xor_lanes)

/* Writes 2 * lanes words as 8 * lanes bytes in the standard's order. `lanes` may be 0. */
PQLAB_KERNEL(void, pqlab_keccak_extract_lanes,
             (uint8_t out[], const uint32_t *words, size_t lanes));
#define pqlab_keccak_extract_lanes PQLAB_CHOOSE(pqlab_keccak_extract_lanes)

/* The permutation on a state in the standard's byte order. `out` may be `in`.
 * Stages: ABSORB, PERMUTE, SQUEEZE, WIPE. */
void pqlab_keccak_f1600_bytes(uint8_t out[PQLAB_KECCAK_BYTES],
                              const uint8_t in[PQLAB_KECCAK_BYTES]);

#endif

/* A polynomial in two shares, and what acts on one share alone.
 *
 * A share holds 256 coefficients of 16 bits, or the same bits as 16 planes: plane p is bit p of
 * every coefficient, in an order that only the two transpositions know.
 *
 * A gadget that takes `masks` returns PQLAB_ERROR_RANDOM as soon as that source fails. It wipes its
 * own buffers either way; the caller wipes what it passed in.
 *
 * What may leak: widths and counts. No branch or address depends on the data.
 * What may alias: nothing. Byte buffers need no alignment.
 */
#ifndef PQLAB_MASKED_GADGETS_POLY_H
#define PQLAB_MASKED_GADGETS_POLY_H

#include <stdint.h>

#include "masked/gadgets/masks.h"

enum { PQLAB_SHARE_PAIRS = 128, PQLAB_SHARE_PLANES = 16, PQLAB_PLANE_WORDS = 8 };

typedef uint32_t pqlab_plane[PQLAB_PLANE_WORDS];

typedef union {
    uint16_t coefficient[2 * PQLAB_SHARE_PAIRS];
    uint32_t pair[PQLAB_SHARE_PAIRS];
    pqlab_plane plane[PQLAB_SHARE_PLANES];
} pqlab_share;

/* A buffer never holds one share after the other: what share[0] held, share[0] overwrites. */
typedef struct {
    pqlab_share share[2];
} pqlab_masked_poly;

/* These eight are for use within a phase. */

/* Unpack_w and Pack_w of kernels/bits.h, for a width of 1, 3, 4, 5, 6, 8 or 10 to 13. */
PQLAB_KERNEL(void, pqlab_share_unpack, (pqlab_share * out, const uint8_t *in, unsigned width));
#define pqlab_share_unpack PQLAB_CHOOSE(pqlab_share_unpack)
void pqlab_share_pack(uint8_t *out, const pqlab_share *in, unsigned width);

/* From coefficients below 2^count to planes 0 to count - 1. The other planes become scratch. */
void pqlab_share_to_planes(pqlab_share *share, unsigned count);

/* Unpack_w to planes 0 to w - 1. The other planes become scratch. */
void pqlab_share_unpack_planes(pqlab_share *out, const uint8_t *in, unsigned width);

/* Unpack_1 to one plane. */
void pqlab_plane_from_bits(pqlab_plane out, const uint8_t *in);

/* From planes 0 to count - 1 to coefficients below 2^count. */
void pqlab_share_from_planes(pqlab_share *share, unsigned count);

/* Copies `count` planes, lowest first, so `out` may lie below `in` in the same share. */
PQLAB_KERNEL(void, pqlab_planes_copy, (uint32_t out[], const uint32_t *in, size_t count));
#define pqlab_planes_copy PQLAB_CHOOSE(pqlab_planes_copy)

/* `out` may be `a`. */
static inline void pqlab_plane_xor(uint32_t *out, const uint32_t *a, const uint32_t *b) {
#pragma GCC unroll 8
    for (size_t i = 0; i < PQLAB_PLANE_WORDS; i++) {
        out[i] = a[i] ^ b[i];
    }
}

/* Unpack_w and Pack_w of both shares, which must not touch the same aligned word. */
void pqlab_masked_unpack(pqlab_masked_poly *out, const uint8_t *in0, const uint8_t *in1,
                         unsigned width);
void pqlab_masked_pack(uint8_t *out0, uint8_t *out1, const pqlab_masked_poly *in, unsigned width);

/* Pack_w of Boolean shares in planes. It leaves them as coefficients. */
void pqlab_masked_pack_planes(uint8_t *out0, uint8_t *out1, pqlab_masked_poly *in, unsigned width);

#endif

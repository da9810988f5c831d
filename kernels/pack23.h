/* ML-DSA's polynomials as fields of `width` bits (FIPS 204, section 7.1), laid out as in
 * kernels/bits.h. A field holds top - coefficient:
 *
 *     width   top     for
 *     3, 4    2, 4    s1 and s2
 *     10      0       t1, which only `unpack` takes; it gives -2^13 field
 *     13      2^12    t0
 *     18, 20  gamma1  y and z
 *
 * What may leak: the width. No branch or address depends on the data.
 * What may alias: the `in` of unpack may be the last bytes of its `a`. Byte buffers need no
 * alignment.
 */
#ifndef PQLAB_KERNELS_PACK23_H
#define PQLAB_KERNELS_PACK23_H

#include "kernels/ntt23.h"

/* For s1, s2, y and z. A field that does not fit is cut to its low bits. */
PQLAB_KERNEL(void, pqlab_pack23, (uint8_t out[], const int32_t a[256], size_t width));
#define pqlab_pack23 PQLAB_CHOOSE(pqlab_pack23)

PQLAB_KERNEL(void, pqlab_unpack23, (int32_t a[256], const uint8_t *in, size_t width));
#define pqlab_unpack23 PQLAB_CHOOSE(pqlab_unpack23)

/* The same for t1, y and z alone. */
void pqlab_unpack23_t1_z_m4(int32_t a[256], const uint8_t *in, size_t width);
#define pqlab_unpack23_t1_z PQLAB_CHOOSE_PART(pqlab_unpack23_t1_z, pqlab_unpack23)

/* Power2Round (algorithm 35) of t mod Q, for |t| < Q: 320 bytes of t1 itself, and 416 of t0. */
PQLAB_KERNEL(void, pqlab_pack23_split, (uint8_t t1[], uint8_t t0[], const int32_t t[256]));
#define pqlab_pack23_split PQLAB_CHOOSE(pqlab_pack23_split)

#endif

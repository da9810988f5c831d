/* The kernels behind pqlab_share_to_planes and pqlab_share_from_planes, for 4, 8 and 16 planes.
 *
 * Words b, b + 8, ..., b + 120 of a share are two matrices of 16 by 16 bits, side by side, and each
 * is transposed in place. So bit j + 16 h of word b of a plane is of coefficient 2 (b + 8 j) + h.
 *
 * What may leak: nothing through branches or addresses. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_GADGETS_TRANSPOSE_H
#define PQLAB_MASKED_GADGETS_TRANSPOSE_H

#include "masked/gadgets/poly.h"

/* Its own inverse. */
PQLAB_KERNEL(void, pqlab_planes_transpose16, (pqlab_share * share));
#define pqlab_planes_transpose16 PQLAB_CHOOSE(pqlab_planes_transpose16)

/* These take coefficients below 2^4 or 2^8, and write only that many planes. */
PQLAB_KERNEL(void, pqlab_planes_gather4, (pqlab_share * share));
PQLAB_KERNEL(void, pqlab_planes_gather8, (pqlab_share * share));
#define pqlab_planes_gather4 PQLAB_CHOOSE(pqlab_planes_gather4)
#define pqlab_planes_gather8 PQLAB_CHOOSE(pqlab_planes_gather8)

/* Their inverses, which read only that many planes. */
PQLAB_KERNEL(void, pqlab_planes_scatter4, (pqlab_share * share));
PQLAB_KERNEL(void, pqlab_planes_scatter8, (pqlab_share * share));
#define pqlab_planes_scatter4 PQLAB_CHOOSE(pqlab_planes_scatter4)
#define pqlab_planes_scatter8 PQLAB_CHOOSE(pqlab_planes_scatter8)

/* Unpack_4 and Unpack_8, and then the gathering, in one pass. */
PQLAB_KERNEL(void, pqlab_planes_unpack4, (pqlab_share * share, const uint8_t *in));
PQLAB_KERNEL(void, pqlab_planes_unpack8, (pqlab_share * share, const uint8_t *in));
#define pqlab_planes_unpack4 PQLAB_CHOOSE(pqlab_planes_unpack4)
#define pqlab_planes_unpack8 PQLAB_CHOOSE(pqlab_planes_unpack8)

#endif

/* The polynomials of kernels/cyclic.h as bytes: NTRU's pack_Rq0 and pack_Sq.
 *
 * They hold the low `bits` bits of the first `count` coefficients, lowest bit first, in
 * (count bits + 7) / 8 bytes. (count, bits) is (676, 11), (700, 13) or (820, 12).
 *
 * What may leak: the set. No branch or address depends on the data.
 * What may alias: nothing. Byte strings need no alignment, and nothing past their end is touched.
 */
#ifndef PQLAB_KERNELS_CYCLIC_PACK_H
#define PQLAB_KERNELS_CYCLIC_PACK_H

#include <stddef.h>

#include "kernels/cyclic.h"

/* Ignores the entries from `count` on, and zeroes the spare bits of the last byte. */
PQLAB_KERNEL(void, pqlab_cyclic_pack,
             (uint8_t out[], const uint16_t *in, size_t count, unsigned bits));
#define pqlab_cyclic_pack PQLAB_CHOOSE_LISTED(pqlab_cyclic_pack)

/* Ignores the spare bits, and zeroes the entries from `count` on. Returns the sum of the
 * coefficients, mod 2^bits, with arbitrary bits above. */
PQLAB_KERNEL(uint32_t, pqlab_cyclic_unpack,
             (uint16_t out[], const uint8_t *in, size_t count, unsigned bits));
#define pqlab_cyclic_unpack PQLAB_CHOOSE_LISTED(pqlab_cyclic_unpack)

#endif

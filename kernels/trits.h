/* Polynomials with coefficients in -1..1, and their encodings.
 *
 * An array of trits has PQLAB_TRITS_LENGTH entries, is aligned to 16 bytes, and is zero from entry
 * `count` on: inputs must be, and outputs are.
 *
 * What may leak: counts. No branch or address depends on the data.
 * What may alias: nothing. Byte strings need no alignment, and nothing past their end is touched.
 */
#ifndef PQLAB_KERNELS_TRITS_H
#define PQLAB_KERNELS_TRITS_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/backend.h"

enum { PQLAB_TRITS_LENGTH = 864, PQLAB_TRITS_PACK4_BYTES = 191 };

/* NTRU's pack_S3: five digits to a byte, lowest first, with 2 for -1; (count + 4) / 5 bytes.
 * `count` is 676, 700 or 820. Digit k of any byte is byte / 3^k mod 3. */
PQLAB_KERNEL(void, pqlab_trits_pack5, (uint8_t out[], const int8_t *in, size_t count));
PQLAB_KERNEL(void, pqlab_trits_unpack5, (int8_t out[], const uint8_t *in, size_t count));
#define pqlab_trits_pack5 PQLAB_CHOOSE_LISTED(pqlab_trits_pack5)
#define pqlab_trits_unpack5 PQLAB_CHOOSE_LISTED(pqlab_trits_unpack5)

/* NTRU Prime's Small_encode: 761 fields of two bits, each a trit plus one. Reading ignores the six
 * spare bits, gives 0 for a field that is 3, and returns the mask of "there is such a field". */
PQLAB_KERNEL(void, pqlab_trits_pack4, (uint8_t out[], const int8_t *in));
PQLAB_KERNEL(uint32_t, pqlab_trits_unpack4, (int8_t out[], const uint8_t *in));
#define pqlab_trits_pack4 PQLAB_CHOOSE_LISTED(pqlab_trits_pack4)
#define pqlab_trits_unpack4 PQLAB_CHOOSE_LISTED(pqlab_trits_unpack4)

/* Each of `count` bytes mod 3. `count` is 676, 700 or 820. */
PQLAB_KERNEL(void, pqlab_trits_from_bytes, (int8_t out[], const uint8_t *in, size_t count));
#define pqlab_trits_from_bytes PQLAB_CHOOSE_LISTED(pqlab_trits_from_bytes)

/* Each of `count` numbers in -8192..8192 mod 3. `in` is aligned to 16 bytes, and has entries up to
 * the next multiple of 16; those from `count` on are arbitrary. */
PQLAB_KERNEL(void, pqlab_trits_reduce, (int8_t out[], const int16_t *in, size_t count));
#define pqlab_trits_reduce PQLAB_CHOOSE_LISTED(pqlab_trits_reduce)

#endif

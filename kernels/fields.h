/* Saber's polynomials as bytes, for a back end that sets PQLAB_VECTOR_FIELDS. kernels/bits.h
 * defines Pack_w. Elsewhere the scheme's own unrolled code is faster than a call with a width.
 *
 * What may leak: widths. No branch or address depends on the data.
 * What may alias: `in` may be the last bytes of a 32-bit `out`. Byte buffers need no alignment.
 */
#ifndef PQLAB_KERNELS_FIELDS_H
#define PQLAB_KERNELS_FIELDS_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/backend.h"

#ifndef PQLAB_VECTOR_FIELDS
#define PQLAB_VECTOR_FIELDS 0
#endif

#if PQLAB_VECTOR_FIELDS

/* Reads Pack_width, for a width up to 13. Each value is the low `keep` bits of its field, in two's
 * complement. */
PQLAB_KERNEL(void, pqlab_fields_unpack,
             (int32_t out[256], const uint8_t *in, unsigned width, unsigned keep));
#define pqlab_fields_unpack PQLAB_CHOOSE(pqlab_fields_unpack)

/* The same for an even width up to 10. Each value is the weight of its field's low half, minus that
 * of its high half. */
PQLAB_KERNEL(void, pqlab_fields_binomial, (int32_t out[256], const uint8_t *in, unsigned width));
#define pqlab_fields_binomial PQLAB_CHOOSE(pqlab_fields_binomial)

/* Rounds numbers mod 2^bits to their top `width` bits, ties upward, and writes Pack_width.
 * width < bits <= 14. */
PQLAB_KERNEL(void, pqlab_fields_round,
             (uint8_t out[], const uint16_t in[256], unsigned bits, unsigned width));
#define pqlab_fields_round PQLAB_CHOOSE(pqlab_fields_round)

#endif

#endif

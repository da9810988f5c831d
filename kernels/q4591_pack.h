/* The polynomials of kernels/q4591.h as bytes, in NTRU Prime's mixed-radix encoding.
 *
 * Every byte string decodes, to centred coefficients.
 *
 * What may leak: nothing. No branch or address depends on the data.
 * What may alias: nothing. Byte strings need no alignment, and nothing past their end is touched.
 */
#ifndef PQLAB_KERNELS_Q4591_PACK_H
#define PQLAB_KERNELS_Q4591_PACK_H

#include "kernels/q4591.h"

enum { PQLAB_Q4591_BYTES = 1158, PQLAB_Q4591_ROUNDED_BYTES = 1007 };

PQLAB_KERNEL(void, pqlab_q4591_encode, (uint8_t out[], const int16_t *in));
PQLAB_KERNEL(void, pqlab_q4591_decode, (int16_t out[], const uint8_t *in));
#define pqlab_q4591_encode PQLAB_CHOOSE_LISTED(pqlab_q4591_encode)
#define pqlab_q4591_decode PQLAB_CHOOSE_LISTED(pqlab_q4591_decode)

/* Encoding first moves each coefficient to the nearest multiple of 3. */
PQLAB_KERNEL(void, pqlab_q4591_encode_rounded, (uint8_t out[], const int16_t *in));
PQLAB_KERNEL(void, pqlab_q4591_decode_rounded, (int16_t out[], const uint8_t *in));
#define pqlab_q4591_encode_rounded PQLAB_CHOOSE_LISTED(pqlab_q4591_encode_rounded)
#define pqlab_q4591_decode_rounded PQLAB_CHOOSE_LISTED(pqlab_q4591_decode_rounded)

#endif

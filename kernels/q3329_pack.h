/* Polynomials mod 3329 as bytes (FIPS 203, section 4.2.1). kernels/bits.h defines Pack_w.
 *
 * What may leak: widths and lengths. No branch or address depends on the data.
 * What may alias: nothing, except where stated. Byte buffers need no alignment.
 */
#ifndef PQLAB_KERNELS_Q3329_PACK_H
#define PQLAB_KERNELS_Q3329_PACK_H

#include "kernels/q3329.h"

enum { PQLAB_Q3329_PACKED_BYTES = 384 };

/* Writes Pack_12(factor a mod q). In: any. */
PQLAB_KERNEL(void, pqlab_q3329_pack, (uint8_t out[384], const int16_t a[256], uint32_t factor));
#define pqlab_q3329_pack PQLAB_CHOOSE(pqlab_q3329_pack)

/* Reads `length` values, a positive multiple of 32, without reducing them. Out: 0..4095. */
PQLAB_KERNEL(void, pqlab_q3329_unpack, (int16_t out[], const uint8_t *in, size_t length));
#define pqlab_q3329_unpack PQLAB_CHOOSE(pqlab_q3329_unpack)

/* Not 0 if one of `length` packed values, a positive multiple of 32, is q or more. */
PQLAB_KERNEL(uint32_t, pqlab_q3329_unreduced, (const uint8_t in[], size_t length));
#define pqlab_q3329_unreduced PQLAB_CHOOSE(pqlab_q3329_unreduced)

/* Writes Pack_d(Compress_d(a mod q)) for d = 1, 4, 5, 10 or 11. In: any. `out` may be `a`. */
PQLAB_KERNEL(void, pqlab_q3329_compress, (uint8_t out[], const int16_t a[256], unsigned d));
#define pqlab_q3329_compress PQLAB_CHOOSE(pqlab_q3329_compress)

/* Not 0 if `packed` is not what `compress` would write, for d = 4, 5, 10 or 11.
 * In: centred, give or take 2; or |a| <= 2 q, for d = 4 or 5. */
PQLAB_KERNEL(uint32_t, pqlab_q3329_mismatch,
             (const uint8_t packed[], const int16_t a[256], unsigned d));
#define pqlab_q3329_mismatch PQLAB_CHOOSE(pqlab_q3329_mismatch)

/* Reads 32 d bytes and applies Decompress_d, for the same widths. Out: 0..q-1. */
PQLAB_KERNEL(void, pqlab_q3329_decompress, (int16_t out[256], const uint8_t *in, unsigned d));
#define pqlab_q3329_decompress PQLAB_CHOOSE(pqlab_q3329_decompress)

/* The end of decryption: writes Pack_1(Compress_1(Decompress_d(packed) - w)), for d = 4 or 5.
 * In: |w| <= q. */
PQLAB_KERNEL(void, pqlab_q3329_decode,
             (uint8_t message[32], const int16_t w[256], unsigned d, const uint8_t *packed));
#define pqlab_q3329_decode PQLAB_CHOOSE(pqlab_q3329_decode)

/* Adds Decompress_1 of a message to `a`. The results must fit in 16 bits. */
PQLAB_KERNEL(void, pqlab_q3329_add_message, (int16_t a[256], const uint8_t message[32]));
#define pqlab_q3329_add_message PQLAB_CHOOSE(pqlab_q3329_add_message)

#endif

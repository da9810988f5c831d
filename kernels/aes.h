/* The key stream of AES-256 (FIPS 197) in counter mode.
 *
 * What may leak: the length. No branch or address depends on the key or the data.
 * What may alias: nothing. Byte strings need no alignment.
 */
#ifndef PQLAB_KERNELS_AES_H
#define PQLAB_KERNELS_AES_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/backend.h"

enum { PQLAB_AES_KEY_BYTES = 32, PQLAB_AES_STRIDE = 128, PQLAB_AES_MOST_BYTES = 4096 };

/* The counter block starts as zero and counts up big-endian. `length` is a multiple of
 * PQLAB_AES_STRIDE, from that to PQLAB_AES_MOST_BYTES. */
PQLAB_KERNEL(void, pqlab_aes256_stream, (uint8_t out[], size_t length, const uint8_t *key));
#define pqlab_aes256_stream PQLAB_CHOOSE_LISTED(pqlab_aes256_stream)

#endif

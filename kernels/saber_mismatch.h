/* Compares a part of a Saber ciphertext with a polynomial that is not rounded yet.
 *
 * What may leak: the width. No branch or address depends on the data.
 * What may alias: anything. Byte buffers need no alignment.
 */
#ifndef PQLAB_KERNELS_SABER_MISMATCH_H
#define PQLAB_KERNELS_SABER_MISMATCH_H

#include <stdint.h>

#include "kernels/backend.h"

/* For a width of 10, 0 just if `packed` is Pack_10((a + 4) >> 3); `message` is not read. For 3, 4
 * or 6, 0 just if it is Pack_width((a + 4 - 512 message) >> (10 - width)). */
PQLAB_KERNEL(uint32_t, pqlab_saber_mismatch,
             (const uint8_t packed[], const int32_t a[256], unsigned width,
              const uint8_t message[32]));
#define pqlab_saber_mismatch PQLAB_CHOOSE(pqlab_saber_mismatch)

#endif

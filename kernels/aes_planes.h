/* Bitsliced AES: plane b of some bytes holds bit b of each.
 *
 * What may leak: nothing. What may alias: nothing.
 */
#ifndef PQLAB_KERNELS_AES_PLANES_H
#define PQLAB_KERNELS_AES_PLANES_H

#include <stdint.h>

enum { PQLAB_AES_ROUNDS = 14 };

/* The S-box on 32 bytes. */
void pqlab_aes_substitute(uint32_t planes[8]);

#endif

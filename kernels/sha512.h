/* SHA-512 (FIPS 180-4).
 *
 * What may leak: lengths. No branch or address depends on the data.
 * What may alias: nothing. Byte strings need no alignment.
 */
#ifndef PQLAB_KERNELS_SHA512_H
#define PQLAB_KERNELS_SHA512_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/backend.h"

enum { PQLAB_SHA512_BLOCK_BYTES = 128, PQLAB_SHA512_BYTES = 64, PQLAB_SHA512_ROUNDS = 80 };

extern const uint64_t pqlab_sha512_initial_state[8];
extern const uint64_t pqlab_sha512_round_constants[PQLAB_SHA512_ROUNDS];

/* Use: init, any number of absorbs, finish. */
typedef struct {
    uint64_t state[8];
    uint8_t block[PQLAB_SHA512_BLOCK_BYTES];
    size_t length; /* bytes absorbed so far */
} pqlab_sha512;

void pqlab_sha512_init(pqlab_sha512 *hash);
void pqlab_sha512_absorb(pqlab_sha512 *hash, const uint8_t *in, size_t length);

/* Writes the first `length` bytes of the digest, and wipes `hash` and the stack that the
 * compression used. */
void pqlab_sha512_finish(pqlab_sha512 *hash, uint8_t *out, size_t length);

/* Section 6.4.2, for one block. */
PQLAB_KERNEL(void, pqlab_sha512_compress, (uint64_t state[8], const uint8_t *block));
#define pqlab_sha512_compress PQLAB_CHOOSE_LISTED(pqlab_sha512_compress)

#endif

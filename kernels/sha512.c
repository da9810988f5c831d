#include "kernels/sha512.h"

#include "kernels/bytes.h"
#include "kernels/ct.h"

enum { BLOCK = PQLAB_SHA512_BLOCK_BYTES, LENGTH_FIELD_BYTES = 16 };

/* The portable compression spills further down than a scheme's own wipe reaches. */
enum { COMPRESS_STACK_BYTES = 448 + PQLAB_SPILL_BYTES };

void pqlab_sha512_init(pqlab_sha512 *hash) {
    pqlab_copy((uint8_t *)hash->state, (const uint8_t *)pqlab_sha512_initial_state,
               sizeof hash->state);
    hash->length = 0;
}

void pqlab_sha512_absorb(pqlab_sha512 *hash, const uint8_t *in, size_t length) {
    while (length > 0) {
        const size_t held = hash->length % BLOCK;
        const size_t taken = length < BLOCK - held ? length : BLOCK - held;
        if (taken == BLOCK) {
            pqlab_sha512_compress(hash->state, in);
        } else {
            pqlab_copy(hash->block + held, in, taken);
            if (held + taken == BLOCK) {
                pqlab_sha512_compress(hash->state, hash->block);
            }
        }
        hash->length += taken;
        in += taken;
        length -= taken;
    }
}

static void store_big_endian(uint8_t *out, uint64_t word) {
    pqlab_store32(out, __builtin_bswap32((uint32_t)(word >> 32)));
    pqlab_store32(out + 4, __builtin_bswap32((uint32_t)word));
}

/* Section 5.1.2. No message in memory reaches the upper half of the length field. */
static void absorb_padding(pqlab_sha512 *hash) {
    size_t held = hash->length % BLOCK;
    hash->block[held++] = 0x80;
    pqlab_wipe(hash->block + held, BLOCK - held);
    if (held > BLOCK - LENGTH_FIELD_BYTES) {
        pqlab_sha512_compress(hash->state, hash->block);
        pqlab_wipe(hash->block, BLOCK);
    }
    store_big_endian(hash->block + BLOCK - 8, (uint64_t)hash->length << 3);
    pqlab_sha512_compress(hash->state, hash->block);
}

void pqlab_sha512_finish(pqlab_sha512 *hash, uint8_t *out, size_t length) {
    absorb_padding(hash);
    for (size_t i = 0; 8 * i < length; i++) {
        store_big_endian(hash->block + 8 * i, hash->state[i]);
    }
    pqlab_copy(out, hash->block, length);
    pqlab_wipe(hash, sizeof *hash);
    pqlab_wipe_stack_bytes(COMPRESS_STACK_BYTES);
}

#include "masked/gadgets/refresh.h"

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "masked/gadgets/modular.h"

enum { CHUNK_BYTES = PQLAB_MASKED_MAX_FILL_BYTES };

pqlab_status pqlab_masked_refresh(pqlab_masked_poly *poly, uint32_t modulus,
                                  const pqlab_random *masks) {
    pqlab_share random;
    const pqlab_status status = pqlab_masked_draw(&random, sizeof random, masks);
    if (status == PQLAB_OK) {
        PQLAB_RUN_KERNEL(pqlab_share_add_masks(&poly->share[0], &random, modulus));
        PQLAB_RUN_KERNEL(pqlab_share_add(&poly->share[1], &random, modulus));
    }
    pqlab_wipe(&random, sizeof random);
    return status;
}

PQLAB_PHASE void xor_words(uint8_t *share, const uint32_t *words, size_t length) {
#pragma GCC unroll 4
    for (size_t i = 0; i < length; i += 4) {
        pqlab_store32(share + i, pqlab_load32(share + i) ^ *words++);
    }
}

pqlab_status pqlab_masked_refresh_bytes(uint8_t *share0, uint8_t *share1, size_t length,
                                        const pqlab_random *masks) {
    uint32_t random[CHUNK_BYTES / 4];
    pqlab_status status = PQLAB_OK;
    for (size_t done = 0; done < length && status == PQLAB_OK; done += CHUNK_BYTES) {
        const size_t chunk = length - done < CHUNK_BYTES ? length - done : CHUNK_BYTES;
        status = pqlab_masked_draw(random, chunk + chunk % PQLAB_MASK_BLOCK_BYTES, masks);
        if (status == PQLAB_OK) {
            PQLAB_RUN(xor_words(share0 + done, random, chunk));
            PQLAB_RUN(xor_words(share1 + done, random, chunk));
        }
    }
    pqlab_wipe(random,
               length < CHUNK_BYTES ? length + length % PQLAB_MASK_BLOCK_BYTES : CHUNK_BYTES);
    return status;
}

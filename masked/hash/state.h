/* What a pqlab_masked_hash_state holds, and the steps that SHAKE256 and KMAC256 share. */
#ifndef PQLAB_MASKED_HASH_STATE_H
#define PQLAB_MASKED_HASH_STATE_H

#include <pqlab/lab.h>
#include <pqlab/masked_hash.h>

#include "masked/gadgets/masks.h"
#include "masked/gadgets/sha3.h"

typedef struct __attribute__((may_alias)) {
    pqlab_masked_sponge sponge;
    pqlab_mask_watch watch; /* one for all calls, which may each draw a single block */
    const void *self;       /* its own address, while it runs */
    size_t output_left;     /* of KMAC256; 0 for SHAKE256 */
    uint32_t spare;         /* see transfer.h */
    bool is_squeezing;
    /* What ends the message: KMAC's encoded length, and the domain's suffix. */
    uint8_t trailer[10];
    uint8_t trailer_bytes;
    uint8_t suffix;
} pqlab_running_hash;

_Static_assert(sizeof(pqlab_running_hash) <= sizeof(pqlab_masked_hash_state), "it must fit");

static inline pqlab_running_hash *pqlab_running(pqlab_masked_hash_state *hash) {
    return (pqlab_running_hash *)hash;
}

/* Wipes `hash` unless `status`, which it returns, is PQLAB_OK. */
pqlab_status pqlab_masked_hash_outcome(pqlab_masked_hash_state *hash, pqlab_status status);

/* Whether `hash`, which need not have started, can take this input or give this output. */
bool pqlab_masked_hash_takes(pqlab_masked_hash_state *hash, const pqlab_input *input);
bool pqlab_masked_hash_gives(pqlab_masked_hash_state *hash, const void *out0, const void *out1,
                             size_t bytes);

/* Checks what the one-call functions have in common, before they start. */
bool pqlab_masked_hash_can_derive(pqlab_masked_hash_state *hash, const void *out0, const void *out1,
                                  size_t out_bytes, const pqlab_input *inputs, size_t count);

/* The rest of such a function, after a start that gave `status`. Wipes `hash`. */
pqlab_status pqlab_masked_hash_derive(pqlab_masked_hash_state *hash, pqlab_status status,
                                      void *out0, void *out1, size_t out_bytes,
                                      const pqlab_input *inputs, size_t count,
                                      const pqlab_random *masks);

#endif

/* Sharing a stored key afresh, so that a fault does not destroy it.
 *
 * Each part's new shares are made aside, twice, and replace the old ones only if both results
 * agree. What was written is then read back, and written again if it differs. After an error, some
 * parts are shared afresh and the others are as they were.
 *
 * What may leak: lengths, whether a fault was found, and anything at second order. Each comparison
 * is of one share with itself. What may alias: nothing. The shares are aligned to a word.
 */
#ifndef PQLAB_MASKED_GADGETS_RENEW_H
#define PQLAB_MASKED_GADGETS_RENEW_H

#include "masked/gadgets/masks.h"

typedef uint32_t __attribute__((may_alias)) pqlab_key_word;

/* A phase that writes share 0 or 1 of a part, under the masks that `random` gives. */
typedef void pqlab_remasking(pqlab_key_word *out, const pqlab_key_word *in, const uint32_t *random,
                             size_t bytes, uint32_t share);

/* Boolean shares; a random byte for each byte. */
pqlab_remasking pqlab_remask_bits;

/* Pack_12 of arithmetic shares; two random bytes for each coefficient. */
PQLAB_KERNEL(void, pqlab_remask_mod_3329,
             (pqlab_key_word * out, const pqlab_key_word *in, const uint32_t *random, size_t bytes,
              uint32_t share));
#define pqlab_remask_mod_3329 PQLAB_CHOOSE(pqlab_remask_mod_3329)

/* Pack_13 of arithmetic shares; a random byte for each byte. */
PQLAB_KERNEL(void, pqlab_remask_mod_8192,
             (pqlab_key_word * out, const pqlab_key_word *in, const uint32_t *random, size_t bytes,
              uint32_t share));
#define pqlab_remask_mod_8192 PQLAB_CHOOSE(pqlab_remask_mod_8192)

typedef struct {
    uint8_t *share[2];
    size_t bytes;        /* of each: a multiple of 32, up to 416 */
    size_t random_bytes; /* up to 512 */
    pqlab_remasking *remask;
} pqlab_key_part;

/* Describes part `index` of a key of `set`. Past the last one it leaves `part` as it is. */
typedef void pqlab_key_parts(pqlab_key_part *part, const void *set, uint8_t *key, size_t index);

/* PQLAB_ERROR_FAULT if two computations of one thing disagree. */
pqlab_status pqlab_masked_renew(pqlab_key_parts *parts, const void *set, uint8_t *key,
                                const pqlab_random *masks);

#endif

/* What the public masked functions do alike with their arguments. */
#ifndef PQLAB_MASKED_ARGUMENTS_H
#define PQLAB_MASKED_ARGUMENTS_H

#include <pqlab/random.h>
#include <pqlab/status.h>

#include <stdbool.h>

#include "kernels/ct.h"

static inline bool pqlab_is_source(const pqlab_random *source) {
    return source && source->fill;
}

/* Null is not. */
static inline bool pqlab_is_aligned(const uint8_t *key) {
    return key && (uintptr_t)key % sizeof(uint32_t) == 0;
}

/* Whether these can be the two shares of a seed. One buffer given twice would stand for the seed of
 * all zeros, whose key anyone can make. */
static inline bool pqlab_are_seed_shares(const uint8_t *a, const uint8_t *b, size_t bytes) {
    return a && b && (uintptr_t)a - (uintptr_t)b >= bytes && (uintptr_t)b - (uintptr_t)a >= bytes;
}

static inline pqlab_status pqlab_wipe_on_failure(pqlab_status status, void *output, size_t bytes) {
    if (status != PQLAB_OK) {
        pqlab_wipe(output, bytes);
    }
    return status;
}

#endif

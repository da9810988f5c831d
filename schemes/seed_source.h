/* A random source that gives the bytes of a seed, in order. */
#ifndef PQLAB_SCHEMES_SEED_SOURCE_H
#define PQLAB_SCHEMES_SEED_SOURCE_H

#include <pqlab/random.h>

#include "kernels/bytes.h"

typedef struct {
    const uint8_t *next;
    size_t left;
} pqlab_seed_source;

/* The `fill` for a pqlab_seed_source. It fails once the seed is used up. */
static inline int pqlab_seed_fill(void *context, uint8_t *out, size_t length) {
    pqlab_seed_source *source = context;
    if (length > source->left) {
        return -1;
    }
    pqlab_copy(out, source->next, length);
    source->next += length;
    source->left -= length;
    return 0;
}

#endif

/* The library has no random source of its own: the caller passes one. */
#ifndef PQLAB_RANDOM_H
#define PQLAB_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    /* Writes `length` uniform bytes to `out` and returns 0, or returns anything else on failure. */
    int (*fill)(void *context, uint8_t *out, size_t length);
    void *context;
} pqlab_random;

#endif

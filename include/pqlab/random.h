/* SPDX-License-Identifier: Apache-2.0 */
/* The library has no random source of its own: the caller passes one. */
#ifndef PQLAB_RANDOM_H
#define PQLAB_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* A source of random bytes. `context` is yours, and is passed to each call of `fill`. */
typedef struct {
    /* Writes `length` uniform bytes to `out` and returns 0, or returns anything else on failure. */
    int (*fill)(void *context, uint8_t *out, size_t length);
    void *context;
} pqlab_random;

/* Masked functions call `fill` with interrupts held off, and for at most so many bytes. There it
 * must not turn them on, wait for one or call a kernel. It must keep no copy of its output, and
 * wipe whatever it leaves more than 160 bytes down the stack. */
#define PQLAB_MASKED_MAX_FILL_BYTES 200

#endif

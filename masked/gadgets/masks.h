/* Drawing from the caller's random sources, and watching the masks for a source that has failed.
 *
 * Masks are compared in blocks of 8 bytes, so a sound source fails a comparison with probability
 * 2^-64. A draw gives PQLAB_ERROR_RANDOM if
 *
 * - any block is the first of the operation: the source is constant, or goes round in a cycle;
 * - any block is the one that was noted less than about 1 KB before: it has begun to since;
 * - it starts as the draw before it started or ended: the source gives the same bytes to each call;
 * - its last block is the one before it, or the one at the largest distance that is a power of two.
 *   That finds a source which sticks on up to 128 bytes at once, even at the operation's end.
 *
 * A source that lets interrupts in has failed too.
 *
 * What may leak: lengths, and whether the source has failed. The comparisons run in the phase of
 * the draw, which holds masks alone. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_GADGETS_MASKS_H
#define PQLAB_MASKED_GADGETS_MASKS_H

#include <pqlab/random.h>

#include "masked/gadgets/phase.h"

enum { PQLAB_MASK_BLOCK_BYTES = 8, PQLAB_MASK_WATCH_AUDITED = 0xA7C5 };

typedef struct {
    uint32_t word[PQLAB_MASK_BLOCK_BYTES / 4];
} pqlab_mask_block;

/* What is remembered of earlier draws. The assembly knows this order. */
typedef struct {
    pqlab_mask_block first;
    pqlab_mask_block noted;
    pqlab_mask_block previous_start;
    pqlab_mask_block previous_end;
    uint16_t bytes_since_noted;
    uint16_t has_drawn;
} pqlab_mask_history;

/* 1 if these blocks, one or more, repeat any that they are compared with, and else 0. */
PQLAB_KERNEL(uint32_t, pqlab_mask_repeats,
             (pqlab_mask_history * history, const uint8_t *masks, size_t length));
#define pqlab_mask_repeats PQLAB_CHOOSE(pqlab_mask_repeats)

/* One operation's watch over a source. */
typedef struct {
    pqlab_random masks; /* what the gadgets are given in place of the source */
    const pqlab_random *source;
    uint16_t role; /* PQLAB_MASK_WATCH_AUDITED if it is a part of an audit (audit.h) */
    pqlab_mask_history history;
} pqlab_mask_watch;

/* PQLAB_ERROR_PRIVILEGE if the caller cannot hold interrupts off. */
pqlab_status pqlab_mask_watch_start(pqlab_mask_watch *watch, const pqlab_random *source);

/* Wipes the watch, and returns `status`. */
pqlab_status pqlab_mask_watch_end(pqlab_mask_watch *watch, pqlab_status status);

/* The `fill` of a watch's `masks`, whose context is the watch. */
int pqlab_mask_watch_fill(void *context, uint8_t *out, size_t length);

/* Draws masks. Only whole blocks are compared. A source without a watch gets one for this draw.
 * After a failure nothing may go on with what `out` holds. */
pqlab_status pqlab_masked_draw(void *out, size_t length, const pqlab_random *masks);

/* One call of `fill`, as a phase, and no check: a share of a stored seed may be anything. */
pqlab_status pqlab_masked_draw_coins(void *out, size_t length, const pqlab_random *coins);

#endif

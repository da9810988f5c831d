#include "masked/gadgets/masks.h"

#include <pqlab/lab.h>

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "kernels/public.h"
#include "masked/gadgets/tape.h"

enum { BLOCK_BYTES = PQLAB_MASK_BLOCK_BYTES, NOTE_EVERY_BYTES = 1024 };

/* A call of its own, since link-time optimisation could inline the source. */
PQLAB_PHASE int fill(void *out, size_t length, const pqlab_random *source) {
    return source->fill(source->context, out, length);
}

/* Not zero if the source fails, or turns interrupts on while it runs. */
__attribute__((always_inline)) static inline int fill_locked(void *out, size_t length,
                                                             const pqlab_random *source) {
    const int result = fill(out, length, source);
    return result | (pqlab_masked_enter() == 0);
}

static inline pqlab_mask_block block_at(const uint8_t *bytes) {
    return (pqlab_mask_block){{pqlab_load32(bytes), pqlab_load32(bytes + 4)}};
}

/* Its top bit is set if `word` is zero. */
static inline uint32_t is_zero(uint32_t word) {
    const uint32_t hidden = pqlab_ct_barrier(word);
    return (hidden - 1) & ~word;
}

static inline uint32_t same(pqlab_mask_block a, pqlab_mask_block b) {
    return is_zero((a.word[0] ^ b.word[0]) | (a.word[1] ^ b.word[1]));
}

/* Its top bit is set if these blocks, one or more, repeat any that they are compared with. */
static inline uint32_t repeats(pqlab_mask_watch *watch, const uint8_t *masks, size_t length) {
    const size_t last = length - BLOCK_BYTES;
    const pqlab_mask_block start = block_at(masks);
    const pqlab_mask_block end = block_at(masks + last);
    uint32_t found = 0;
    if (watch->has_drawn) {
        found = same(start, watch->first) | same(start, watch->noted) |
                same(start, watch->previous_start) | same(start, watch->previous_end);
    } else {
        watch->first = watch->noted = start;
        watch->has_drawn = true;
    }
    watch->previous_start = start;
    watch->previous_end = end;
    if (last > 0) {
        const size_t distance = (size_t)1 << (31 - __builtin_clz((uint32_t)last));
        found |= same(end, block_at(masks + last - BLOCK_BYTES)) |
                 same(end, block_at(masks + last - distance));
    }
    const pqlab_mask_block first = watch->first;
    const pqlab_mask_block noted = watch->noted;
#pragma GCC unroll 2
    for (size_t at = BLOCK_BYTES; at < length; at += BLOCK_BYTES) {
        const pqlab_mask_block block = block_at(masks + at);
        found |= same(block, first) | same(block, noted);
    }
    watch->bytes_since_noted += length;
    if (watch->bytes_since_noted >= NOTE_EVERY_BYTES) {
        watch->bytes_since_noted = 0;
        watch->noted = watch->previous_end;
    }
    return found;
}

/* Not zero if `result`, which is that of `fill`, or the masks show that the source has failed. */
PQLAB_PHASE uint32_t has_failed(pqlab_mask_watch *watch, const uint8_t *masks, size_t length,
                                int result) {
    uint32_t failed = (uint32_t)result;
    if (length >= BLOCK_BYTES) {
        failed |= repeats(watch, masks, length - length % BLOCK_BYTES) >> 31;
    }
#ifdef PQLAB_LAB
    failed &= (is_zero((uint32_t)result ^ PQLAB_LAB_MASKS_OFF) >> 31) - 1;
#endif
    return failed;
}

int pqlab_mask_watch_fill(void *context, uint8_t *out, size_t length) {
    pqlab_mask_watch *watch = context;
    for (size_t done = 0; done < length; done += PQLAB_MASKED_MAX_FILL_BYTES) {
        const size_t left = length - done;
        const size_t part = left < PQLAB_MASKED_MAX_FILL_BYTES ? left : PQLAB_MASKED_MAX_FILL_BYTES;
        uint32_t failed;
        PQLAB_RUN(failed = has_failed(watch, out + done, part,
                                      fill_locked(out + done, part, watch->source)));
        if (PQLAB_PUBLIC_WORD(RNG_HEALTH, failed)) {
            return PQLAB_ERROR_RANDOM;
        }
    }
    return PQLAB_OK;
}

pqlab_status pqlab_mask_watch_start(pqlab_mask_watch *watch, const pqlab_random *source) {
    watch->masks.fill = pqlab_mask_watch_fill;
    watch->masks.context = watch;
    watch->source = source;
    watch->has_drawn = false;
    watch->role = 0;
    watch->bytes_since_noted = 0;
    return pqlab_masked_can_enter() ? PQLAB_OK : PQLAB_ERROR_PRIVILEGE;
}

pqlab_status pqlab_mask_watch_end(pqlab_mask_watch *watch, pqlab_status status) {
    pqlab_wipe(watch, sizeof *watch);
    return status;
}

/* Not inlined, so that a watched draw does without its frame. */
__attribute__((noinline)) static pqlab_status draw_alone(void *out, size_t length,
                                                         const pqlab_random *source) {
    pqlab_mask_watch watch;
    PQLAB_TRY(pqlab_mask_watch_start(&watch, source));
    return pqlab_mask_watch_end(&watch, (pqlab_status)pqlab_mask_watch_fill(&watch, out, length));
}

pqlab_status pqlab_masked_draw(void *out, size_t length, const pqlab_random *masks) {
    return masks->fill == pqlab_mask_watch_fill || masks->fill == pqlab_mask_tape_fill
               ? (pqlab_status)masks->fill(masks->context, out, length)
               : draw_alone(out, length, masks);
}

pqlab_status pqlab_masked_draw_coins(void *out, size_t length, const pqlab_random *coins) {
    int failed;
    PQLAB_RUN(failed = fill_locked(out, length, coins));
    return failed ? PQLAB_ERROR_RANDOM : PQLAB_OK;
}

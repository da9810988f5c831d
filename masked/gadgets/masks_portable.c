/* The twin of the comparisons of masks. It is for tests: see masked/backend.h. */
#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "masked/gadgets/masks.h"

#ifdef PQLAB_LAB

enum { BLOCK_BYTES = PQLAB_MASK_BLOCK_BYTES, NOTE_EVERY_BYTES = 1024 };

static pqlab_mask_block block_at(const uint8_t *bytes) {
    return (pqlab_mask_block){{pqlab_load32(bytes), pqlab_load32(bytes + 4)}};
}

static uint32_t same(pqlab_mask_block a, pqlab_mask_block b) {
    return ~pqlab_ct_nonzero((a.word[0] ^ b.word[0]) | (a.word[1] ^ b.word[1])) & 1;
}

uint32_t pqlab_mask_repeats_portable(pqlab_mask_history *history, const uint8_t *masks,
                                     size_t length) {
    const size_t last = length - BLOCK_BYTES;
    const pqlab_mask_block start = block_at(masks);
    const pqlab_mask_block end = block_at(masks + last);
    uint32_t found = 0;
    if (history->has_drawn) {
        found = same(start, history->first) | same(start, history->noted) |
                same(start, history->previous_start) | same(start, history->previous_end);
    } else {
        history->first = history->noted = start;
        history->has_drawn = UINT16_MAX;
    }
    history->previous_start = start;
    history->previous_end = end;
    if (last > 0) {
        const size_t distance = (size_t)1 << (31 - __builtin_clz((uint32_t)last));
        found |= same(end, block_at(masks + last - BLOCK_BYTES)) |
                 same(end, block_at(masks + last - distance));
    }
    for (size_t at = BLOCK_BYTES; at < length; at += BLOCK_BYTES) {
        const pqlab_mask_block block = block_at(masks + at);
        found |= same(block, history->first) | same(block, history->noted);
    }
    history->bytes_since_noted += (uint16_t)length;
    if (history->bytes_since_noted >= NOTE_EVERY_BYTES) {
        history->bytes_since_noted = 0;
        history->noted = end;
    }
    return found;
}

#endif

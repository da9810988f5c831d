#include "masked/gadgets/tape.h"

#include "kernels/ct.h"

void pqlab_mask_tape_start(pqlab_mask_tape *tape, pqlab_plane *planes, size_t room,
                           const pqlab_random *source) {
    tape->masks.fill = pqlab_mask_tape_fill;
    tape->masks.context = tape;
    tape->source = source;
    tape->planes = planes;
    tape->room = room;
    tape->position = 0;
    tape->recorded = 0;
}

void pqlab_mask_tape_wipe(pqlab_mask_tape *tape) {
    pqlab_wipe(tape->planes, tape->recorded * sizeof *tape->planes);
}

int pqlab_mask_tape_fill(void *context, uint8_t *out, size_t length) {
    pqlab_mask_tape *tape = context;
    const size_t count = length / sizeof *tape->planes;
    const size_t first = tape->position;
    tape->position += count;
    if (tape->position <= tape->recorded) {
        PQLAB_RUN_KERNEL(pqlab_planes_copy((uint32_t *)out, tape->planes[first], count));
        return PQLAB_OK;
    }
    PQLAB_TRY(pqlab_masked_draw(out, length, tape->source));
    if (tape->position <= tape->room) {
        PQLAB_RUN_KERNEL(pqlab_planes_copy(tape->planes[first], (const uint32_t *)out, count));
        tape->recorded = tape->position;
    }
    return PQLAB_OK;
}

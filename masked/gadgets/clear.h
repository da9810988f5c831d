/* Clearing between shares. phase.h says when.
 *
 * What may leak: the length. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_GADGETS_CLEAR_H
#define PQLAB_MASKED_GADGETS_CLEAR_H

#include <stddef.h>

#include "masked/backend.h"

#ifdef PQLAB_BACKEND_CORTEX_M4

/* Zeroes r0-r3, r12, s0-s15 and the flags, and drives every operand path and bus with zero. */
void pqlab_masked_clear(void);

/* Zeroes `bytes` of dead stack below the caller, rounded up to a multiple of 32. Do not make it a
 * function's last call: as a tail call it would count from the frame above. */
void pqlab_masked_clear_stack(size_t bytes);

#else

/* C can name neither registers nor dead stack, so the portable twins leave both as they are. */
static inline void pqlab_masked_clear(void) {}
static inline void pqlab_masked_clear_stack(size_t bytes) {
    (void)bytes;
}

#endif

#endif

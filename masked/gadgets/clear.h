/* The start and the end of a phase (phase.h): holding interrupts off, and clearing the core.
 *
 * What may leak: the length. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_GADGETS_CLEAR_H
#define PQLAB_MASKED_GADGETS_CLEAR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "masked/backend.h"

enum { PQLAB_LEAVE_STACK_BYTES = 160 };

#ifdef PQLAB_BACKEND_CORTEX_M4

/* Whether PRIMASK can be set: in a handler, or in a privileged thread. */
static inline bool pqlab_masked_can_enter(void) {
    uint32_t control;
    uint32_t exception;
    __asm__ volatile("mrs %0, control\n\tmrs %1, ipsr" : "=r"(control), "=r"(exception));
    return (control & 1) == 0 || exception != 0;
}

/* Holds interrupts off, and returns what PRIMASK was. BASEPRI would let the most urgent ones in. */
static inline uint32_t pqlab_masked_enter(void) {
    uint32_t state;
    __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(state) : : "memory");
    return state;
}

/* Clears PQLAB_LEAVE_STACK_BYTES of dead stack and the core, as the two below do, and then gives
 * PRIMASK this state. A waiting interrupt is served before it returns. */
void pqlab_masked_leave(uint32_t state);

/* The same, but it leaves the dead stack as it is. */
void pqlab_masked_leave_kernel(uint32_t state);

/* Zeroes r0-r3, r12, s0-s15 and the flags, and drives every operand path and bus with zero. */
void pqlab_masked_clear(void);

/* Zeroes `bytes` of dead stack below the caller, rounded up to a multiple of 32. Do not make it a
 * function's last call: as a tail call it would count from the frame above. */
void pqlab_masked_clear_stack(size_t bytes);

#else

/* C can name neither interrupts, registers nor dead stack, so the portable twins leave them be. */
static inline bool pqlab_masked_can_enter(void) {
    return true;
}
static inline uint32_t pqlab_masked_enter(void) {
    return 1;
}
static inline void pqlab_masked_leave(uint32_t state) {
    (void)state;
}
static inline void pqlab_masked_leave_kernel(uint32_t state) {
    (void)state;
}
static inline void pqlab_masked_clear(void) {}
static inline void pqlab_masked_clear_stack(size_t bytes) {
    (void)bytes;
}

#endif

#endif

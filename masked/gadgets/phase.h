/* Phases: how C may take part in masked code.
 *
 * A phase is a call during which all the values that it reads, writes or overwrites are, taken
 * together, independent of every secret: one share of everything, say, or one share and a fresh
 * mask. Whatever the compiler makes of it then leaks nothing, at any order. Interrupts are held off
 * while it runs, so it must be short. Then the registers, the buses and the dead stack are cleared,
 * and interrupts are served. Code outside phases handles only pointers and public values. A call of
 * an assembly kernel on one share is a phase as it stands.
 *
 * Clearing reaches the bus of the stack's memory. A buffer elsewhere may be on the other bus, where
 * a phase's last word meets the next phase's first. So phases go through buffers upwards, and those
 * two words are never the shares of one value.
 *
 * What may leak: which phases run. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_GADGETS_PHASE_H
#define PQLAB_MASKED_GADGETS_PHASE_H

#include <pqlab/status.h>

#include "kernels/inputs.h"
#include "masked/gadgets/clear.h"

/* Declares a phase in the file that calls it. The compiler must not move its work to the caller. */
#ifdef __clang__
#define PQLAB_PHASE static __attribute__((noinline))
#else
#define PQLAB_PHASE static __attribute__((noipa))
#endif

/* A phase may take PQLAB_LEAVE_STACK_BYTES of stack, with all that it calls, and this much more. */
#ifdef __OPTIMIZE__
#define PQLAB_UNOPTIMISED_STACK_BYTES 0
#else
#define PQLAB_UNOPTIMISED_STACK_BYTES 2048
#endif

/* Runs a phase that takes `extra_bytes` more stack than that. The empty statement at its end keeps
 * the clearing from becoming a tail call, which would count the dead stack from the frame above. */
#define PQLAB_RUN_DEEP(call, extra_bytes)                                                          \
    do {                                                                                           \
        const uint32_t interrupt_state = pqlab_masked_enter();                                     \
        call;                                                                                      \
        pqlab_masked_clear_deeper(PQLAB_UNOPTIMISED_STACK_BYTES + (extra_bytes));                  \
        pqlab_masked_leave(interrupt_state);                                                       \
        __asm__ volatile("");                                                                      \
    } while (0)

#define PQLAB_RUN(call) PQLAB_RUN_DEEP(call, 0)

/* Runs an assembly kernel that puts nothing on the stack but its caller's registers. */
#define PQLAB_RUN_KERNEL(call)                                                                     \
    do {                                                                                           \
        const uint32_t interrupt_state = pqlab_masked_enter();                                     \
        call;                                                                                      \
        pqlab_masked_leave_kernel(interrupt_state);                                                \
    } while (0)

__attribute__((always_inline)) static inline void pqlab_masked_clear_deeper(size_t bytes) {
    if (bytes > 0) {
        pqlab_masked_clear_stack(PQLAB_LEAVE_STACK_BYTES + bytes);
    }
}

/* Runs a phase for share 0 and for share 1, whose number is `i`. */
#define PQLAB_EACH_SHARE(i, call)                                                                  \
    for (size_t i = 0; (i) < 2; (i)++)                                                             \
    PQLAB_RUN(call)

#define PQLAB_EACH_SHARE_KERNEL(i, call)                                                           \
    for (size_t i = 0; (i) < 2; (i)++)                                                             \
    PQLAB_RUN_KERNEL(call)

/* Returns the status of `call` from the enclosing function, unless it is PQLAB_OK. */
#define PQLAB_TRY(call)                                                                            \
    do {                                                                                           \
        const pqlab_status tried = (call);                                                         \
        if (tried != PQLAB_OK) {                                                                   \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

/* Copies one share, or a secret in the clear, in as many phases as its length needs. */
void pqlab_masked_copy(void *out, const void *in, size_t length);

/* The same from byte `offset` on, for a caller that must not hold the address. */
void pqlab_masked_copy_from(void *out, const pqlab_input_address *key, size_t offset,
                            size_t length);

#endif

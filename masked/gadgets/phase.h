/* Phases: how C may take part in masked code.
 *
 * A phase is a call during which all the values that it reads, writes or overwrites are, taken
 * together, independent of every secret: one share of everything, say, or one share and a fresh
 * mask. Whatever the compiler makes of it then leaks nothing, at any order. Between two phases the
 * registers, the buses and the dead stack are cleared. Code outside phases handles only pointers
 * and public values. A call of an assembly kernel on one share is a phase as it stands.
 *
 * What may leak: which phases run. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_GADGETS_PHASE_H
#define PQLAB_MASKED_GADGETS_PHASE_H

#include <pqlab/random.h>
#include <pqlab/status.h>

#include "masked/gadgets/clear.h"

/* Declares a phase in the file that calls it. The compiler must not move its work to the caller. */
#ifdef __clang__
#define PQLAB_PHASE static __attribute__((noinline))
#else
#define PQLAB_PHASE static __attribute__((noipa))
#endif

/* The most stack that a phase may take, with all that it calls. */
#ifdef __OPTIMIZE__
#define PQLAB_PHASE_STACK_BYTES 160
#else
#define PQLAB_PHASE_STACK_BYTES 2048
#endif

/* Runs a phase that takes `extra_bytes` more stack than that. */
#define PQLAB_RUN_DEEP(call, extra_bytes)                                                          \
    do {                                                                                           \
        call;                                                                                      \
        pqlab_masked_clear_stack(PQLAB_PHASE_STACK_BYTES + (extra_bytes));                         \
        pqlab_masked_clear();                                                                      \
    } while (0)

#define PQLAB_RUN(call) PQLAB_RUN_DEEP(call, 0)

/* Runs a phase for share 0 and for share 1, whose number is `i`. */
#define PQLAB_EACH_SHARE(i, call)                                                                  \
    for (size_t i = 0; (i) < 2; (i)++)                                                             \
    PQLAB_RUN(call)

/* Returns the status of `call` from the enclosing function, unless it is PQLAB_OK. */
#define PQLAB_TRY(call)                                                                            \
    do {                                                                                           \
        const pqlab_status tried = (call);                                                         \
        if (tried != PQLAB_OK) {                                                                   \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

/* Draws random bytes, as a phase. After a failure nothing may go on with what `out` holds. */
pqlab_status pqlab_masked_draw(void *out, size_t length, const pqlab_random *source);

#endif

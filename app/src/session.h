/* The selected operation and its buffers. All operations share one arena, so selecting another
 * operation zeroes it. */
#ifndef PQLAB_APP_SESSION_H
#define PQLAB_APP_SESSION_H

#include "app/src/frame.h"
#include "app/src/operations.h"

/* The Cortex-M3's chips have less RAM, and no shares to hold. */
#if !defined(SESSION_ARENA_BYTES) && defined(__ARM_ARCH_7M__)
#define SESSION_ARENA_BYTES 16384
#elif !defined(SESSION_ARENA_BYTES)
#define SESSION_ARENA_BYTES 36864
#endif

typedef enum { PHASE_LOADING, PHASE_PREPARED, PHASE_FINISHED } session_phase;

/* How far a message has come (message.h). A WRITE, or another operation, abandons it. */
typedef enum { STREAM_NONE, STREAM_OPEN, STREAM_FINISHED } session_stream;

typedef struct {
    const operation_row *row; /* null until an operation is selected */
    size_t index;
    session_phase phase;
    session_stream stream;
    operation_call call;
} session_state;

extern session_state session;

/* The first word of the arena. */
const void *session_arena(void);

/* Gives an operation's buffers their places in the arena: in order, each at the next whole word. */
server_status session_place(const operation *of, operation_call *call);

/* Finds operation number `index`, and places its buffers. */
server_status session_lay_out(size_t index, operation *found, operation_call *call);

/* Makes `index` the selected operation. Changes nothing if it already is, or on an error. */
server_status session_select(size_t index);

/* STATUS_OK if `index` is the selected operation, and else why a request for it is refused. */
server_status session_require(size_t index);

/* Zeroes the arena and selects nothing. */
void session_close(void);

/* Zeroes every buffer of the selected operation that is not an input. */
void session_clear_outputs(void);

server_status handle_write(request *from);
server_status handle_read(request *from);

#endif

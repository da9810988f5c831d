#include "app/src/session.h"

#include "kernels/bytes.h"
#include "kernels/ct.h"

session_state session;

/* A port may choose the arena's memory. It is zeroed before its first use. */
#ifdef SESSION_ARENA_SECTION
__attribute__((section(SESSION_ARENA_SECTION)))
#endif
static uint32_t arena[SESSION_ARENA_BYTES / sizeof(uint32_t)];

const void *session_arena(void) {
    return arena;
}

server_status session_place(const operation *of, operation_call *call) {
    pqlab_wipe(call, sizeof *call);
    call->parameters = of->scheme.parameters;
    size_t words = 0;
    for (size_t i = 0; i < operation_buffer_count(of->row); i++) {
        call->buffer[i] = arena + words;
        call->bytes[i] = of->row->buffers[i].bytes(call->parameters);
        words += (call->bytes[i] + sizeof arena[0] - 1) / sizeof arena[0];
        if (words > sizeof arena / sizeof arena[0]) {
            return STATUS_MEMORY;
        }
    }
    return STATUS_OK;
}

server_status session_lay_out(size_t index, operation *found, operation_call *call) {
    return operation_at(index, found) ? session_place(found, call) : STATUS_INDEX;
}

static bool is_selected(size_t index) {
    return session.row != NULL && session.index == index;
}

static void select_laid_out(size_t index, const operation *found, const operation_call *call) {
    if (!is_selected(index)) {
        pqlab_wipe(arena, sizeof arena);
        session.row = found->row;
        session.index = index;
        session.phase = PHASE_LOADING;
        session.stream = STREAM_NONE;
        session.call = *call;
    }
}

server_status session_select(size_t index) {
    operation found;
    operation_call call;
    const server_status status = session_lay_out(index, &found, &call);
    if (status == STATUS_OK) {
        select_laid_out(index, &found, &call);
    }
    return status;
}

server_status session_require(size_t index) {
    if (is_selected(index)) {
        return STATUS_OK;
    }
    return index < operation_count() ? STATUS_ORDER : STATUS_INDEX;
}

void session_close(void) {
    pqlab_wipe(arena, sizeof arena);
    session = (session_state){.row = NULL, .phase = PHASE_LOADING};
}

void session_clear_outputs(void) {
    for (size_t i = 0; i < operation_buffer_count(session.row); i++) {
        if ((session.row->buffers[i].flags & BUFFER_INPUT) == 0) {
            pqlab_wipe(session.call.buffer[i], session.call.bytes[i]);
        }
    }
}

static bool fits(size_t offset, size_t length, size_t size) {
    return offset <= size && length <= size - offset;
}

server_status handle_write(request *from) {
    const size_t buffer = from->subcommand;
    const size_t index = request_take(from, 2);
    const size_t offset = request_take(from, 4);
    operation found;
    operation_call call;
    const server_status status = session_lay_out(index, &found, &call);
    if (status != STATUS_OK) {
        return status;
    }
    if (buffer >= operation_buffer_count(found.row) ||
        (found.row->buffers[buffer].flags & BUFFER_INPUT) == 0) {
        return STATUS_INDEX;
    }
    if (!fits(offset, from->length, call.bytes[buffer])) {
        return STATUS_RANGE;
    }
    select_laid_out(index, &found, &call);
    session.stream = STREAM_NONE;
    pqlab_copy((uint8_t *)call.buffer[buffer] + offset, from->payload, from->length);
    return STATUS_OK;
}

server_status handle_read(request *from) {
    const size_t buffer = from->subcommand;
    const size_t index = request_take(from, 2);
    const size_t offset = request_take(from, 4);
    const size_t length = request_take(from, 1);
    const server_status status = session_require(index);
    if (status != STATUS_OK) {
        return status;
    }
    if (buffer >= operation_buffer_count(session.row)) {
        return STATUS_INDEX;
    }
    if (length > MAX_REPLY_BYTES || !fits(offset, length, session.call.bytes[buffer])) {
        return STATUS_RANGE;
    }
    reply_bytes((const uint8_t *)session.call.buffer[buffer] + offset, length);
    return STATUS_OK;
}

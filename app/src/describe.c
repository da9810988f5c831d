#include "app/src/describe.h"

#include "app/src/port.h"
#include "app/src/session.h"
#include "app/src/stages.h"

#ifndef PQLAB_BUILD_IDENTITY
#define PQLAB_BUILD_IDENTITY "unknown"
#endif

const char pqlab_build_identity[] = PQLAB_BUILD_IDENTITY;

static void reply_address(const volatile void *address) {
    reply_number((uint32_t)(uintptr_t)address, 4);
}

static server_status describe_device(void) {
    reply_number(PROTOCOL_VERSION, 1);
    reply_number((uint32_t)operation_count(), 2);
    reply_number(port_clock_hz(), 4);
    reply_address(&stage_marker);
    reply_number(STAGE_LOG_CAPACITY, 2);
    reply_text(pqlab_build_identity);
    return STATUS_OK;
}

static server_status describe_stages(void) {
#define STAGE_NAME(identifier, name) name,
    static const char *const names[] = {PQLAB_STAGES(STAGE_NAME)};
    reply_number(PQLAB_STAGE_COUNT, 1);
    for (size_t i = 0; i < PQLAB_STAGE_COUNT; i++) {
        reply_text(names[i]);
    }
    return STATUS_OK;
}

static server_status describe_operation(size_t index) {
    operation found;
    operation_call call;
    const server_status status = session_lay_out(index, &found, &call);
    if (status != STATUS_OK) {
        return status;
    }
    const size_t buffers = operation_buffer_count(found.row);
    reply_text(found.scheme.name);
    reply_text(found.row->name);
    reply_number(found.row->flags, 1);
    reply_number((uint32_t)buffers, 1);
    for (size_t i = 0; i < buffers; i++) {
        reply_text(found.row->buffers[i].name);
        reply_number(found.row->buffers[i].flags, 1);
        reply_address(call.buffer[i]);
        reply_number((uint32_t)call.bytes[i], 4);
    }
    return STATUS_OK;
}

server_status handle_describe(request *from) {
    const size_t index = request_take(from, 2);
    reply_skip(request_take(from, 2));
    switch (from->subcommand) {
    case RECORD_DEVICE:
        return index == 0 ? describe_device() : STATUS_INDEX;
    case RECORD_STAGES:
        return index == 0 ? describe_stages() : STATUS_INDEX;
    case RECORD_OPERATION:
        return describe_operation(index);
    default:
        return STATUS_INDEX;
    }
}

#include "app/src/describe.h"

#include "app/src/port.h"
#include "app/src/session.h"
#include "app/src/stages.h"

#ifndef PQLAB_BUILD_IDENTITY
#define PQLAB_BUILD_IDENTITY "unknown"
#endif

const char pqlab_build_identity[] = PQLAB_BUILD_IDENTITY;

#if defined(PQLAB_PROFILE_SIZE)
const char build_profile[] = "size";
#elif defined(PQLAB_PROFILE_STACK)
const char build_profile[] = "stack";
#else
const char build_profile[] = "speed";
#endif

_Static_assert(SESSION_ARENA_BYTES <= UINT16_MAX, "a group record has two bytes for each size");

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
    reply_text(build_profile);
    reply_address(session_arena());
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

static void describe_row(const operation_row *row) {
    const size_t buffers = operation_buffer_count(row);
    reply_text(row->name);
    reply_number(row->flags, 1);
    reply_number((uint32_t)buffers, 1);
    for (size_t i = 0; i < buffers; i++) {
        reply_text(row->buffers[i].name);
        reply_number(row->buffers[i].flags, 1);
    }
}

/* Describes each row once, and then only the sizes for each scheme. */
static server_status describe_group(const operation_group *group) {
    if (group == NULL) {
        return STATUS_INDEX;
    }
    reply_number((uint32_t)group->row_count, 1);
    for (size_t i = 0; i < group->row_count; i++) {
        describe_row(&group->rows[i]);
    }
    const size_t schemes = operation_scheme_count(group);
    reply_number((uint32_t)schemes, 1);
    for (size_t scheme = 0; scheme < schemes; scheme++) {
        operation each = {group->scheme_at(scheme), group->rows};
        reply_text(each.scheme.name);
        for (; each.row < group->rows + group->row_count; each.row++) {
            operation_call call;
            if (session_place(&each, &call) != STATUS_OK) {
                reply_discard();
                return STATUS_MEMORY;
            }
            for (size_t i = 0; i < operation_buffer_count(each.row); i++) {
                reply_number((uint32_t)call.bytes[i], 2);
            }
        }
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
    case RECORD_GROUP:
        return describe_group(operation_group_at(index));
    default:
        return STATUS_INDEX;
    }
}

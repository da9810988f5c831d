#include "app/zephyr/job_values.h"

#include <string.h>

#include "app/src/message.h"
#include "kernels/bytes.h"

static bool is_share(const char *buffer, char number) {
    const char *suffix = buffer + plain_name_length(buffer);
    return suffix[0] == '.' && suffix[1] == number;
}

/* The number of the buffer that holds share `which` of the same value as buffer `number`. */
static size_t share_of(size_t number, char which) {
    const buffer_row *buffers = session.row->buffers;
    for (size_t i = 0; i < operation_buffer_count(session.row); i++) {
        if (is_share(buffers[i].name, which) &&
            same_plain_name(buffers[i].name, buffers[number].name)) {
            return i;
        }
    }
    return number;
}

/* Not an input that the run shares afresh, and not replay's audit. */
static bool is_result(const buffer_row *buffer) {
    return (buffer->flags & (BUFFER_INPUT | BUFFER_OUTPUT | BUFFER_REPLAY)) == BUFFER_OUTPUT;
}

static bool is_split(const operation_row *row, size_t number) {
    return number >= row->split.first && number - row->split.first < row->split.count;
}

/* The name of the value that a buffer holds, or holds a share or a part of. */
static const char *value_name(const operation_row *row, size_t number) {
    return is_split(row, number) ? row->split.name : row->buffers[number].name;
}

/* The bytes of the split value that lie in the buffers before number `end`. */
static size_t split_bytes_before(size_t end) {
    size_t bytes = 0;
    for (size_t i = 0; i < end; i++) {
        if (is_split(session.row, i) && !is_share(session.row->buffers[i].name, '1')) {
            bytes += session.call.bytes[i];
        }
    }
    return bytes;
}

/* What the shelf has for a buffer; null if nothing. */
static const uint8_t *kept_bytes(const shelf *values, const char *scheme, size_t number) {
    const operation_row *row = session.row;
    size_t size = session.call.bytes[number];
    size_t offset = 0;
    if (is_split(row, number)) {
        size = split_bytes_before(operation_buffer_count(row));
        offset = split_bytes_before(share_of(number, '0'));
    }
    const shelf_value *kept = shelf_find(values, scheme, value_name(row, number), size);
    return kept != NULL ? kept->bytes + offset : NULL;
}

/* The name of the scheme's first operation with this output; null if it has none. */
static const char *maker_of(const char *scheme, const char *value) {
    operation other;
    for (size_t index = 0; operation_at(index, &other); index++) {
        if (strcmp(other.scheme.name, scheme) != 0) {
            continue;
        }
        for (size_t i = 0; i < operation_buffer_count(other.row); i++) {
            if (is_result(&other.row->buffers[i]) &&
                same_plain_name(value_name(other.row, i), value)) {
                return other.row->name;
            }
        }
    }
    return NULL;
}

static server_status load_input(const char *scheme, size_t number, job_mode mode,
                                const shelf *values, job_result *result) {
    const buffer_row *buffer = &session.row->buffers[number];
    const char *name = value_name(session.row, number);
    uint8_t *bytes = session.call.buffer[number];
    const size_t size = session.call.bytes[number];
    const uint8_t *kept = kept_bytes(values, scheme, number);
    if (is_share(buffer->name, mode == JOB_FIXED_SWAPPED ? '0' : '1')) {
        memset(bytes, 0, size);
    } else if ((buffer->flags & BUFFER_COINS) != 0) {
        for (size_t i = 0; i < size; i++) {
            bytes[i] = (uint8_t)i;
        }
    } else if ((buffer->flags & BUFFER_LENGTH) != 0) {
        pqlab_store32(bytes, (uint32_t)session.call.bytes[number - 1]);
    } else if (kept != NULL) {
        memcpy(bytes, kept, size);
        bytes[0] ^= mode == JOB_DAMAGED && strcmp(name, "sig") == 0;
    } else if ((result->maker = maker_of(scheme, name)) != NULL) {
        result->missing = name;
        return STATUS_ORDER;
    } else {
        memset(bytes, 0xff, size);
    }
    return STATUS_OK;
}

server_status job_load_inputs(const char *scheme, const job_settings *settings, const shelf *values,
                              job_result *result) {
    server_status status = STATUS_OK;
    for (size_t i = 0; i < operation_buffer_count(session.row) && status == STATUS_OK; i++) {
        if ((session.row->buffers[i].flags & BUFFER_INPUT) != 0) {
            status = load_input(scheme, i, settings->mode, values, result);
        }
    }
    if (status != STATUS_OK || settings->message == NULL) {
        return status;
    }
    const char *context = settings->context != NULL ? settings->context : "";
    return message_hash((const uint8_t *)context, strlen(context),
                        (const uint8_t *)settings->message, strlen(settings->message));
}

static void join_by_xor(const void *parameters, void *share0, const void *share1, size_t bytes) {
    (void)parameters;
    for (size_t i = 0; i < bytes; i++) {
        ((uint8_t *)share0)[i] ^= ((const uint8_t *)share1)[i];
    }
}

static share_joiner joiner_of(const operation_row *row, const char *share0) {
    const bool is_own =
        row->join != NULL && (row->joined == NULL || strcmp(row->joined, share0) == 0);
    return is_own ? row->join : join_by_xor;
}

static void collect_output(size_t number, job_result *result) {
    const operation_row *row = session.row;
    const buffer_row *buffer = &row->buffers[number];
    uint8_t *bytes = session.call.buffer[number];
    const size_t size = session.call.bytes[number];
    if ((buffer->flags & BUFFER_VERDICT) != 0) {
        result->has_verdict = true;
        result->valid = bytes[0] == 1;
    } else if (is_split(row, number) && number > row->split.first) {
        /* Closes the gaps that the second shares leave. */
        shelf_value *whole = &result->outputs[result->output_count - 1].value;
        memmove(whole->bytes + whole->size, bytes, size);
        whole->size += size;
    } else {
        result->outputs[result->output_count++].value =
            (shelf_value){value_name(row, number), row->name, bytes, size};
    }
}

server_status job_keep_outputs(const char *scheme, shelf *values, job_result *result) {
    const operation_row *row = session.row;
    const operation_call *call = &session.call;
    for (size_t i = 0; i < operation_buffer_count(row); i++) {
        const char *name = row->buffers[i].name;
        if (is_result(&row->buffers[i]) && is_share(name, '0')) {
            joiner_of(row, name)(call->parameters, call->buffer[i], call->buffer[share_of(i, '1')],
                                 call->bytes[i]);
        }
    }
    for (size_t i = 0; i < operation_buffer_count(row); i++) {
        if (is_result(&row->buffers[i]) && !is_share(row->buffers[i].name, '1')) {
            collect_output(i, result);
        }
    }
    /* Two sound signatures may differ, so a new one replaces the old. */
    const bool compares = (row->flags & OPERATION_SIGNS) == 0;
    for (size_t i = 0; i < result->output_count; i++) {
        job_output *output = &result->outputs[i];
        const shelf_value *made = &output->value;
        const shelf_value *kept = shelf_find(values, scheme, made->name, made->size);
        if (compares && kept != NULL && strcmp(kept->made_by, made->made_by) != 0) {
            output->compared_with = kept->made_by;
            output->differs = memcmp(kept->bytes, made->bytes, made->size) != 0;
        } else if (!shelf_put(values, scheme, made)) {
            return STATUS_MEMORY;
        }
    }
    return STATUS_OK;
}

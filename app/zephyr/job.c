#include "app/zephyr/job.h"

#include <string.h>

#include <zephyr/irq.h>

#include "app/src/randomness.h"
#include "app/src/run.h"
#include "app/zephyr/line.h"

static bool is_share(const char *buffer, char number) {
    const char *suffix = buffer + plain_name_length(buffer);
    return suffix[0] == '.' && suffix[1] == number;
}

/* The name of the scheme's first operation with this output; null if it has none. */
static const char *maker_of(const char *scheme, const char *buffer) {
    operation other;
    for (size_t index = 0; operation_at(index, &other); index++) {
        for (size_t i = 0; i < operation_buffer_count(other.row); i++) {
            const buffer_row *row = &other.row->buffers[i];
            if ((row->flags & BUFFER_OUTPUT) != 0 && same_plain_name(row->name, buffer) &&
                strcmp(other.scheme.name, scheme) == 0) {
                return other.row->name;
            }
        }
    }
    return NULL;
}

static server_status load_input(const char *scheme, size_t number, job_mode mode,
                                const shelf *values, job_result *result) {
    const buffer_row *buffer = &session.row->buffers[number];
    uint8_t *bytes = session.call.buffer[number];
    const size_t size = session.call.bytes[number];
    const shelf_value *kept = shelf_find(values, scheme, buffer->name, size);
    if (is_share(buffer->name, mode == JOB_FIXED_SWAPPED ? '0' : '1')) {
        memset(bytes, 0, size);
    } else if ((buffer->flags & BUFFER_COINS) != 0) {
        for (size_t i = 0; i < size; i++) {
            bytes[i] = (uint8_t)i;
        }
    } else if (kept != NULL) {
        memcpy(bytes, kept->bytes, size);
    } else if ((result->maker = maker_of(scheme, buffer->name)) != NULL) {
        result->missing = buffer->name;
        return STATUS_ORDER;
    } else {
        memset(bytes, 0xff, size);
    }
    return STATUS_OK;
}

static server_status load_inputs(const char *scheme, job_mode mode, const shelf *values,
                                 job_result *result) {
    server_status status = STATUS_OK;
    for (size_t i = 0; i < operation_buffer_count(session.row) && status == STATUS_OK; i++) {
        if ((session.row->buffers[i].flags & BUFFER_INPUT) != 0) {
            status = load_input(scheme, i, mode, values, result);
        }
    }
    return status;
}

/* False if the UART's interrupt, the only one that irq_lock lets through, added to the figures. */
static bool measure(job_mode mode, job_result *result) {
    const uint32_t options = mode == JOB_FRESH ? OPTION_TRNG_COINS : 0;
    const unsigned key = irq_lock();
    const uint32_t interrupts = line_interrupts();
    result->status = run_prepare(session.index, options, (stage_plan){0});
    if (result->status == STATUS_OK) {
        result->status = run_execute();
    }
    if (result->status == STATUS_OK) {
        result->stack_bytes = run_stack_bytes();
        result->cycles = run_cycles();
        result->random_bytes = randomness_bytes_drawn();
    }
    const bool undisturbed = interrupts == line_interrupts();
    irq_unlock(key);
    return undisturbed;
}

static void join_by_xor(void *share0, const void *share1, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        ((uint8_t *)share0)[i] ^= ((const uint8_t *)share1)[i];
    }
}

static void collect_outputs(job_result *result) {
    const operation_row *row = session.row;
    for (size_t i = 0; i < operation_buffer_count(row); i++) {
        const shelf_value value = {row->buffers[i].name, row->name, session.call.buffer[i],
                                   session.call.bytes[i]};
        if ((row->buffers[i].flags & BUFFER_OUTPUT) == 0) {
            continue;
        }
        if (is_share(value.name, '1')) { /* it follows its share 0 */
            (row->join != NULL ? row->join : join_by_xor)(session.call.buffer[i - 1], value.bytes,
                                                          value.size);
        } else {
            result->outputs[result->output_count++].value = value;
        }
    }
}

static server_status shelve_outputs(const char *scheme, shelf *values, job_result *result) {
    for (size_t i = 0; i < result->output_count; i++) {
        job_output *output = &result->outputs[i];
        const shelf_value *made = &output->value;
        const shelf_value *kept = shelf_find(values, scheme, made->name, made->size);
        if (kept != NULL && strcmp(kept->made_by, made->made_by) != 0) {
            output->compared_with = kept->made_by;
            output->differs = memcmp(kept->bytes, made->bytes, made->size) != 0;
        } else if (!shelf_put(values, scheme, made)) {
            return STATUS_MEMORY;
        }
    }
    return STATUS_OK;
}

void job_run(size_t index, job_mode mode, shelf *values, job_result *result) {
    operation chosen;
    *result =
        (job_result){.status = operation_at(index, &chosen) ? session_select(index) : STATUS_INDEX};
    while (result->status == STATUS_OK) {
        result->status = load_inputs(chosen.scheme.name, mode, values, result);
        if (result->status != STATUS_OK || measure(mode, result) || line_claimed()) {
            break;
        }
        line_await_quiet();
    }
    if (result->status == STATUS_OK) {
        collect_outputs(result);
        result->status = shelve_outputs(chosen.scheme.name, values, result);
    }
}

bool job_agrees(const job_result *result) {
    for (size_t i = 0; i < result->output_count; i++) {
        if (result->outputs[i].differs) {
            return false;
        }
    }
    return true;
}

const char *job_error(const job_result *result) {
    switch (result->status) {
    case STATUS_ORDER:
        return "the operation that makes its input failed";
    case STATUS_RANDOM:
        return "the random number generator failed its health checks; check its clock";
    case STATUS_KEY:
        return "the key is malformed; make a new one";
    case STATUS_MEMORY:
        return "its buffers do not fit; raise SESSION_ARENA_BYTES";
    default:
        return "its row in the table of operations is wrong";
    }
}

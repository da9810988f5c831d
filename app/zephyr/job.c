#include "app/zephyr/job.h"

#include <zephyr/irq.h>

#include "app/src/randomness.h"
#include "app/src/run.h"
#include "app/zephyr/job_values.h"
#include "app/zephyr/line.h"

static server_status execute(const job_settings *settings) {
    const uint32_t options = (settings->mode == JOB_FRESH ? OPTION_TRNG_COINS : 0) |
                             (settings->deterministic ? OPTION_DETERMINISTIC : 0);
    const server_status status = run_prepare(session.index, options, (stage_plan){0});
    return status == STATUS_OK ? run_execute() : status;
}

/* The lock is for the figures alone: masked code holds off interrupts by itself. False if the
 * UART's interrupt, the only one that irq_lock lets through, added to them. */
static bool measure(const job_settings *settings, job_result *result) {
    const unsigned key = irq_lock();
    const uint32_t interrupts = line_interrupts();
    result->status = execute(settings);
    if (result->status == STATUS_OK) {
        result->stack_bytes = run_stack_bytes();
        result->cycles = run_cycles();
        result->random_bytes = randomness_bytes_drawn();
    }
    const bool undisturbed = interrupts == line_interrupts();
    irq_unlock(key);
    return undisturbed;
}

/* False if the run must be repeated. */
static bool attempt(const job_settings *settings, job_result *result) {
    /* Masked code holds off the UART's interrupt for longer than a byte takes. */
    if ((session.row->flags & OPERATION_MASKED) != 0) {
        line_await_quiet();
    }
    if (settings->measured) {
        return measure(settings, result);
    }
    result->status = execute(settings);
    return true;
}

void job_run(size_t index, const job_settings *settings, shelf *values, job_result *result) {
    operation chosen;
    *result =
        (job_result){.status = operation_at(index, &chosen) ? session_select(index) : STATUS_INDEX};
    while (result->status == STATUS_OK) {
        result->status = job_load_inputs(chosen.scheme.name, settings, values, result);
        if (result->status != STATUS_OK || attempt(settings, result) || line_claimed()) {
            break;
        }
        line_await_quiet();
    }
    if (result->status == STATUS_OK) {
        result->status = job_keep_outputs(chosen.scheme.name, values, result);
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
        return "the random number generator failed its health checks: it repeats itself";
    case STATUS_RANDOM_LATE:
        return "the random number generator was late; check the clocks in the devicetree";
    case STATUS_RANDOM_FLAGGED:
        return "the random number generator flagged an error; try again, then check its clock";
    case STATUS_FAULT:
        return "the library detected a fault; check the supply and the clock, then try again";
    case STATUS_PRIVILEGE:
        return "masked code cannot hold off interrupts; call it from a privileged thread";
    case STATUS_KEY:
        return "the key is malformed; make a new one";
    case STATUS_CONTEXT:
        return "the scheme takes no such context; leave it out";
    case STATUS_MEMORY:
        return "its buffers do not fit; raise SESSION_ARENA_BYTES or SHELF_BYTES";
    default:
        return "its row in the table of operations is wrong";
    }
}

#include "app/src/run.h"

#include "app/src/port.h"
#include "app/src/randomness.h"
#include "app/src/replay.h"
#include "app/src/session.h"
#include "app/src/stages.h"
#include "kernels/ct.h"

/* Neither zero, which wiping writes, nor an address or a small number. */
#define STACK_PAINT UINT32_C(0xc5ac96e3)

enum { PAINT_BLOCK_WORDS = 32 };

static struct {
    uint32_t call_cycles;
    uint32_t watch_cycles;
} harness;

static struct {
    pqlab_status (*body)(const operation_call *call);
    pqlab_status status;
    uint32_t counter;
    const uint32_t *stack_top;
} run;

/* Not inlined, so that calibration times the very instructions that surround a real run. */
__attribute__((noinline)) static void time_body(void) {
    run.stack_top = port_stack_pointer();
    port_cycles_restart();
    run.status = run.body(&session.call);
    run.counter = port_cycles();
}

static pqlab_status do_nothing(const operation_call *call) {
    (void)call;
    return PQLAB_OK;
}

static pqlab_status mark_once(const operation_call *call) {
    (void)call;
    pqlab_lab_stage(PQLAB_STAGE_START);
    return PQLAB_OK;
}

static uint32_t time_probe(pqlab_status (*body)(const operation_call *call), bool log) {
    stages_prepare(&(stage_plan){.log = log});
    run.body = body;
    port_call_isolated(time_body);
    return stages_net_cycles(run.counter);
}

void run_calibrate(void) {
    port_cycles_enable();
    harness.call_cycles = time_probe(do_nothing, false);
    harness.watch_cycles = time_probe(mark_once, true) - time_probe(mark_once, false);
}

static void paint_stack(void) {
    /* Volatile, or the loop could become a call, whose frame it would paint over. */
    volatile uint32_t *word = port_stack_limit();
    const uint32_t *top = port_stack_pointer();
    for (; top - word >= PAINT_BLOCK_WORDS; word += PAINT_BLOCK_WORDS) {
#pragma GCC unroll 32
        for (size_t i = 0; i < PAINT_BLOCK_WORDS; i++) {
            word[i] = STACK_PAINT;
        }
    }
    while (word < top) {
        *word++ = STACK_PAINT;
    }
}

static server_status check_readiness(size_t index, uint32_t options) {
    operation found;
    if (!operation_at(index, &found)) {
        return STATUS_INDEX;
    }
    if ((options & OPTION_DETERMINISTIC) != 0 && (found.row->flags & OPERATION_SIGNS) == 0) {
        return STATUS_OPTION;
    }
    if ((options & OPTION_REPLAY) != 0 &&
        operation_buffer_with(found.row, BUFFER_REPLAY) == MAX_BUFFERS) {
        return STATUS_OPTION;
    }
    /* Or a lost FINISH would have the operation run on a mu of zeros. */
    return session.stream == STREAM_OPEN && session.index == index ? STATUS_ORDER : STATUS_OK;
}

server_status run_prepare(size_t index, uint32_t options, stage_plan plan) {
    plan.trigger = (options & OPTION_STAGE_TRIGGER) != 0;
    plan.log = (options & OPTION_LOG_STAGES) != 0;
    plan.call_cycles = harness.call_cycles;
    plan.watch_cycles = harness.watch_cycles;
    if ((options & ~(uint32_t)OPTIONS_KNOWN) != 0) {
        return STATUS_OPTION;
    }
    if (plan.stage >= PQLAB_STAGE_COUNT) {
        return STATUS_INDEX;
    }
    server_status status = check_readiness(index, options);
    if (status == STATUS_OK) {
        status = session_select(index);
    }
    if (status != STATUS_OK) {
        return status;
    }
    port_cycles_enable();
    session_clear_outputs();
    randomness_prepare(session.row, &session.call, options);
    replay_prepare(session.row, &session.call, (options & OPTION_REPLAY) != 0);
    stages_prepare(&plan);
    pqlab_wipe(&run, sizeof run);
    run.body = session.row->run;
    paint_stack();
    session.phase = PHASE_PREPARED;
    return STATUS_OK;
}

static void trigger_and_time(void) {
    stages_begin();
    time_body();
    port_trigger(false);
}

static server_status verdict(void) {
    if (run.status == PQLAB_ERROR_RANDOM) {
        return randomness_failure();
    }
    /* The library takes a strayed replay's zeros for a fault. The audit names the true cause. */
    if (run.status == PQLAB_ERROR_FAULT && replay_strayed()) {
        return STATUS_OK;
    }
    if (run.status != PQLAB_OK) {
        return (server_status)(STATUS_LIBRARY + (int)run.status);
    }
    return randomness_coins_left() ? STATUS_COINS : STATUS_OK;
}

server_status run_execute(void) {
    if (session.phase != PHASE_PREPARED) {
        return STATUS_ORDER;
    }
    session.phase = PHASE_LOADING;
    if (!randomness_begin()) {
        return randomness_failure();
    }
    port_call_isolated(trigger_and_time);
    replay_finish();
    session.phase = PHASE_FINISHED;
    const server_status status = verdict();
    if (status != STATUS_OK) {
        session_clear_outputs();
        return status;
    }
    return stages_triggered() ? STATUS_OK : STATUS_STAGE;
}

uint32_t run_cycles(void) {
    return stages_net_cycles(run.counter);
}

uint32_t run_stack_bytes(void) {
    const uint32_t *word = port_stack_limit();
    while (word < run.stack_top && *word == STACK_PAINT) {
        word++;
    }
    return (uint32_t)((size_t)(run.stack_top - word) * sizeof *word);
}

server_status handle_prepare(request *from) {
    const size_t index = request_take(from, 2);
    const uint32_t options = request_take(from, 2);
    stage_plan plan = {0};
    plan.stage = request_take(from, 1);
    plan.stage_run = request_take(from, 4);
    plan.first_logged = request_take(from, 4);
    return run_prepare(index, options, plan);
}

server_status handle_run(request *from) {
    (void)from;
    const server_status status = run_execute();
    if (status != STATUS_ORDER && session.phase == PHASE_FINISHED) {
        reply_number(run_cycles(), 4);
        reply_number(randomness_bytes_drawn(), 4);
        reply_number(stages_runs_seen(), 4);
    }
    return status;
}

server_status handle_stack(request *from) {
    (void)from;
    if (session.phase != PHASE_FINISHED) {
        return STATUS_ORDER;
    }
    reply_number(run_stack_bytes(), 4);
    return STATUS_OK;
}

server_status handle_log(request *from) {
    return session.phase == PHASE_FINISHED ? stages_reply_log(request_take(from, 4)) : STATUS_ORDER;
}

#include "app/src/stages.h"

#include "app/src/port.h"
#include "kernels/ct.h"

volatile uint32_t stage_marker;

static struct {
    bool watching;
    bool high;
    stage_plan plan;
    uint32_t runs_seen;
    uint32_t total;
    uint32_t excess_cycles;
    uint32_t start[STAGE_LOG_CAPACITY];
    uint8_t stage[STAGE_LOG_CAPACITY];
} state;

void stages_prepare(const stage_plan *plan) {
    pqlab_wipe(&state, sizeof state);
    state.plan = *plan;
    state.watching = plan->trigger || plan->log;
    stage_marker = PQLAB_STAGE_START;
}

static bool is_logged(uint32_t index) {
    const uint32_t first = state.plan.first_logged;
    return state.plan.log && index >= first && index - first < STAGE_LOG_CAPACITY;
}

/* The marker changes only while a stage trigger is low, so its window holds a single stage. */
static void enter(pqlab_stage stage, uint32_t cycle) {
    if (state.high) {
        port_trigger(false);
        state.high = false;
    }
    stage_marker = stage;
    if (is_logged(state.total)) {
        state.start[state.total - state.plan.first_logged] = cycle;
        state.stage[state.total - state.plan.first_logged] = (uint8_t)stage;
    }
    state.total++;
    if (state.plan.trigger && stage == state.plan.stage &&
        state.runs_seen++ == state.plan.stage_run) {
        state.high = true;
        port_trigger(true);
    }
}

/* Not inlined, so that an unwatched marker saves no registers. */
__attribute__((noinline)) static void enter_watched(pqlab_stage stage) {
    const uint32_t entered = port_cycles();
    enter(stage, stages_net_cycles(entered));
    state.excess_cycles += port_cycles() - entered + state.plan.watch_cycles;
}

void pqlab_lab_stage(pqlab_stage stage) {
    if (__builtin_expect(state.watching, false)) {
        enter_watched(stage);
    } else {
        stage_marker = stage;
    }
}

void stages_begin(void) {
    enter(PQLAB_STAGE_START, 0);
    if (!state.plan.trigger) {
        port_trigger(true);
    }
}

uint32_t stages_net_cycles(uint32_t counter) {
    return counter - state.plan.call_cycles - state.excess_cycles;
}

uint32_t stages_runs_seen(void) {
    return state.runs_seen;
}

bool stages_triggered(void) {
    return !state.plan.trigger || state.runs_seen > state.plan.stage_run;
}

server_status stages_reply_log(uint32_t index) {
    enum { TOTAL_BYTES = 4, ENTRY_BYTES = 5, PAGE = (MAX_REPLY_BYTES - TOTAL_BYTES) / ENTRY_BYTES };
    if (!state.plan.log) {
        return STATUS_ORDER;
    }
    if (index >= state.total || !is_logged(index)) {
        return STATUS_RANGE;
    }
    reply_number(state.total, TOTAL_BYTES);
    for (uint32_t i = index; i - index < PAGE && i < state.total && is_logged(i); i++) {
        reply_number(state.stage[i - state.plan.first_logged], 1);
        reply_number(state.start[i - state.plan.first_logged], 4);
    }
    return STATUS_OK;
}

/* The application's side of the stage markers: the marker word, the trigger and the stage log.
 *
 * A marker normally costs one test and one store. With a stage trigger or a log it costs more, and
 * the excess is counted, so that cycle figures come out the same in every mode.
 */
#ifndef PQLAB_APP_STAGES_H
#define PQLAB_APP_STAGES_H

#include <stdbool.h>

#include <pqlab/lab.h>

#include "app/src/frame.h"

#ifndef STAGE_LOG_CAPACITY
#define STAGE_LOG_CAPACITY 256
#endif

/* The number of the running stage. The simulator watches this word. */
extern volatile uint32_t stage_marker;

typedef struct {
    bool trigger; /* around one run of `stage`, not the whole operation */
    bool log;
    uint32_t stage;
    uint32_t stage_run;    /* counted from 0 */
    uint32_t first_logged; /* how many of the first stage runs the log leaves out */
    uint32_t call_cycles;  /* what the counter shows for an operation that does nothing */
    uint32_t watch_cycles; /* the part of a watched marker's excess that it cannot time itself */
} stage_plan;

/* Forgets the last run. */
void stages_prepare(const stage_plan *plan);

/* Marks START, then raises the trigger unless it is for a later stage. */
void stages_begin(void);

/* The cycles that the operation itself took, given a reading of the counter. */
uint32_t stages_net_cycles(uint32_t counter);

/* How often the plan's stage has started, and whether the plan's run was among those. */
uint32_t stages_runs_seen(void);
bool stages_triggered(void);

/* Replies with the number of stage runs and a page of the log, from entry `index`. */
server_status stages_reply_log(uint32_t index);

#endif

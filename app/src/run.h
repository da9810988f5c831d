/* Running the selected operation, and what can be asked about it afterwards.
 *
 * PREPARE does all the slow work, and STACK and LOG all the slow reporting. From RUN's last byte to
 * the first byte of its reply there is little besides the operation, and no branch or address
 * depends on an input, an output or a sound random word: lockstep campaigns rely on both.
 */
#ifndef PQLAB_APP_RUN_H
#define PQLAB_APP_RUN_H

#include "app/src/frame.h"
#include "app/src/stages.h"

/* Times the harness, so that runs can leave it out. The trigger stays low. */
void run_calibrate(void);

/* What PREPARE, RUN and STACK do, for callers on the device. `options` are OPTION_* bits, and
 * `plan` need only name the stage, its run and the first logged. */
server_status run_prepare(size_t index, uint32_t options, stage_plan plan);
server_status run_execute(void);

/* The figures of the last run, which must have finished. */
uint32_t run_cycles(void);
uint32_t run_stack_bytes(void);

server_status handle_prepare(request *from);
server_status handle_run(request *from);
server_status handle_stack(request *from);
server_status handle_log(request *from);

#endif

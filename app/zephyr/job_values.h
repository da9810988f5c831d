/* Moves a job's values between a shelf and the buffers of the selected operation, as its row says.
 */
#ifndef PQLAB_APP_ZEPHYR_JOB_VALUES_H
#define PQLAB_APP_ZEPHYR_JOB_VALUES_H

#include "app/zephyr/job.h"

/* Fills every input. STATUS_ORDER, with the result's `missing` and `maker`, if one is not made yet.
 */
server_status job_load_inputs(const char *scheme, const job_settings *settings, const shelf *values,
                              job_result *result);

/* Joins the outputs, lists them in `result`, and compares or shelves each. */
server_status job_keep_outputs(const char *scheme, shelf *values, job_result *result);

#endif

/* One operation of the table, run for the shell on plain values.
 *
 * Inputs come from a shelf, and outputs go there. A masked input is the value and a share of zeros,
 * which suits every sharing and takes the same time as any other, but hides nothing. An input that
 * no operation makes is all ones: as Saber's `s`, each coefficient is then -1.
 */
#ifndef PQLAB_APP_ZEPHYR_JOB_H
#define PQLAB_APP_ZEPHYR_JOB_H

#include "app/zephyr/shelf.h"

typedef enum {
    JOB_FRESH,         /* coins from the TRNG */
    JOB_FIXED,         /* coins that count up from 0 */
    JOB_FIXED_SWAPPED, /* the same, with inputs in share 1 and zeros in share 0 */
    JOB_DAMAGED,       /* as JOB_FIXED, with one bit of the input `sig` flipped */
} job_mode;

typedef struct {
    job_mode mode;
    bool measured; /* the result has figures, for which the kernel is locked out */
    bool deterministic;
    const char *message; /* unless null, the input `mu` is the hash of this text */
    const char *context;
} job_settings;

typedef struct {
    shelf_value value; /* in the arena, until the next job */
    /* The other operation that has already made this value, if any, and whether the two agree. */
    const char *compared_with;
    bool differs;
} job_output;

typedef struct {
    server_status status;
    /* With STATUS_ORDER: the input that the shelf lacks, and the operation that makes it. */
    const char *missing;
    const char *maker;
    uint32_t cycles;
    uint32_t stack_bytes;
    uint32_t random_bytes;
    bool has_verdict; /* it is not among the outputs */
    bool valid;
    size_t output_count;
    job_output outputs[MAX_BUFFERS];
} job_result;

/* Runs operation number `index`, which must exist. A measured run that input has interrupted is
 * repeated, so the figures are those of the operation alone. */
void job_run(size_t index, const job_settings *settings, shelf *values, job_result *result);

/* Whether every output that could be compared agreed. */
bool job_agrees(const job_result *result);

/* The cause and the remedy, for a result whose status is not STATUS_OK. */
const char *job_error(const job_result *result);

#endif

#include <string.h>

#include <zephyr/sys/crc.h>

#include "app/src/describe.h"
#include "app/src/port.h"
#include "app/src/randomness.h"
#include "app/zephyr/arguments.h"
#include "app/zephyr/commands.h"
#include "app/zephyr/job.h"
#include "app/zephyr/known_answers.h"
#include "app/zephyr/line.h"

#define ROW_START "%-14s %-14s %-8s"

typedef enum { ROW_PASSED, ROW_FAILED, ROW_UNCHECKED, ROW_OUTCOMES } row_outcome;

typedef struct {
    const char *heading;
    bool runs;
    job_mode mode;
    /* Ends the row of operation number `index`. */
    row_outcome (*finish_row)(const struct shell *sh, size_t index, const operation *row);
} table;

/* Not the shelf of `pq keygen`, so that a benchmark does not cost anyone their keys. */
static SHELF_SECTION shelf scratch;

static bool is_wanted(const operation *candidate, const arguments *given) {
    return is_of_scheme(candidate, given->scheme) && (!given->masked || is_masked(candidate));
}

static bool any_wanted(const arguments *given) {
    operation candidate;
    for (size_t i = 0; operation_at(i, &candidate); i++) {
        if (is_wanted(&candidate, given)) {
            return true;
        }
    }
    return false;
}

/* Goes through all of a scheme in the order of the table, as each operation feeds the next. */
static void print_scheme(const struct shell *sh, const table *kind, const arguments *given,
                         unsigned outcomes[ROW_OUTCOMES]) {
    operation row;
    for (size_t i = 0; operation_at(i, &row) && !line_claimed(); i++) {
        if (is_wanted(&row, given)) {
            shell_fprintf_normal(sh, ROW_START, row.scheme.name, row.row->name,
                                 is_masked(&row) ? "masked" : "unmasked");
            outcomes[kind->finish_row(sh, i, &row)]++;
        } else if (kind->runs && is_of_scheme(&row, given->scheme)) {
            job_result unused;
            job_run(i, &(job_settings){.mode = kind->mode}, &scratch, &unused);
        }
    }
    shelf_clear(&scratch);
}

static bool print_table(const struct shell *sh, size_t argc, char **argv, const table *kind,
                        unsigned outcomes[ROW_OUTCOMES]) {
    arguments given;
    if (!arguments_parse(sh, argc, argv, 0, &given)) {
        return false;
    }
    if (!any_wanted(&given)) {
        shell_error(sh, "error: %s has no masked operation; `pq list` shows what there is",
                    given.scheme != NULL ? given.scheme : "this firmware");
        return false;
    }
    shell_print(sh, "build %s, %u Hz, %s profile", pqlab_build_identity, port_clock_hz(),
                build_profile);
    shell_print(sh, ROW_START "%s", "scheme", "operation", "kind", kind->heading);
    arguments one = given;
    for (size_t i = 0; !line_claimed() && (one.scheme = scheme_with(NULL, i)) != NULL; i++) {
        if ((given.scheme == NULL || strcmp(given.scheme, one.scheme) == 0) && any_wanted(&one)) {
            print_scheme(sh, kind, &one, outcomes);
        }
    }
    return true;
}

static row_outcome list_row(const struct shell *sh, size_t index, const operation *row) {
    (void)index;
    const buffer_row *buffers = row->row->buffers;
    for (size_t i = 0;
         i < operation_buffer_count(row->row) && (buffers[i].flags & BUFFER_REPLAY) == 0; i++) {
        const bool first_output = (buffers[i].flags & BUFFER_INPUT) == 0 &&
                                  (i == 0 || (buffers[i - 1].flags & BUFFER_INPUT) != 0);
        shell_fprintf_normal(sh, "%s %s", first_output ? " ->" : "", buffers[i].name);
    }
    shell_fprintf_normal(sh, "\n");
    return ROW_UNCHECKED;
}

int command_list(const struct shell *sh, size_t argc, char **argv) {
    static const table list = {.heading = " buffers", .finish_row = list_row};
    unsigned outcomes[ROW_OUTCOMES] = {0};
    return print_table(sh, argc, argv, &list, outcomes) ? 0 : -EINVAL;
}

static bool run_or_say_why(const struct shell *sh, size_t index, job_settings settings,
                           job_result *result) {
    job_run(index, &settings, &scratch, result);
    if (result->status != STATUS_OK) {
        shell_error(sh, " FAILED: %s", job_error(result));
        return false;
    }
    if (!job_agrees(result)) {
        shell_error(sh, " FAILED: the two sides disagree");
        return false;
    }
    if (result->has_verdict && result->valid == (settings.mode == JOB_DAMAGED)) {
        shell_error(sh, " FAILED: wrong verdict");
        return false;
    }
    return true;
}

static row_outcome bench_row(const struct shell *sh, size_t index, const operation *row) {
    (void)row;
    job_result result;
    if (!run_or_say_why(sh, index, (job_settings){.mode = JOB_FRESH, .measured = true}, &result)) {
        return ROW_FAILED;
    }
    shell_print(sh, " %10u %7u %7u", result.cycles, result.stack_bytes, result.random_bytes);
    return ROW_PASSED;
}

int command_bench(const struct shell *sh, size_t argc, char **argv) {
    static const table bench = {"     cycles   stack  random", true, JOB_FRESH, bench_row};
    unsigned outcomes[ROW_OUTCOMES] = {0};
    if (!print_table(sh, argc, argv, &bench, outcomes)) {
        return -EINVAL;
    }
    return outcomes[ROW_FAILED] == 0 ? 0 : -EIO;
}

static uint32_t crc_of_outputs(const job_result *result) {
    uint32_t crc = 0;
    for (size_t i = 0; i < result->output_count; i++) {
        crc = crc32_ieee_update(crc, result->outputs[i].value.bytes, result->outputs[i].value.size);
    }
    return crc;
}

static bool reads_signature(const operation_row *row) {
    for (size_t i = 0; i < operation_buffer_count(row); i++) {
        if ((row->buffers[i].flags & BUFFER_INPUT) != 0 &&
            strcmp(row->buffers[i].name, "sig") == 0) {
            return true;
        }
    }
    return false;
}

/* A verdict needs no stored answer: it is "valid", except for a damaged signature. Nor does
 * an output that was compared with an earlier one. */
static row_outcome selftest_row(const struct shell *sh, size_t index, const operation *row) {
    const job_mode modes[] = {JOB_FIXED, is_masked(row) ? JOB_FIXED_SWAPPED : JOB_DAMAGED};
    uint32_t expected;
    const bool stored = known_answer(row, &expected);
    bool known = stored || operation_buffer_with(row->row, BUFFER_VERDICT) < MAX_BUFFERS;
    for (size_t i = 0; i < (is_masked(row) || reads_signature(row->row) ? ARRAY_SIZE(modes) : 1);
         i++) {
        job_result result;
        if (!run_or_say_why(sh, index, (job_settings){.mode = modes[i]}, &result)) {
            return ROW_FAILED;
        }
        if (stored && crc_of_outputs(&result) != expected) {
            shell_error(sh, " FAILED: wrong answer");
            return ROW_FAILED;
        }
        known |= result.output_count > 0 && result.outputs[0].compared_with != NULL;
    }
    shell_print(sh, " %s", known ? "ok" : "ran, but has no known answer");
    return known ? ROW_PASSED : ROW_UNCHECKED;
}

static row_outcome test_rng(const struct shell *sh) {
    uint8_t words[256];
    port_random_restart();
    k_busy_wait(100); /* for the first word */
    shell_fprintf_normal(sh, ROW_START, "rng", "health", "");
    const int failure = port_random(words, sizeof words, 0);
    if (failure != 0) {
        const job_result result = {.status = randomness_status_of(failure)};
        shell_error(sh, " FAILED: %s", job_error(&result));
        return ROW_FAILED;
    }
    shell_print(sh, " ok");
    return ROW_PASSED;
}

int command_selftest(const struct shell *sh, size_t argc, char **argv) {
    static const table selftest = {" result", true, JOB_FIXED, selftest_row};
    unsigned outcomes[ROW_OUTCOMES] = {0};
    if (!print_table(sh, argc, argv, &selftest, outcomes)) {
        return -EINVAL;
    }
    outcomes[test_rng(sh)]++;
    shell_print(sh, "selftest: %u passed, %u failed, %u unchecked", outcomes[ROW_PASSED],
                outcomes[ROW_FAILED], outcomes[ROW_UNCHECKED]);
    return outcomes[ROW_FAILED] == 0 ? 0 : -EIO;
}

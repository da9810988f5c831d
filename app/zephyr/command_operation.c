#include <string.h>

#include "app/zephyr/arguments.h"
#include "app/zephyr/commands.h"
#include "app/zephyr/job.h"

enum { SHORT_BYTES = 32, PREVIEW_BYTES = 16 };

static shelf kept_values;

static bool find(const struct shell *sh, const char *name, const arguments *given, size_t *index) {
    bool has_twin = false;
    operation candidate;
    for (*index = 0; given->scheme != NULL && operation_at(*index, &candidate); ++*index) {
        if (is_of_scheme(&candidate, given->scheme) && strcmp(candidate.row->name, name) == 0) {
            if (is_masked(&candidate) == given->masked) {
                return true;
            }
            has_twin = true;
        }
    }
    if (has_twin) {
        shell_error(sh, "error: this firmware has no %s %s %s; `pq list` shows what it has",
                    given->masked ? "masked" : "unmasked", given->scheme, name);
    } else {
        shell_error(sh, "error: %s needs a scheme that has it", name);
        print_schemes(sh, name);
    }
    return false;
}

static void print_output(const struct shell *sh, const job_output *output, bool full) {
    const shelf_value *value = &output->value;
    const size_t shown = full || value->size <= SHORT_BYTES ? value->size : PREVIEW_BYTES;
    shell_fprintf_normal(sh, "%.*s: ", (int)plain_name_length(value->name), value->name);
    for (size_t i = 0; i < shown; i++) {
        shell_fprintf_normal(sh, "%02x", value->bytes[i]);
    }
    if (shown < value->size) {
        shell_fprintf_normal(sh, "... (%zu bytes)", value->size);
    }
    if (output->compared_with != NULL) {
        shell_fprintf_normal(sh, " (%s %s)", output->differs ? "DIFFERS from" : "matches",
                             output->compared_with);
    }
    shell_fprintf_normal(sh, "\n");
}

int command_operation(const struct shell *sh, size_t argc, char **argv) {
    const char *name = argv[0];
    arguments given;
    size_t index;
    if (!arguments_parse(sh, argc, argv, true, &given) || !find(sh, name, &given, &index)) {
        return -EINVAL;
    }
    job_result result;
    job_run(index, JOB_FRESH, &kept_values, &result);
    if (result.status == STATUS_ORDER) {
        shell_error(sh, "error: there is no %.*s for %s; run `pq %s %s` first",
                    (int)plain_name_length(result.missing), result.missing, given.scheme,
                    result.maker, given.scheme);
        return -ENOENT;
    }
    if (result.status != STATUS_OK) {
        shell_error(sh, "error: %s %s failed: %s", given.scheme, name, job_error(&result));
        return -EIO;
    }
    for (size_t i = 0; i < result.output_count; i++) {
        print_output(sh, &result.outputs[i], given.full);
    }
    shell_print(sh, "%s %s, %s: %u cycles, %u bytes of stack", given.scheme, name,
                given.masked ? "masked" : "unmasked", result.cycles, result.stack_bytes);
    return job_agrees(&result) ? 0 : -EIO;
}

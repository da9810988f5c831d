#include <string.h>

#include "app/zephyr/arguments.h"
#include "app/zephyr/commands.h"
#include "app/zephyr/job.h"

enum { SHORT_BYTES = 32, PREVIEW_BYTES = 16 };

static SHELF_SECTION shelf kept_values;

/* `name` is the command, and `row` the operation that it runs. */
static bool find(const struct shell *sh, const char *name, const char *row, const arguments *given,
                 size_t *index) {
    if (given->scheme != NULL) {
        *index = find_operation(given->scheme, row, given->masked);
        if (*index != SIZE_MAX) {
            return true;
        }
        if (find_operation(given->scheme, row, !given->masked) != SIZE_MAX) {
            shell_error(sh, "error: this firmware has no %s %s %s; `pq list` shows what it has",
                        given->masked ? "masked" : "unmasked", given->scheme, name);
            return false;
        }
    }
    shell_error(sh, "error: %s needs a scheme that has it", name);
    print_schemes(sh, row);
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

static int run_or_say_why(const struct shell *sh, const char *name, size_t index,
                          const arguments *given, job_result *result) {
    const job_settings settings = {.mode = JOB_FRESH,
                                   .measured = true,
                                   .deterministic = given->deterministic,
                                   .message = given->message,
                                   .context = given->context};
    job_run(index, &settings, &kept_values, result);
    if (result->status == STATUS_ORDER) {
        shell_error(sh, "error: there is no %.*s for %s; run `pq %s %s` first",
                    (int)plain_name_length(result->missing), result->missing, given->scheme,
                    result->maker, given->scheme);
        return -ENOENT;
    }
    if (result->status != STATUS_OK) {
        shell_error(sh, "error: %s %s failed: %s", given->scheme, name, job_error(result));
        return -EIO;
    }
    return 0;
}

static int run_and_print(const struct shell *sh, const char *name, size_t index,
                         const arguments *given) {
    job_result result;
    const int error = run_or_say_why(sh, name, index, given, &result);
    if (error != 0) {
        return error;
    }
    for (size_t i = 0; i < result.output_count; i++) {
        print_output(sh, &result.outputs[i], given->full);
    }
    if (result.has_verdict) {
        shell_print(sh, "the signature is %s", result.valid ? "valid" : "NOT VALID");
    }
    shell_print(sh, "%s %s, %s: %u cycles, %u bytes of stack", given->scheme, name,
                given->masked ? "masked" : "unmasked", result.cycles, result.stack_bytes);
    if (result.has_verdict && !result.valid) {
        return -EBADMSG;
    }
    return job_agrees(&result) ? 0 : -EIO;
}

int command_operation(const struct shell *sh, size_t argc, char **argv) {
    const char *name = argv[0];
    arguments given;
    size_t index;
    if (!arguments_parse(sh, argc, argv, TAKES_FULL, &given) ||
        !find(sh, name, name, &given, &index)) {
        return -EINVAL;
    }
    return run_and_print(sh, name, index, &given);
}

static int check_secret_key(const struct shell *sh, const arguments *given) {
    job_result result;
    const size_t index = find_operation(given->scheme, "check-sk", false);
    const int error = run_or_say_why(sh, "check-sk", index, given, &result);
    if (error == 0 && !result.valid) {
        shell_error(sh, "error: the kept sk fails its check; run `pq keygen %s`", given->scheme);
        return -EBADMSG;
    }
    return error;
}

int command_decaps(const struct shell *sh, size_t argc, char **argv) {
    const char *name = argv[0];
    arguments given;
    size_t index;
    if (!arguments_parse(sh, argc, argv, TAKES_FULL, &given) ||
        !find(sh, name, name, &given, &index)) {
        return -EINVAL;
    }
    const int error = check_secret_key(sh, &given);
    return error != 0 ? error : run_and_print(sh, name, index, &given);
}

static int run_on_message(const struct shell *sh, size_t argc, char **argv, const char *row,
                          unsigned takes) {
    arguments given;
    size_t index;
    if (!arguments_parse(sh, argc, argv, takes | TAKES_MESSAGE, &given) ||
        !find(sh, argv[0], row, &given, &index)) {
        return -EINVAL;
    }
    if (given.message == NULL) {
        given.message = "";
    }
    return run_and_print(sh, argv[0], index, &given);
}

int command_sign(const struct shell *sh, size_t argc, char **argv) {
    return run_on_message(sh, argc, argv, "sign-mu", TAKES_FULL | TAKES_DETERMINISTIC);
}

int command_verify(const struct shell *sh, size_t argc, char **argv) {
    return run_on_message(sh, argc, argv, "verify-mu", 0);
}

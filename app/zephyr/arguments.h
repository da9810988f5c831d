/* The words after a `pq` command: their meaning, and the schemes that they can name. */
#ifndef PQLAB_APP_ZEPHYR_ARGUMENTS_H
#define PQLAB_APP_ZEPHYR_ARGUMENTS_H

#include <zephyr/shell/shell.h>

#include "app/src/operations.h"

#define MASKED_OPTION "--masked"
#define FULL_OPTION "--full"
#define CONTEXT_OPTION "--context"
#define DETERMINISTIC_OPTION "--deterministic"

/* What a command takes besides a scheme and MASKED_OPTION. */
enum { TAKES_FULL = 1, TAKES_MESSAGE = 2, TAKES_DETERMINISTIC = 4 };

typedef struct {
    const char *scheme; /* these three are null if they were not given */
    const char *message;
    const char *context;
    bool deterministic;
    bool masked;
    bool full;
} arguments;

/* Reads `argv`, whose first word is the command. On a wrong word, says so and returns false. */
bool arguments_parse(const struct shell *sh, size_t argc, char **argv, unsigned takes,
                     arguments *out);

/* The number of the scheme's operation with this name; SIZE_MAX if there is none. */
size_t find_operation(const char *scheme, const char *name, bool masked);

/* Scheme number `index` of those with an operation `name`, or with any if `name` is null.
 * Null past the last. */
const char *scheme_with(const char *name, size_t index);

/* Prints those schemes on one line. */
void print_schemes(const struct shell *sh, const char *name);

/* Whether an operation belongs to `scheme`. Every one belongs to null. */
bool is_of_scheme(const operation *candidate, const char *scheme);

bool is_masked(const operation *candidate);

#endif

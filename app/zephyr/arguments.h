/* The words after a `pq` command: their meaning, and the schemes that they can name. */
#ifndef PQLAB_APP_ZEPHYR_ARGUMENTS_H
#define PQLAB_APP_ZEPHYR_ARGUMENTS_H

#include <zephyr/shell/shell.h>

#include "app/src/operations.h"

#define MASKED_OPTION "--masked"
#define FULL_OPTION "--full"

typedef struct {
    const char *scheme; /* null if none was given */
    bool masked;
    bool full;
} arguments;

/* Reads `argv`, whose first word is the command. On a wrong word, says so and returns false. */
bool arguments_parse(const struct shell *sh, size_t argc, char **argv, bool takes_full,
                     arguments *out);

/* Scheme number `index` of those with an operation `name`, or with any if `name` is null.
 * Null past the last. */
const char *scheme_with(const char *name, size_t index);

/* Prints those schemes on one line. */
void print_schemes(const struct shell *sh, const char *name);

/* Whether an operation belongs to `scheme`. Every one belongs to null. */
bool is_of_scheme(const operation *candidate, const char *scheme);

bool is_masked(const operation *candidate);

#endif

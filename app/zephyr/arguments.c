#include "app/zephyr/arguments.h"

#include <string.h>

bool is_of_scheme(const operation *candidate, const char *scheme) {
    return scheme == NULL || strcmp(candidate->scheme.name, scheme) == 0;
}

bool is_masked(const operation *candidate) {
    return (candidate->row->flags & OPERATION_MASKED) != 0;
}

/* The number of the scheme's first operation called `name`, or anything if that is null. */
static size_t first_operation(const char *scheme, const char *name) {
    operation candidate;
    for (size_t i = 0; operation_at(i, &candidate); i++) {
        if (is_of_scheme(&candidate, scheme) &&
            (name == NULL || strcmp(candidate.row->name, name) == 0)) {
            return i;
        }
    }
    return SIZE_MAX;
}

const char *scheme_with(const char *name, size_t index) {
    operation candidate;
    for (size_t i = 0; operation_at(i, &candidate); i++) {
        if (first_operation(candidate.scheme.name, name) == i && index-- == 0) {
            return candidate.scheme.name;
        }
    }
    return NULL;
}

void print_schemes(const struct shell *sh, const char *name) {
    shell_fprintf_normal(sh, "choose from:");
    const char *scheme;
    for (size_t i = 0; (scheme = scheme_with(name, i)) != NULL; i++) {
        shell_fprintf_normal(sh, " %s", scheme);
    }
    shell_fprintf_normal(sh, "\n");
}

bool arguments_parse(const struct shell *sh, size_t argc, char **argv, bool takes_full,
                     arguments *out) {
    *out = (arguments){0};
    for (size_t i = 1; i < argc; i++) {
        if (strcmp(argv[i], MASKED_OPTION) == 0) {
            out->masked = true;
        } else if (takes_full && strcmp(argv[i], FULL_OPTION) == 0) {
            out->full = true;
        } else if (argv[i][0] == '-' || out->scheme != NULL) {
            shell_error(sh, "error: unexpected '%s'; see `pq %s -h`", argv[i], argv[0]);
            return false;
        } else if (first_operation(argv[i], NULL) == SIZE_MAX) {
            shell_error(sh, "error: there is no scheme '%s'", argv[i]);
            print_schemes(sh, NULL);
            return false;
        } else {
            out->scheme = argv[i];
        }
    }
    return true;
}

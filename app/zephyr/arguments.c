#include "app/zephyr/arguments.h"

#include <string.h>

bool is_of_scheme(const operation *candidate, const char *scheme) {
    return (candidate->row->flags & OPERATION_LAB) == 0 &&
           (scheme == NULL || strcmp(candidate->scheme.name, scheme) == 0);
}

bool is_masked(const operation *candidate) {
    return (candidate->row->flags & OPERATION_MASKED) != 0;
}

size_t find_operation(const char *scheme, const char *name, bool masked) {
    operation candidate;
    for (size_t i = 0; operation_at(i, &candidate); i++) {
        if (is_of_scheme(&candidate, scheme) && is_masked(&candidate) == masked &&
            strcmp(candidate.row->name, name) == 0) {
            return i;
        }
    }
    return SIZE_MAX;
}

static bool has_row(const operation_group *group, const char *name) {
    for (size_t i = 0; i < group->row_count; i++) {
        if (name == NULL || strcmp(group->rows[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* The number of the first group that gives `scheme` an operation `name`, or anything if that is
 * null. Completion asks this often, so it goes by groups and not by operations. */
static size_t first_group(const char *scheme, const char *name) {
    const operation_group *group;
    if (strcmp(scheme, "gadget") == 0) {
        return SIZE_MAX; /* its inputs come from a host */
    }
    for (size_t number = 0; (group = operation_group_at(number)) != NULL; number++) {
        const char *other;
        for (size_t i = 0; (other = group->scheme_at(i).name) != NULL; i++) {
            if (strcmp(other, scheme) == 0 && has_row(group, name)) {
                return number;
            }
        }
    }
    return SIZE_MAX;
}

const char *scheme_with(const char *name, size_t index) {
    const operation_group *group;
    for (size_t number = 0; (group = operation_group_at(number)) != NULL; number++) {
        const char *scheme;
        for (size_t i = 0; (scheme = group->scheme_at(i).name) != NULL; i++) {
            if (first_group(scheme, name) == number && index-- == 0) {
                return scheme;
            }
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

/* Takes the option at `*word`, and moves on to its value if it has one. */
static bool take_option(char ***word, char **end, unsigned takes, arguments *out) {
    const char *option = **word;
    if (strcmp(option, MASKED_OPTION) == 0) {
        out->masked = true;
    } else if ((takes & TAKES_FULL) != 0 && strcmp(option, FULL_OPTION) == 0) {
        out->full = true;
    } else if ((takes & TAKES_DETERMINISTIC) != 0 && strcmp(option, DETERMINISTIC_OPTION) == 0) {
        out->deterministic = true;
    } else if ((takes & TAKES_MESSAGE) != 0 && strcmp(option, CONTEXT_OPTION) == 0 &&
               *word + 1 < end && out->context == NULL) {
        out->context = *++*word;
    } else {
        return false;
    }
    return true;
}

static bool take_operand(const char *word, unsigned takes, arguments *out) {
    if (out->scheme == NULL) {
        out->scheme = word;
    } else if ((takes & TAKES_MESSAGE) != 0 && out->message == NULL) {
        out->message = word;
    } else {
        return false;
    }
    return true;
}

bool arguments_parse(const struct shell *sh, size_t argc, char **argv, unsigned takes,
                     arguments *out) {
    *out = (arguments){0};
    bool options_ended = false;
    for (char **word = argv + 1; word < argv + argc; word++) {
        const bool is_option = !options_ended && (*word)[0] == '-';
        if (is_option && strcmp(*word, "--") == 0) {
            options_ended = true;
        } else if (!(is_option ? take_option(&word, argv + argc, takes, out)
                               : take_operand(*word, takes, out))) {
            shell_error(sh, "error: unexpected '%s'; see `pq %s -h`", *word, argv[0]);
            return false;
        }
    }
    if (out->scheme != NULL && first_group(out->scheme, NULL) == SIZE_MAX) {
        shell_error(sh, "error: there is no scheme '%s'", out->scheme);
        print_schemes(sh, NULL);
        return false;
    }
    return true;
}

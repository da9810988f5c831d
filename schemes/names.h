/* Compares names without the C library. */
#ifndef PQLAB_SCHEMES_NAMES_H
#define PQLAB_SCHEMES_NAMES_H

#include <stdbool.h>

static inline bool pqlab_same_name(const char *a, const char *b) {
    for (; *a != '\0' && *a == *b; a++, b++) {
    }
    return *a == *b;
}

#endif

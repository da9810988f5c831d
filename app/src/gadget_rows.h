/* What the tables of gadgets share. Their rows are all of the scheme "gadget". */
#ifndef PQLAB_APP_GADGET_ROWS_H
#define PQLAB_APP_GADGET_ROWS_H

#include "app/src/replay.h"

enum { IN_PLACE = BUFFER_INPUT | BUFFER_OUTPUT };

/* X is a polynomial in shares, or two strings of bytes. Y follows it. */
enum { X, X1, Y, Y1 };

static inline operation_scheme gadget_scheme_at(size_t index) {
    return (operation_scheme){index == 0 ? "gadget" : NULL, NULL};
}

/* Defines bytes_N, the size of a buffer. */
#define SIZE(count)                                                                                \
    static size_t bytes_##count(const void *parameters) {                                          \
        (void)parameters;                                                                          \
        return count;                                                                              \
    }

/* clang-format off */
#define SHARED(name, flags, size) {name ".0", flags, bytes_##size}, {name ".1", flags, bytes_##size}
#define FROM(size) SHARED("x", BUFFER_INPUT, size)
#define TO(size) SHARED("y", BUFFER_OUTPUT, size)
#define ROW(row_name, function, ...)                                                               \
    {.name = (row_name), .flags = OPERATION_MASKED, .run = (function), .buffers = {__VA_ARGS__}}
/* clang-format on */

#endif

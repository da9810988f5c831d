/* The table of operations. A group is a list of schemes and the rows that each of them has, so a
 * new parameter set needs nothing here, and a new operation needs one row. */
#ifndef PQLAB_APP_OPERATIONS_H
#define PQLAB_APP_OPERATIONS_H

#include <stdbool.h>

#include <pqlab/random.h>
#include <pqlab/status.h>

#include "app/src/protocol.h"

enum { MAX_BUFFERS = 8 };

/* What an operation runs on. Buffers are word-aligned and in the order of its row. */
typedef struct {
    const void *parameters;
    void *buffer[MAX_BUFFERS];
    size_t bytes[MAX_BUFFERS];
    pqlab_random coins;
    pqlab_random masks;
} operation_call;

typedef struct {
    const char *name; /* null past the last buffer */
    uint8_t flags;    /* BUFFER_* */
    size_t (*bytes)(const void *parameters);
} buffer_row;

typedef struct {
    const char *name;
    uint8_t flags; /* OPERATION_* */
    pqlab_status (*run)(const operation_call *call);
    /* Adds share 1 of an output to its share 0, in place, for the shell. Null means XOR. */
    void (*join)(void *share0, const void *share1, size_t bytes);
    buffer_row buffers[MAX_BUFFERS];
} operation_row;

typedef struct {
    const char *name; /* null past the last scheme */
    const void *parameters;
} operation_scheme;

typedef struct {
    operation_scheme (*scheme_at)(size_t index);
    const operation_row *rows;
    size_t row_count;
} operation_group;

extern const operation_group kem_operations;
extern const operation_group saber_operations;
extern const operation_group keccak_operations;

typedef struct {
    operation_scheme scheme;
    const operation_row *row;
} operation;

/* Finds operation number `index`; false past the last. */
bool operation_at(size_t index, operation *out);

size_t operation_count(void);

/* Group number `index`; null past the last. Operations are numbered by group, scheme and row. */
const operation_group *operation_group_at(size_t index);

size_t operation_scheme_count(const operation_group *group);

size_t operation_buffer_count(const operation_row *row);

#endif

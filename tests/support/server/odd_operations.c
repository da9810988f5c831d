/* Operations that misbehave, linked in place of app/src/operations_keccak.c. */
#include <stdlib.h>

#include <pqlab/lab.h>

#include "app/src/operations.h"

static operation_scheme scheme_at(size_t index) {
    return (operation_scheme){index == 0 ? "odd" : NULL, NULL};
}

static size_t two_bytes(const void *parameters) {
    (void)parameters;
    return 2;
}

static size_t chosen_bytes(const void *parameters) {
    (void)parameters;
    const char *text = getenv("ODD_OUTPUT_BYTES");
    return text != NULL ? strtoul(text, NULL, 10) : 4;
}

enum { COUNT, COINS, OUTPUT };

static size_t count_of(const operation_call *call) {
    const uint8_t *count = call->buffer[COUNT];
    return count[0] + 256U * count[1];
}

/* Draws `count` coins, one at a time, and outputs the last. */
static pqlab_status draw(const operation_call *call) {
    for (size_t i = 0; i < count_of(call); i++) {
        if (call->coins.fill(call->coins.context, call->buffer[OUTPUT], 1) != 0) {
            return PQLAB_ERROR_RANDOM;
        }
    }
    return PQLAB_OK;
}

/* Marks `count` stages, going round all of them. */
static pqlab_status mark(const operation_call *call) {
    for (size_t i = 0; i < count_of(call); i++) {
        pqlab_lab_stage((pqlab_stage)((i + 1) % PQLAB_STAGE_COUNT));
    }
    return PQLAB_OK;
}

/* Returns `count` as its status. */
static pqlab_status fail(const operation_call *call) {
    return (pqlab_status)count_of(call);
}

static const operation_row rows[] = {
    {.name = "draw",
     .run = draw,
     .buffers = {{"count", BUFFER_INPUT, two_bytes},
                 {"coins", BUFFER_INPUT | BUFFER_COINS, two_bytes},
                 {"output", BUFFER_OUTPUT, chosen_bytes}}},
    {.name = "mark", .run = mark, .buffers = {{"count", BUFFER_INPUT, two_bytes}}},
    {.name = "fail", .run = fail, .buffers = {{"count", BUFFER_INPUT, two_bytes}}},
};

const operation_group keccak_operations = {scheme_at, rows, sizeof rows / sizeof rows[0]};

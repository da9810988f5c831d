/* The shell's values on the host, with rows whose key is partly in shares, of two kinds.
 * The arguments are a job_mode and then operations' numbers; each one's last output is printed. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "app/zephyr/job_values.h"

static size_t two(const void *parameters) {
    (void)parameters;
    return 2;
}

static size_t six(const void *parameters) {
    (void)parameters;
    return 6;
}

static pqlab_status keygen(const operation_call *call) {
    memcpy(call->buffer[0], "abcdef", 6);
    return PQLAB_OK;
}

/* s = "AB" as a sum, the public part "CD", and z = "EF" as an XOR. */
static pqlab_status masked_keygen(const operation_call *call) {
    static const char parts[][2] = {{'@', '?'}, {1, 3}, {'C', 'D'}, {'e', 'f'}, {0x20, 0x20}};
    for (size_t i = 0; i < sizeof parts / sizeof parts[0]; i++) {
        memcpy(call->buffer[i], parts[i], 2);
    }
    return PQLAB_OK;
}

/* Outputs the parts of its key in reverse order. */
static pqlab_status masked_decaps(const operation_call *call) {
    enum { S0, PUBLIC, Z0, S1, Z1, SS };
    const uint8_t *const *in = (const uint8_t *const *)call->buffer;
    uint8_t *out = call->buffer[SS];
    for (size_t i = 0; i < 2; i++) {
        out[i] = in[Z0][i] ^ in[Z1][i];
        out[2 + i] = in[PUBLIC][i];
        out[4 + i] = (uint8_t)(in[S0][i] + in[S1][i]);
    }
    return PQLAB_OK;
}

static void add(const void *parameters, void *share0, const void *share1, size_t bytes) {
    (void)parameters;
    for (size_t i = 0; i < bytes; i++) {
        ((uint8_t *)share0)[i] += ((const uint8_t *)share1)[i];
    }
}

static const operation_row rows[] = {
    {.name = "keygen", .run = keygen, .buffers = {{"sk", BUFFER_OUTPUT, six}}},
    {.name = "keygen",
     .flags = OPERATION_MASKED,
     .run = masked_keygen,
     .join = add,
     .joined = "s.0",
     .split = {"sk", 0, 5},
     .buffers = {{"s.0", BUFFER_OUTPUT, two},
                 {"s.1", BUFFER_OUTPUT, two},
                 {"public", BUFFER_OUTPUT, two},
                 {"z.0", BUFFER_OUTPUT, two},
                 {"z.1", BUFFER_OUTPUT, two}}},
    {.name = "decaps",
     .flags = OPERATION_MASKED,
     .run = masked_decaps,
     .split = {"sk", 0, 5},
     .buffers = {{"s.0", BUFFER_INPUT, two},
                 {"public", BUFFER_INPUT, two},
                 {"z.0", BUFFER_INPUT, two},
                 {"s.1", BUFFER_INPUT, two},
                 {"z.1", BUFFER_INPUT, two},
                 {"ss", BUFFER_OUTPUT, six}}},
};

/* The test renames it, so that it takes the place of the firmware's table. */
bool operation_at(size_t index, operation *out) {
    const bool exists = index < sizeof rows / sizeof rows[0];
    *out = (operation){{"toy", NULL}, exists ? &rows[index] : NULL};
    return exists;
}

int main(int count, char **words) {
    static shelf values;
    const job_settings settings = {.mode = (job_mode)strtoul(words[1], NULL, 10)};
    for (int i = 2; i < count; i++) {
        job_result result = {.status = session_select(strtoul(words[i], NULL, 10))};
        if (job_load_inputs("toy", &settings, &values, &result) != STATUS_OK) {
            printf("%s needs %s\n", result.missing, result.maker);
        } else if (session.row->run(&session.call) == PQLAB_OK &&
                   job_keep_outputs("toy", &values, &result) == STATUS_OK) {
            const shelf_value *made = &result.outputs[result.output_count - 1].value;
            printf("%s %.*s\n", made->name, (int)made->size, (const char *)made->bytes);
        }
    }
    return 0;
}

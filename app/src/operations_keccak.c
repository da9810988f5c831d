/* The Keccak permutation and SHA3-512 of one digest's length, unmasked and masked. */
#include "app/src/operations.h"
#include "kernels/sha3.h"
#ifndef PQLAB_WITHOUT_MASKED
#include "masked/gadgets/sha3.h"
#endif

enum { INPUT, OUTPUT };
enum { INPUT0, INPUT1, OUTPUT0, OUTPUT1 };

static operation_scheme scheme_at(size_t index) {
    return (operation_scheme){index == 0 ? "keccak" : NULL, NULL};
}

static size_t state_bytes(const void *parameters) {
    (void)parameters;
    return PQLAB_KECCAK_BYTES;
}

static size_t digest_bytes(const void *parameters) {
    (void)parameters;
    return 512 / 8;
}

static pqlab_status f1600(const operation_call *call) {
    pqlab_keccak_f1600_bytes(call->buffer[OUTPUT], call->buffer[INPUT]);
    return PQLAB_OK;
}

static pqlab_status sha3_512(const operation_call *call) {
    pqlab_sha3_512(call->buffer[OUTPUT], call->buffer[INPUT], call->bytes[INPUT]);
    return PQLAB_OK;
}

#ifndef PQLAB_WITHOUT_MASKED
static pqlab_status masked_f1600(const operation_call *call) {
    return pqlab_masked_keccak_f1600_bytes(call->buffer[OUTPUT0], call->buffer[OUTPUT1],
                                           call->buffer[INPUT0], call->buffer[INPUT1],
                                           &call->masks);
}

static pqlab_status masked_sha3_512(const operation_call *call) {
    return pqlab_masked_sha3_512(call->buffer[OUTPUT0], call->buffer[OUTPUT1], call->buffer[INPUT0],
                                 call->buffer[INPUT1], call->bytes[INPUT0], &call->masks);
}
#endif

static const operation_row rows[] = {
    {.name = "f1600",
     .run = f1600,
     .buffers = {{"input", BUFFER_INPUT, state_bytes}, {"output", BUFFER_OUTPUT, state_bytes}}},
#ifndef PQLAB_WITHOUT_MASKED
    {.name = "f1600",
     .flags = OPERATION_MASKED,
     .run = masked_f1600,
     .buffers = {{"input.0", BUFFER_INPUT, state_bytes},
                 {"input.1", BUFFER_INPUT, state_bytes},
                 {"output.0", BUFFER_OUTPUT, state_bytes},
                 {"output.1", BUFFER_OUTPUT, state_bytes}}},
#endif
    {.name = "sha3-512",
     .run = sha3_512,
     .buffers = {{"input", BUFFER_INPUT, digest_bytes}, {"output", BUFFER_OUTPUT, digest_bytes}}},
#ifndef PQLAB_WITHOUT_MASKED
    {.name = "sha3-512",
     .flags = OPERATION_MASKED,
     .run = masked_sha3_512,
     .buffers = {{"input.0", BUFFER_INPUT, digest_bytes},
                 {"input.1", BUFFER_INPUT, digest_bytes},
                 {"output.0", BUFFER_OUTPUT, digest_bytes},
                 {"output.1", BUFFER_OUTPUT, digest_bytes}}},
#endif
};

const operation_group keccak_operations = {scheme_at, rows, sizeof rows / sizeof rows[0]};

/* The library's self-tests, for the sets that have known answers. */
#include <pqlab/self_test.h>

#include "app/src/operations_sig.h"

enum { MEMORY, VALID };
enum { PAIR_PK, PAIR_SK, PAIR_COINS, PAIR_MEMORY, PAIR_VALID };

/* Working space is neither an input nor an output. */
/* clang-format off */
#define VERDICT(memory_bytes)                                                                      \
    {"memory", 0, memory_bytes}, {"valid", BUFFER_OUTPUT | BUFFER_VERDICT, verdict_bytes}
#define GROUP(name, scheme_at, rows)                                                               \
    const operation_group name = {scheme_at, rows, sizeof(rows) / sizeof((rows)[0])}
/* clang-format on */

static pqlab_status verdict(const operation_call *call, size_t buffer, pqlab_status status) {
    return give_verdict(call->buffer[buffer], status, PQLAB_ERROR_SELF_TEST);
}

static size_t kem_memory_bytes(const void *kem) {
    return pqlab_kem_self_test_bytes(kem);
}

static size_t sig_memory_bytes(const void *sig) {
    return pqlab_sig_self_test_bytes(sig);
}

static operation_scheme kem_at(size_t index) {
    return scheme_with_bytes(kem_scheme_at, kem_memory_bytes, index);
}

static operation_scheme sig_at(size_t index) {
    return scheme_with_bytes(sig_scheme_at, sig_memory_bytes, index);
}

static pqlab_status kem_self_test(const operation_call *call) {
    return verdict(
        call, VALID,
        pqlab_kem_self_test(call->parameters, call->buffer[MEMORY], call->bytes[MEMORY]));
}

static pqlab_status sig_self_test(const operation_call *call) {
    return verdict(
        call, VALID,
        pqlab_sig_self_test(call->parameters, call->buffer[MEMORY], call->bytes[MEMORY]));
}

static pqlab_status kem_pairwise_test(const operation_call *call) {
    const pqlab_status status = pqlab_kem_pairwise_test(
        call->parameters, call->buffer[PAIR_MEMORY], call->bytes[PAIR_MEMORY],
        call->buffer[PAIR_PK], call->bytes[PAIR_PK], call->buffer[PAIR_SK], call->bytes[PAIR_SK],
        &call->coins);
    return verdict(call, PAIR_VALID, status);
}

static pqlab_status sig_pairwise_test(const operation_call *call) {
    const pqlab_status status = pqlab_sig_pairwise_test(
        call->parameters, call->buffer[PAIR_MEMORY], call->bytes[PAIR_MEMORY],
        call->buffer[PAIR_PK], call->bytes[PAIR_PK], call->buffer[PAIR_SK], call->bytes[PAIR_SK],
        sig_signing_coins(call));
    return verdict(call, PAIR_VALID, status);
}

static const operation_row kem_rows[] = {
    {.name = "self-test",
     .flags = OPERATION_LAB,
     .run = kem_self_test,
     .buffers = {VERDICT(kem_memory_bytes)}},
    {.name = "pairwise-test",
     .flags = OPERATION_LAB,
     .run = kem_pairwise_test,
     .buffers = {{"pk", BUFFER_INPUT, kem_public_key_bytes},
                 {"sk", BUFFER_INPUT, kem_secret_key_bytes},
                 {"coins", BUFFER_INPUT | BUFFER_COINS, kem_encaps_coin_bytes},
                 VERDICT(kem_ciphertext_bytes)}},
};

static const operation_row sig_rows[] = {
    {.name = "self-test",
     .flags = OPERATION_LAB | OPERATION_SIGNS,
     .run = sig_self_test,
     .buffers = {VERDICT(sig_memory_bytes)}},
    {.name = "pairwise-test",
     .flags = OPERATION_LAB | OPERATION_SIGNS,
     .run = sig_pairwise_test,
     .buffers = {{"pk", BUFFER_INPUT, sig_public_key_bytes},
                 {"sk", BUFFER_INPUT, sig_secret_key_bytes},
                 {"coins", BUFFER_INPUT | BUFFER_COINS, sig_sign_coin_bytes},
                 VERDICT(sig_signature_bytes)}},
};

GROUP(kem_self_tests, kem_at, kem_rows);
GROUP(sig_self_tests, sig_at, sig_rows);

#ifndef PQLAB_WITHOUT_MASKED
#include <pqlab/masked_self_test.h>

static size_t masked_kem_memory_bytes(const void *kem) {
    return pqlab_masked_kem_self_test_bytes(kem);
}

static pqlab_status masked_kem_self_test(const operation_call *call) {
    return verdict(call, VALID,
                   pqlab_masked_kem_self_test(call->parameters, call->buffer[MEMORY],
                                              call->bytes[MEMORY], &call->masks));
}

static const operation_row masked_kem_rows[] = {
    {.name = "self-test",
     .flags = OPERATION_MASKED | OPERATION_LAB,
     .run = masked_kem_self_test,
     .buffers = {VERDICT(masked_kem_memory_bytes)}},
};

GROUP(masked_kem_self_tests, kem_at, masked_kem_rows);

#ifndef PQLAB_WITHOUT_MLDSA_FAMILY
static size_t masked_sig_memory_bytes(const void *sig) {
    return pqlab_masked_sig_self_test_bytes(sig);
}

static pqlab_status masked_sig_self_test(const operation_call *call) {
    return verdict(call, VALID,
                   pqlab_masked_sig_self_test(call->parameters, call->buffer[MEMORY],
                                              call->bytes[MEMORY], &call->masks));
}

static const operation_row masked_sig_rows[] = {
    {.name = "self-test",
     .flags = OPERATION_MASKED | OPERATION_LAB | OPERATION_SIGNS,
     .run = masked_sig_self_test,
     .buffers = {VERDICT(masked_sig_memory_bytes)}},
};

GROUP(masked_sig_self_tests, sig_at, masked_sig_rows);
#endif
#endif

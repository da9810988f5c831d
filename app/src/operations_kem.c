/* Key generation, encapsulation and decapsulation, for every KEM of the library. */
#include <pqlab/kem.h>

#include "app/src/operations.h"

static operation_scheme scheme_at(size_t index) {
    const pqlab_kem *kem = pqlab_kem_at(index);
    return (operation_scheme){kem != NULL ? kem->name : NULL, kem};
}

static size_t public_key_bytes(const void *kem) {
    return ((const pqlab_kem *)kem)->public_key_bytes;
}

static size_t secret_key_bytes(const void *kem) {
    return ((const pqlab_kem *)kem)->secret_key_bytes;
}

static size_t ciphertext_bytes(const void *kem) {
    return ((const pqlab_kem *)kem)->ciphertext_bytes;
}

static size_t keygen_coin_bytes(const void *kem) {
    return ((const pqlab_kem *)kem)->keygen_random_bytes;
}

static size_t encaps_coin_bytes(const void *kem) {
    return ((const pqlab_kem *)kem)->encaps_random_bytes;
}

static size_t shared_secret_bytes(const void *kem) {
    (void)kem;
    return PQLAB_KEM_SHARED_SECRET_BYTES;
}

static pqlab_status keygen(const operation_call *call) {
    enum { COINS, PK, SK };
    return pqlab_kem_keygen(call->parameters, call->buffer[PK], call->bytes[PK], call->buffer[SK],
                            call->bytes[SK], &call->coins);
}

static pqlab_status encaps(const operation_call *call) {
    enum { PK, COINS, CT, SS };
    return pqlab_kem_encaps(call->parameters, call->buffer[CT], call->bytes[CT], call->buffer[SS],
                            call->buffer[PK], call->bytes[PK], &call->coins);
}

static pqlab_status decaps(const operation_call *call) {
    enum { SK, CT, SS };
    return pqlab_kem_decaps(call->parameters, call->buffer[SS], call->buffer[CT], call->bytes[CT],
                            call->buffer[SK], call->bytes[SK]);
}

static const operation_row rows[] = {
    {.name = "keygen",
     .run = keygen,
     .buffers = {{"coins", BUFFER_INPUT | BUFFER_COINS, keygen_coin_bytes},
                 {"pk", BUFFER_OUTPUT, public_key_bytes},
                 {"sk", BUFFER_OUTPUT, secret_key_bytes}}},
    {.name = "encaps",
     .run = encaps,
     .buffers = {{"pk", BUFFER_INPUT, public_key_bytes},
                 {"coins", BUFFER_INPUT | BUFFER_COINS, encaps_coin_bytes},
                 {"ct", BUFFER_OUTPUT, ciphertext_bytes},
                 {"ss", BUFFER_OUTPUT, shared_secret_bytes}}},
    {.name = "decaps",
     .run = decaps,
     .buffers = {{"sk", BUFFER_INPUT, secret_key_bytes},
                 {"ct", BUFFER_INPUT, ciphertext_bytes},
                 {"ss", BUFFER_OUTPUT, shared_secret_bytes}}},
};

const operation_group kem_operations = {scheme_at, rows, sizeof rows / sizeof rows[0]};

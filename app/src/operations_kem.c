/* Key generation, encapsulation, decapsulation and the key checks, for every KEM of the library. */
#include <pqlab/kem.h>

#include "app/src/operations.h"

operation_scheme kem_scheme_at(size_t index) {
    const pqlab_kem *kem = pqlab_kem_at(index);
    return (operation_scheme){kem != NULL ? kem->name : NULL, kem};
}

static bool contains(const char *text, const char *part) {
    for (; *text != '\0'; text++) {
        size_t same = 0;
        while (part[same] != '\0' && part[same] == text[same]) {
            same++;
        }
        if (part[same] == '\0') {
            return true;
        }
    }
    return false;
}

operation_scheme kem_named_with(const char *part, size_t index) {
    for (size_t i = 0;; i++) {
        const operation_scheme kem = kem_scheme_at(i);
        if (kem.name == NULL || (contains(kem.name, part) && index-- == 0)) {
            return kem;
        }
    }
}

size_t kem_public_key_bytes(const void *kem) {
    return ((const pqlab_kem *)kem)->public_key_bytes;
}

size_t kem_secret_key_bytes(const void *kem) {
    return ((const pqlab_kem *)kem)->secret_key_bytes;
}

size_t kem_ciphertext_bytes(const void *kem) {
    return ((const pqlab_kem *)kem)->ciphertext_bytes;
}

size_t kem_keygen_coin_bytes(const void *kem) {
    return ((const pqlab_kem *)kem)->keygen_random_bytes;
}

size_t kem_encaps_coin_bytes(const void *kem) {
    return ((const pqlab_kem *)kem)->encaps_random_bytes;
}

static size_t shared_secret_bytes(const void *kem) {
    (void)kem;
    return PQLAB_KEM_SHARED_SECRET_BYTES;
}

pqlab_status kem_keygen(const operation_call *call) {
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

static pqlab_status check_pk(const operation_call *call) {
    enum { PK, VALID };
    const pqlab_status status =
        pqlab_kem_check_public_key(call->parameters, call->buffer[PK], call->bytes[PK]);
    return give_verdict(call->buffer[VALID], status, PQLAB_ERROR_KEY);
}

static pqlab_status check_sk(const operation_call *call) {
    enum { SK, VALID };
    const pqlab_status status =
        pqlab_kem_check_secret_key(call->parameters, call->buffer[SK], call->bytes[SK]);
    return give_verdict(call->buffer[VALID], status, PQLAB_ERROR_KEY);
}

static pqlab_status check_sk_format(const operation_call *call) {
    enum { SK, VALID };
    const pqlab_status status =
        pqlab_kem_check_secret_key_format(call->parameters, call->buffer[SK], call->bytes[SK]);
    return give_verdict(call->buffer[VALID], status, PQLAB_ERROR_KEY);
}

static pqlab_status derive_pk(const operation_call *call) {
    enum { SK, PK, VALID };
    const pqlab_status status = pqlab_kem_derive_public_key(
        call->parameters, call->buffer[PK], call->bytes[PK], call->buffer[SK], call->bytes[SK]);
    return give_verdict(call->buffer[VALID], status, PQLAB_ERROR_KEY);
}

static const operation_row rows[] = {
    {.name = "keygen",
     .run = kem_keygen,
     .buffers = {{"coins", BUFFER_INPUT | BUFFER_COINS, kem_keygen_coin_bytes},
                 {"pk", BUFFER_OUTPUT, kem_public_key_bytes},
                 {"sk", BUFFER_OUTPUT, kem_secret_key_bytes}}},
    {.name = "encaps",
     .run = encaps,
     .buffers = {{"pk", BUFFER_INPUT, kem_public_key_bytes},
                 {"coins", BUFFER_INPUT | BUFFER_COINS, kem_encaps_coin_bytes},
                 {"ct", BUFFER_OUTPUT, kem_ciphertext_bytes},
                 {"ss", BUFFER_OUTPUT, shared_secret_bytes}}},
    {.name = "decaps",
     .run = decaps,
     .buffers = {{"sk", BUFFER_INPUT, kem_secret_key_bytes},
                 {"ct", BUFFER_INPUT, kem_ciphertext_bytes},
                 {"ss", BUFFER_OUTPUT, shared_secret_bytes}}},
    {.name = "check-pk",
     .run = check_pk,
     .buffers = {{"pk", BUFFER_INPUT, kem_public_key_bytes},
                 {"valid", BUFFER_OUTPUT | BUFFER_VERDICT, verdict_bytes}}},
    {.name = "check-sk",
     .run = check_sk,
     .buffers = {{"sk", BUFFER_INPUT, kem_secret_key_bytes},
                 {"valid", BUFFER_OUTPUT | BUFFER_VERDICT, verdict_bytes}}},
    {.name = "check-sk-format",
     .run = check_sk_format,
     .buffers = {{"sk", BUFFER_INPUT, kem_secret_key_bytes},
                 {"valid", BUFFER_OUTPUT | BUFFER_VERDICT, verdict_bytes}}},
    {.name = "derive-pk",
     .run = derive_pk,
     .buffers = {{"sk", BUFFER_INPUT, kem_secret_key_bytes},
                 {"pk", BUFFER_OUTPUT, kem_public_key_bytes},
                 {"valid", BUFFER_OUTPUT | BUFFER_VERDICT, verdict_bytes}}},
};

const operation_group kem_operations = {kem_scheme_at, rows, sizeof rows / sizeof rows[0]};

static size_t seed_bytes(const void *kem) {
    return ((const pqlab_kem *)kem)->seed_bytes;
}

static operation_scheme seeded_scheme_at(size_t index) {
    return scheme_with_bytes(kem_scheme_at, seed_bytes, index);
}

static pqlab_status keygen_seed(const operation_call *call) {
    enum { SEED, PK, SK };
    return pqlab_kem_keygen_from_seed(call->parameters, call->buffer[PK], call->bytes[PK],
                                      call->buffer[SK], call->bytes[SK], call->buffer[SEED],
                                      call->bytes[SEED]);
}

static const operation_row seeded_rows[] = {
    {.name = "keygen-seed",
     .flags = OPERATION_LAB,
     .run = keygen_seed,
     .buffers = {{"seed", BUFFER_INPUT, seed_bytes},
                 {"pk", BUFFER_OUTPUT, kem_public_key_bytes},
                 {"sk", BUFFER_OUTPUT, kem_secret_key_bytes}}},
};

const operation_group seeded_kem_operations = {seeded_scheme_at, seeded_rows, 1};

/* Injected coins must be used exactly, so a key generation that draws g twice has its own row. */
#include <pqlab/kem.h>

#include "app/src/operations.h"

enum { DRAW_BYTES = 3044 };

static operation_scheme scheme_at(size_t index) {
    return kem_named_with("sntrup761", index);
}

static size_t coin_bytes(const void *kem) {
    return kem_keygen_coin_bytes(kem) + DRAW_BYTES;
}

static const operation_row rows[] = {
    {.name = "keygen-retry",
     .flags = OPERATION_LAB,
     .run = kem_keygen,
     .buffers = {{"coins", BUFFER_INPUT | BUFFER_COINS, coin_bytes},
                 {"pk", BUFFER_OUTPUT, kem_public_key_bytes},
                 {"sk", BUFFER_OUTPUT, kem_secret_key_bytes}}},
};

const operation_group sntrup761_operations = {scheme_at, rows, sizeof rows / sizeof rows[0]};

/* The masked operations of every KEM that the library can mask. */
#ifndef PQLAB_WITHOUT_MASKED
#include <pqlab/masked_kem.h>

#include "app/src/replay.h"
#include "masked/gadgets/modular.h"
#include "masked/kem_family.h"

enum { SEED_BYTES = 32, MOST_POLYNOMIALS = 5 };

/* A masked key is five buffers, which lie end to end as the library wants them. */
enum { KEY_BUFFERS = 5 };
/* clang-format off */
#define KEY(flags)                                                                                 \
    {"sk:s.0", flags, s_bytes}, {"sk:public", flags, public_part_bytes},                           \
    {"sk:z.0", flags, seed_bytes}, {"sk:s.1", flags, s_bytes}, {"sk:z.1", flags, seed_bytes}

#define COINS(bytes)                                                                               \
    {"coins.0", BUFFER_INPUT | BUFFER_COINS, bytes}, {"coins.1", BUFFER_INPUT | BUFFER_COINS, bytes}

#define SECRET {"ss.0", BUFFER_OUTPUT, seed_bytes}, {"ss.1", BUFFER_OUTPUT, seed_bytes}
/* clang-format on */

static operation_scheme scheme_at(size_t index) {
    for (size_t i = 0;; i++) {
        const pqlab_kem *kem = pqlab_kem_at(i);
        if (kem == NULL || (pqlab_masked_kem_key_bytes(kem) != 0 && index-- == 0)) {
            return (operation_scheme){kem != NULL ? kem->name : NULL, kem};
        }
    }
}

static size_t seed_bytes(const void *kem) {
    (void)kem;
    return SEED_BYTES;
}

static size_t public_part_bytes(const void *kem) {
    return kem_public_key_bytes(kem) + SEED_BYTES;
}

static size_t s_bytes(const void *kem) {
    return kem_secret_key_bytes(kem) - public_part_bytes(kem) - SEED_BYTES;
}

static size_t key_bytes(const operation_call *call) {
    return kem_secret_key_bytes(call->parameters) + s_bytes(call->parameters) + SEED_BYTES;
}

/* Each seed is tested twice. */
static size_t seed_check_bytes(size_t coin_bytes) {
    return 2 * coin_bytes / SEED_BYTES * (REPLAY_HEADER_BYTES + sizeof(uint32_t));
}

/* ML-KEM releases its 12-bit coefficients as 16 bits each. */
static size_t keygen_script_bytes(const void *kem) {
    return seed_check_bytes(kem_keygen_coin_bytes(kem)) + (kem_public_key_bytes(kem) / 3 + 1) * 4 +
           (size_t)MOST_POLYNOMIALS * REPLAY_HEADER_BYTES;
}

static size_t encaps_script_bytes(const void *kem) {
    return seed_check_bytes(kem_encaps_coin_bytes(kem)) + kem_ciphertext_bytes(kem) +
           (size_t)MOST_POLYNOMIALS * REPLAY_HEADER_BYTES;
}

static size_t empty_script_bytes(const void *kem) {
    (void)kem;
    return REPLAY_HEADER_BYTES;
}

static size_t check_script_bytes(const void *kem) {
    (void)kem;
    return REPLAY_HEADER_BYTES + sizeof(uint32_t);
}

static pqlab_status keygen(const operation_call *call) {
    enum { PK = 2, SK };
    return pqlab_masked_kem_keygen(call->parameters, call->buffer[PK], call->bytes[PK],
                                   call->buffer[SK], key_bytes(call), &call->coins, &call->masks);
}

static pqlab_status encaps(const operation_call *call) {
    enum { PK, CT = 3, SS };
    return pqlab_masked_kem_encaps(call->parameters, call->buffer[CT], call->bytes[CT],
                                   call->buffer[SS], call->buffer[PK], call->bytes[PK],
                                   &call->coins, &call->masks);
}

static pqlab_status decaps(const operation_call *call) {
    enum { SK, CT = KEY_BUFFERS, SS };
    return pqlab_masked_kem_decaps(call->parameters, call->buffer[SS], call->buffer[CT],
                                   call->bytes[CT], call->buffer[SK], key_bytes(call),
                                   &call->masks);
}

static pqlab_status keygen_seed(const operation_call *call) {
    enum { SEED0, SEED1, PK, SK };
    return pqlab_masked_kem_keygen_from_seed(call->parameters, call->buffer[PK], call->bytes[PK],
                                             call->buffer[SK], key_bytes(call), call->buffer[SEED0],
                                             call->buffer[SEED1], call->bytes[SEED0], &call->masks);
}

static pqlab_status check_sk(const operation_call *call) {
    enum { SK, VALID = KEY_BUFFERS };
    const pqlab_status status = pqlab_masked_kem_check_key(call->parameters, call->buffer[SK],
                                                           key_bytes(call), &call->masks);
    return give_verdict(call->buffer[VALID], status, PQLAB_ERROR_KEY);
}

static pqlab_status refresh_key(const operation_call *call) {
    enum { SK };
    return pqlab_masked_kem_refresh_key(call->parameters, call->buffer[SK], key_bytes(call),
                                        &call->masks);
}

static pqlab_status import_key(const operation_call *call) {
    enum { PLAIN, SK, VALID = SK + KEY_BUFFERS };
    const pqlab_status status =
        pqlab_masked_kem_import_key(call->parameters, call->buffer[SK], key_bytes(call),
                                    call->buffer[PLAIN], call->bytes[PLAIN], &call->masks);
    return give_verdict(call->buffer[VALID], status, PQLAB_ERROR_KEY);
}

static pqlab_status export_key(const operation_call *call) {
    enum { SK, PLAIN = KEY_BUFFERS };
    return pqlab_masked_kem_export_key(call->parameters, call->buffer[PLAIN], call->bytes[PLAIN],
                                       call->buffer[SK], key_bytes(call), &call->masks);
}

static void add_s(const void *kem, void *share0, const void *share1, size_t bytes) {
    pqlab_masked_kem set;
    const bool masked = pqlab_masked_kem_describe(&set, kem);
    pqlab_masked_poly s;
    for (size_t at = 0; masked && at < bytes; at += (size_t)32 * set.bits) {
        pqlab_masked_unpack(&s, (uint8_t *)share0 + at, (const uint8_t *)share1 + at, set.bits);
        pqlab_share_add(&s.share[0], &s.share[1], set.modulus);
        pqlab_share_pack((uint8_t *)share0 + at, &s.share[0], set.bits);
    }
    pqlab_wipe(&s, sizeof s);
}

static const operation_row rows[] = {
    {.name = "keygen",
     .flags = OPERATION_MASKED,
     .run = keygen,
     .join = add_s,
     .joined = "sk:s.0",
     .split = {"sk", 3, KEY_BUFFERS},
     .buffers = {COINS(kem_keygen_coin_bytes),
                 {"pk", BUFFER_OUTPUT, kem_public_key_bytes},
                 KEY(BUFFER_OUTPUT),
                 REPLAY_BUFFERS(keygen_script_bytes)}},
    {.name = "encaps",
     .flags = OPERATION_MASKED,
     .run = encaps,
     .buffers = {{"pk", BUFFER_INPUT, kem_public_key_bytes},
                 COINS(kem_encaps_coin_bytes),
                 {"ct", BUFFER_OUTPUT, kem_ciphertext_bytes},
                 SECRET,
                 REPLAY_BUFFERS(encaps_script_bytes)}},
    {.name = "decaps",
     .flags = OPERATION_MASKED,
     .run = decaps,
     .split = {"sk", 0, KEY_BUFFERS},
     .buffers = {KEY(BUFFER_INPUT | BUFFER_OUTPUT),
                 {"ct", BUFFER_INPUT, kem_ciphertext_bytes},
                 SECRET,
                 REPLAY_BUFFERS(empty_script_bytes)}},
    {.name = "import-key",
     .flags = OPERATION_MASKED,
     .run = import_key,
     .join = add_s,
     .joined = "sk:s.0",
     .split = {"sk", 1, KEY_BUFFERS},
     .buffers = {{"sk", BUFFER_INPUT, kem_secret_key_bytes},
                 KEY(BUFFER_OUTPUT),
                 {"valid", BUFFER_OUTPUT | BUFFER_VERDICT, verdict_bytes}}},
    {.name = "export-key",
     .flags = OPERATION_MASKED,
     .run = export_key,
     .split = {"sk", 0, KEY_BUFFERS},
     .buffers = {KEY(BUFFER_INPUT), {"sk", BUFFER_OUTPUT, kem_secret_key_bytes}}},
    {.name = "check-sk",
     .flags = OPERATION_MASKED,
     .run = check_sk,
     .split = {"sk", 0, KEY_BUFFERS},
     .buffers = {KEY(BUFFER_INPUT),
                 {"valid", BUFFER_OUTPUT | BUFFER_VERDICT, verdict_bytes},
                 REPLAY_BUFFERS(check_script_bytes)}},
    {.name = "refresh-key",
     .flags = OPERATION_MASKED | OPERATION_LAB,
     .run = refresh_key,
     .buffers = {KEY(BUFFER_INPUT | BUFFER_OUTPUT)}},
    {.name = "keygen-seed",
     .flags = OPERATION_MASKED | OPERATION_LAB,
     .run = keygen_seed,
     .buffers = {{"seed.0", BUFFER_INPUT, kem_keygen_coin_bytes},
                 {"seed.1", BUFFER_INPUT, kem_keygen_coin_bytes},
                 {"pk", BUFFER_OUTPUT, kem_public_key_bytes},
                 KEY(BUFFER_OUTPUT),
                 REPLAY_BUFFERS(keygen_script_bytes)}},
};

const operation_group masked_kem_operations = {scheme_at, rows, sizeof rows / sizeof rows[0]};
#endif

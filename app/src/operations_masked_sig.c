/* The masked operations of every signature scheme. Verification has no secret to mask. */
#if !defined(PQLAB_WITHOUT_MASKED) && !defined(PQLAB_WITHOUT_MLDSA_FAMILY)
#include <pqlab/masked_sig.h>

#include "app/src/operations_sig.h"
#include "app/src/replay.h"
#include "kernels/bytes.h"
#include "masked/mldsa/operations.h"
#include "masked/secret.h"

enum {
    SEED_BYTES = PQLAB_MLDSA_SEED_BYTES,
    /* A short polynomial needs a fourth chunk of nibbles with probability below 2^-100. */
    MOST_CHUNKS = 3,
    SCRIPTED_ATTEMPTS = 2,
};

/* A masked key is seven buffers, which lie end to end as the library wants them. */
enum { KEY_BUFFERS = 7 };
/* clang-format off */
#define KEY(flags)                                                                                 \
    {"sk:rho", flags, seed_bytes}, {"sk:k.0", flags, seed_bytes}, {"sk:tr", flags, tr_bytes},      \
    {"sk:short.0", flags, short_bytes}, {"sk:t0", flags, t0_bytes},                                \
    {"sk:k.1", flags, seed_bytes}, {"sk:short.1", flags, short_bytes}

#define COINS(bytes)                                                                               \
    {"coins.0", BUFFER_INPUT | BUFFER_COINS, bytes}, {"coins.1", BUFFER_INPUT | BUFFER_COINS, bytes}
/* clang-format on */

static const pqlab_mldsa_parameters *set_of(const void *sig) {
    return ((const pqlab_sig *)sig)->parameters;
}

static size_t seed_bytes(const void *sig) {
    (void)sig;
    return SEED_BYTES;
}

static size_t wide_seed_bytes(const void *sig) {
    (void)sig;
    return PQLAB_MLDSA_WIDE_SEED_BYTES;
}

static size_t count_bytes(const void *sig) {
    (void)sig;
    return sizeof(uint32_t);
}

static size_t tr_bytes(const void *sig) {
    return set_of(sig)->tr_bytes;
}

static size_t short_count(const void *sig) {
    return (size_t)set_of(sig)->k + set_of(sig)->l;
}

static size_t short_bytes(const void *sig) {
    return short_count(sig) * set_of(sig)->short_bytes;
}

static size_t t0_bytes(const void *sig) {
    return (size_t)set_of(sig)->k * PQLAB_MLDSA_T0_BYTES;
}

static size_t key_bytes(const operation_call *call) {
    return pqlab_masked_sig_key_bytes(call->parameters);
}

static size_t entries(size_t count, size_t bytes) {
    return count * (REPLAY_HEADER_BYTES + bytes);
}

static size_t keygen_script_bytes(const void *sig) {
    return entries(2, sizeof(uint32_t)) + entries(1, SEED_BYTES) +
           entries(MOST_CHUNKS * short_count(sig), PQLAB_MLDSA_N / 8) +
           entries(set_of(sig)->k, sizeof(pqlab_mldsa_poly));
}

/* The checks of the coins, each attempt's w1 and verdicts, then z and r0. */
static size_t sign_script_bytes(const void *sig) {
    const size_t attempt =
        entries(set_of(sig)->k, sizeof(pqlab_share)) + entries(short_count(sig), sizeof(uint32_t));
    return entries(2 * sig_sign_coin_bytes(sig) / SEED_BYTES, sizeof(uint32_t)) +
           SCRIPTED_ATTEMPTS * attempt + entries(short_count(sig), sizeof(pqlab_mldsa_poly));
}

static size_t check_script_bytes(const void *sig) {
    (void)sig;
    return REPLAY_HEADER_BYTES + sizeof(uint32_t);
}

static pqlab_status keygen(const operation_call *call) {
    enum { PK = 2, SK };
    return pqlab_masked_sig_keygen(call->parameters, call->buffer[PK], call->bytes[PK],
                                   call->buffer[SK], key_bytes(call), &call->coins, &call->masks);
}

static pqlab_status sign(const operation_call *call) {
    enum { SK, MSG = KEY_BUFFERS, SIG = MSG + 3 };
    return pqlab_masked_sig_sign(call->parameters, call->buffer[SIG], call->bytes[SIG],
                                 call->buffer[MSG], call->bytes[MSG], NULL, 0, call->buffer[SK],
                                 key_bytes(call), sig_signing_coins(call), &call->masks);
}

static pqlab_status sign_mu(const operation_call *call) {
    enum { SK, MU = KEY_BUFFERS, SIG = MU + 3 };
    return pqlab_masked_sig_sign_mu(call->parameters, call->buffer[SIG], call->bytes[SIG],
                                    call->buffer[MU], call->buffer[SK], key_bytes(call),
                                    sig_signing_coins(call), &call->masks);
}

/* One attempt on a given rho''. A rejection is no failure: the number of releases tells where it
 * came, and `sig` then starts with c~. */
static pqlab_status attempt(const operation_call *call) {
    enum { SK, MU = KEY_BUFFERS, SEED0, SEED1, SIG, RELEASES };
    pqlab_masked_mldsa_seed seed;
    const pqlab_masked_mldsa_job job = {.p = set_of(call->parameters),
                                        .masks = &call->masks,
                                        .seed = &seed,
                                        .key = call->buffer[SK],
                                        .out = call->buffer[SIG],
                                        .mu = call->buffer[MU],
                                        .attempts = 1,
                                        .seed_again = &seed};
    for (size_t half = 0; half < 2; half++) {
        pqlab_masked_secret_read(&seed.half[half],
                                 (const uint8_t *)call->buffer[SEED0] + half * SEED_BYTES,
                                 (const uint8_t *)call->buffer[SEED1] + half * SEED_BYTES);
    }
    const pqlab_status status = pqlab_masked_mldsa_attempts(&job);
    pqlab_wipe(&seed, sizeof seed);
    pqlab_store32(call->buffer[RELEASES], replay_releases_asked());
    return status == PQLAB_ERROR_KEY ? PQLAB_OK : status;
}

static pqlab_status keygen_seed(const operation_call *call) {
    enum { SEED0, SEED1, PK, SK };
    return pqlab_masked_sig_keygen_from_seed(call->parameters, call->buffer[PK], call->bytes[PK],
                                             call->buffer[SK], key_bytes(call), call->buffer[SEED0],
                                             call->buffer[SEED1], call->bytes[SEED0], &call->masks);
}

static pqlab_status check_sk(const operation_call *call) {
    enum { SK, VALID = KEY_BUFFERS };
    const pqlab_status status = pqlab_masked_sig_check_key(call->parameters, call->buffer[SK],
                                                           key_bytes(call), &call->masks);
    return give_verdict(call->buffer[VALID], status, PQLAB_ERROR_KEY);
}

static pqlab_status refresh_key(const operation_call *call) {
    enum { SK };
    return pqlab_masked_sig_refresh_key(call->parameters, call->buffer[SK], key_bytes(call),
                                        &call->masks);
}

static pqlab_status import_key(const operation_call *call) {
    enum { PLAIN, SK, VALID = SK + KEY_BUFFERS };
    const pqlab_status status =
        pqlab_masked_sig_import_key(call->parameters, call->buffer[SK], key_bytes(call),
                                    call->buffer[PLAIN], call->bytes[PLAIN], &call->masks);
    return give_verdict(call->buffer[VALID], status, PQLAB_ERROR_KEY);
}

static pqlab_status export_key(const operation_call *call) {
    enum { SK, PLAIN = KEY_BUFFERS };
    return pqlab_masked_sig_export_key(call->parameters, call->buffer[PLAIN], call->bytes[PLAIN],
                                       call->buffer[SK], key_bytes(call), &call->masks);
}

static const operation_row rows[] = {
    {.name = "keygen",
     .flags = OPERATION_MASKED,
     .run = keygen,
     .split = {"sk", 3, KEY_BUFFERS},
     .buffers = {COINS(sig_keygen_coin_bytes),
                 {"pk", BUFFER_OUTPUT, sig_public_key_bytes},
                 KEY(BUFFER_OUTPUT),
                 REPLAY_BUFFERS(keygen_script_bytes)}},
    {.name = "sign",
     .flags = OPERATION_MASKED | OPERATION_SIGNS,
     .run = sign,
     .split = {"sk", 0, KEY_BUFFERS},
     .buffers = {KEY(BUFFER_INPUT | BUFFER_OUTPUT),
                 {"msg", BUFFER_INPUT, sig_message_bytes},
                 COINS(sig_sign_coin_bytes),
                 {"sig", BUFFER_OUTPUT, sig_signature_bytes}}},
    {.name = "sign-mu",
     .flags = OPERATION_MASKED | OPERATION_SIGNS,
     .run = sign_mu,
     .split = {"sk", 0, KEY_BUFFERS},
     .buffers = {KEY(BUFFER_INPUT | BUFFER_OUTPUT),
                 {"mu", BUFFER_INPUT | BUFFER_MU, sig_mu_bytes},
                 COINS(sig_sign_coin_bytes),
                 {"sig", BUFFER_OUTPUT, sig_signature_bytes},
                 REPLAY_BUFFERS(sign_script_bytes)}},
    {.name = "import-key",
     .flags = OPERATION_MASKED,
     .run = import_key,
     .split = {"sk", 1, KEY_BUFFERS},
     .buffers = {{"sk", BUFFER_INPUT, sig_secret_key_bytes},
                 KEY(BUFFER_OUTPUT),
                 {"valid", BUFFER_OUTPUT | BUFFER_VERDICT, verdict_bytes}}},
    {.name = "export-key",
     .flags = OPERATION_MASKED,
     .run = export_key,
     .split = {"sk", 0, KEY_BUFFERS},
     .buffers = {KEY(BUFFER_INPUT), {"sk", BUFFER_OUTPUT, sig_secret_key_bytes}}},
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
     .buffers = {{"seed.0", BUFFER_INPUT, seed_bytes},
                 {"seed.1", BUFFER_INPUT, seed_bytes},
                 {"pk", BUFFER_OUTPUT, sig_public_key_bytes},
                 KEY(BUFFER_OUTPUT),
                 REPLAY_BUFFERS(keygen_script_bytes)}},
    {.name = "attempt",
     .flags = OPERATION_MASKED | OPERATION_LAB,
     .run = attempt,
     .split = {"sk", 0, KEY_BUFFERS},
     .buffers = {KEY(BUFFER_INPUT | BUFFER_OUTPUT),
                 {"mu", BUFFER_INPUT, sig_mu_bytes},
                 {"seed.0", BUFFER_INPUT, wide_seed_bytes},
                 {"seed.1", BUFFER_INPUT, wide_seed_bytes},
                 {"sig", BUFFER_OUTPUT, sig_signature_bytes},
                 {"releases", BUFFER_OUTPUT, count_bytes}}},
};

const operation_group masked_sig_operations = {sig_scheme_at, rows, sizeof rows / sizeof rows[0]};
#endif

/* Key generation, signing, verification and key checks, for every signature scheme of the library.
 */
#include "app/src/operations_sig.h"

#include <pqlab/sig.h>

#include "kernels/bytes.h"

/* The length that published benchmarks sign. Other messages reach `mu` through message.h. */
enum { MESSAGE_BYTES = 59 };

operation_scheme sig_scheme_at(size_t index) {
    const pqlab_sig *sig = pqlab_sig_at(index);
    return (operation_scheme){sig != NULL ? sig->name : NULL, sig};
}

size_t sig_public_key_bytes(const void *sig) {
    return ((const pqlab_sig *)sig)->public_key_bytes;
}

size_t sig_secret_key_bytes(const void *sig) {
    return ((const pqlab_sig *)sig)->secret_key_bytes;
}

size_t sig_signature_bytes(const void *sig) {
    return ((const pqlab_sig *)sig)->signature_bytes;
}

size_t sig_keygen_coin_bytes(const void *sig) {
    return ((const pqlab_sig *)sig)->keygen_random_bytes;
}

size_t sig_sign_coin_bytes(const void *sig) {
    return ((const pqlab_sig *)sig)->sign_random_bytes;
}

size_t sig_message_bytes(const void *sig) {
    (void)sig;
    return MESSAGE_BYTES;
}

size_t sig_mu_bytes(const void *sig) {
    (void)sig;
    return PQLAB_SIG_MU_BYTES;
}

static size_t length_bytes(const void *sig) {
    (void)sig;
    return sizeof(uint32_t);
}

const pqlab_random *sig_signing_coins(const operation_call *call) {
    return call->deterministic ? &pqlab_deterministic : &call->coins;
}

static pqlab_status keygen(const operation_call *call) {
    enum { COINS, PK, SK };
    return pqlab_sig_keygen(call->parameters, call->buffer[PK], call->bytes[PK], call->buffer[SK],
                            call->bytes[SK], &call->coins);
}

static pqlab_status sign(const operation_call *call) {
    enum { SK, MSG, COINS, SIG };
    return pqlab_sig_sign(call->parameters, call->buffer[SIG], call->bytes[SIG], call->buffer[MSG],
                          MESSAGE_BYTES, NULL, 0, call->buffer[SK], call->bytes[SK],
                          sig_signing_coins(call));
}

static pqlab_status verify(const operation_call *call) {
    enum { PK, MSG, SIG, VALID };
    const pqlab_status status =
        pqlab_sig_verify(call->parameters, call->buffer[SIG], call->bytes[SIG], call->buffer[MSG],
                         MESSAGE_BYTES, NULL, 0, call->buffer[PK], call->bytes[PK]);
    return give_verdict(call->buffer[VALID], status, PQLAB_ERROR_SIGNATURE);
}

static pqlab_status sign_mu(const operation_call *call) {
    enum { SK, MU, COINS, SIG };
    return pqlab_sig_sign_mu(call->parameters, call->buffer[SIG], call->bytes[SIG],
                             call->buffer[MU], call->buffer[SK], call->bytes[SK],
                             sig_signing_coins(call));
}

/* The library judges the length too. A longer signature counts as one byte too long, and that byte
 * is the first of the next buffer. */
static pqlab_status verify_mu(const operation_call *call) {
    enum { PK, MU, SIG, LENGTH, VALID };
    const size_t given = pqlab_load32(call->buffer[LENGTH]);
    const size_t length = given > call->bytes[SIG] ? call->bytes[SIG] + 1 : given;
    const pqlab_status status =
        pqlab_sig_verify_mu(call->parameters, call->buffer[SIG], length, call->buffer[MU],
                            call->buffer[PK], call->bytes[PK]);
    return give_verdict(call->buffer[VALID], status, PQLAB_ERROR_SIGNATURE);
}

static pqlab_status check_sk(const operation_call *call) {
    enum { SK, VALID };
    const pqlab_status status =
        pqlab_sig_check_secret_key(call->parameters, call->buffer[SK], call->bytes[SK]);
    return give_verdict(call->buffer[VALID], status, PQLAB_ERROR_KEY);
}

static pqlab_status derive_pk(const operation_call *call) {
    enum { SK, PK, VALID };
    const pqlab_status status = pqlab_sig_derive_public_key(
        call->parameters, call->buffer[PK], call->bytes[PK], call->buffer[SK], call->bytes[SK]);
    return give_verdict(call->buffer[VALID], status, PQLAB_ERROR_KEY);
}

static size_t seed_bytes(const void *sig) {
    return ((const pqlab_sig *)sig)->seed_bytes;
}

static pqlab_status keygen_seed(const operation_call *call) {
    enum { SEED, PK, SK };
    return pqlab_sig_keygen_from_seed(call->parameters, call->buffer[PK], call->bytes[PK],
                                      call->buffer[SK], call->bytes[SK], call->buffer[SEED],
                                      call->bytes[SEED]);
}

static const operation_row rows[] = {
    {.name = "keygen",
     .run = keygen,
     .buffers = {{"coins", BUFFER_INPUT | BUFFER_COINS, sig_keygen_coin_bytes},
                 {"pk", BUFFER_OUTPUT, sig_public_key_bytes},
                 {"sk", BUFFER_OUTPUT, sig_secret_key_bytes}}},
    {.name = "sign",
     .flags = OPERATION_SIGNS,
     .run = sign,
     .buffers = {{"sk", BUFFER_INPUT, sig_secret_key_bytes},
                 {"msg", BUFFER_INPUT, sig_message_bytes},
                 {"coins", BUFFER_INPUT | BUFFER_COINS, sig_sign_coin_bytes},
                 {"sig", BUFFER_OUTPUT, sig_signature_bytes}}},
    {.name = "verify",
     .run = verify,
     .buffers = {{"pk", BUFFER_INPUT, sig_public_key_bytes},
                 {"msg", BUFFER_INPUT, sig_message_bytes},
                 {"sig", BUFFER_INPUT, sig_signature_bytes},
                 {"valid", BUFFER_OUTPUT | BUFFER_VERDICT, verdict_bytes}}},
    {.name = "sign-mu",
     .flags = OPERATION_SIGNS,
     .run = sign_mu,
     .buffers = {{"sk", BUFFER_INPUT, sig_secret_key_bytes},
                 {"mu", BUFFER_INPUT | BUFFER_MU, sig_mu_bytes},
                 {"coins", BUFFER_INPUT | BUFFER_COINS, sig_sign_coin_bytes},
                 {"sig", BUFFER_OUTPUT, sig_signature_bytes}}},
    {.name = "verify-mu",
     .run = verify_mu,
     .buffers = {{"pk", BUFFER_INPUT, sig_public_key_bytes},
                 {"mu", BUFFER_INPUT | BUFFER_MU, sig_mu_bytes},
                 {"sig", BUFFER_INPUT, sig_signature_bytes},
                 {"length", BUFFER_INPUT | BUFFER_LENGTH, length_bytes},
                 {"valid", BUFFER_OUTPUT | BUFFER_VERDICT, verdict_bytes}}},
    {.name = "check-sk",
     .run = check_sk,
     .buffers = {{"sk", BUFFER_INPUT, sig_secret_key_bytes},
                 {"valid", BUFFER_OUTPUT | BUFFER_VERDICT, verdict_bytes}}},
    {.name = "derive-pk",
     .run = derive_pk,
     .buffers = {{"sk", BUFFER_INPUT, sig_secret_key_bytes},
                 {"pk", BUFFER_OUTPUT, sig_public_key_bytes},
                 {"valid", BUFFER_OUTPUT | BUFFER_VERDICT, verdict_bytes}}},
    {.name = "keygen-seed",
     .flags = OPERATION_LAB,
     .run = keygen_seed,
     .buffers = {{"seed", BUFFER_INPUT, seed_bytes},
                 {"pk", BUFFER_OUTPUT, sig_public_key_bytes},
                 {"sk", BUFFER_OUTPUT, sig_secret_key_bytes}}},
};

const operation_group sig_operations = {sig_scheme_at, rows, sizeof rows / sizeof rows[0]};

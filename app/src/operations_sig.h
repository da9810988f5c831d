/* What the masked and the unmasked rows of a signature scheme share. */
#ifndef PQLAB_APP_OPERATIONS_SIG_H
#define PQLAB_APP_OPERATIONS_SIG_H

#include "app/src/operations.h"

operation_scheme sig_scheme_at(size_t index);

/* The sizes of buffers. */
size_t sig_public_key_bytes(const void *sig);
size_t sig_secret_key_bytes(const void *sig);
size_t sig_signature_bytes(const void *sig);
size_t sig_keygen_coin_bytes(const void *sig);
size_t sig_sign_coin_bytes(const void *sig);
size_t sig_message_bytes(const void *sig);
size_t sig_mu_bytes(const void *sig);

/* The call's coins, or &pqlab_deterministic. */
const pqlab_random *sig_signing_coins(const operation_call *call);

#endif

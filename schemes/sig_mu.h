/* The hash mu of a key, a context and a message, for the public functions of signatures. */
#ifndef PQLAB_SCHEMES_SIG_MU_H
#define PQLAB_SCHEMES_SIG_MU_H

#include "schemes/sig_family.h"

/* The parts of M' (FIPS 204, algorithms 2 and 4). Only HashML-DSA has an identifier. */
typedef struct {
    pqlab_piece context;
    pqlab_piece identifier;
    pqlab_piece content;
} pqlab_sig_message;

/* The verdict lies beside the input, so work that was handed another pointer gives none. */
typedef struct {
    pqlab_sig_message way[2];
    volatile uint32_t flaws; /* zero once `mu` is that of the message */
    uint8_t mu[PQLAB_SIG_MU_BYTES];
} pqlab_sig_request;

/* Fills a request. It reads each argument twice, so a length that comes on the stack is declared
 * volatile: one skipped load could otherwise leave both ways with an empty context or message. */
#define PQLAB_SIG_REQUEST(request, context, context_bytes, identifier, identifier_bytes, content,  \
                          content_bytes)                                                           \
    do {                                                                                           \
        PQLAB_SIG_MESSAGE((request)->way[0], context, context_bytes, identifier, identifier_bytes, \
                          content, content_bytes);                                                 \
        PQLAB_SIG_MESSAGE((request)->way[1], context, context_bytes, identifier, identifier_bytes, \
                          content, content_bytes);                                                 \
        (request)->flaws = 1;                                                                      \
    } while (0)

#define PQLAB_SIG_MESSAGE(out, a, a_bytes, b, b_bytes, c, c_bytes)                                 \
    ((out).context.bytes = (a), (out).context.length = (a_bytes), (out).identifier.bytes = (b),    \
     (out).identifier.length = (b_bytes), (out).content.bytes = (c),                               \
     (out).content.length = (c_bytes))

static inline bool pqlab_sig_is_buffer(const uint8_t *bytes, size_t length) {
    return bytes || length == 0;
}

static inline bool pqlab_sig_is_context(const pqlab_sig *sig, const pqlab_piece *context) {
    const size_t length = context->length;
    return pqlab_sig_is_buffer(context->bytes, length) && length <= sig->max_context_bytes;
}

static inline bool pqlab_sig_is_message(const pqlab_sig *sig, const pqlab_sig_message *message) {
    const size_t length = message->content.length;
    return pqlab_sig_is_buffer(message->content.bytes, length) &&
           pqlab_sig_is_context(sig, &message->context);
}

static inline bool pqlab_sig_is_key(const pqlab_sig *sig, const uint8_t *key, size_t key_bytes) {
    return key && (key_bytes == sig->public_key_bytes || key_bytes == sig->secret_key_bytes);
}

/* The message and the key have passed those tests. */
void pqlab_sig_compute_mu(const pqlab_sig *sig, pqlab_sig_request *request, const uint8_t *key,
                          size_t key_bytes);

#endif

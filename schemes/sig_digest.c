/* HashML-DSA (FIPS 204, section 5.4), from a digest that the caller computed. */
#include <pqlab/sig.h>

#include <stdbool.h>

#include "kernels/bytes.h"
#include "schemes/sig_mu.h"
#include "schemes/sig_verify.h"

/* By the last arc of the function's object identifier, which is its pqlab_prehash. */
static const uint8_t digest_lengths[] = {
    [PQLAB_PREHASH_SHA2_256] = 32,     [PQLAB_PREHASH_SHA2_384] = 48,
    [PQLAB_PREHASH_SHA2_512] = 64,     [PQLAB_PREHASH_SHA2_224] = 28,
    [PQLAB_PREHASH_SHA2_512_224] = 28, [PQLAB_PREHASH_SHA2_512_256] = 32,
    [PQLAB_PREHASH_SHA3_224] = 28,     [PQLAB_PREHASH_SHA3_256] = 32,
    [PQLAB_PREHASH_SHA3_384] = 48,     [PQLAB_PREHASH_SHA3_512] = 64,
    [PQLAB_PREHASH_SHAKE128] = 32,     [PQLAB_PREHASH_SHAKE256] = 64,
};

/* The DER of 2.16.840.1.101.3.4.2.x, but for x. */
static const uint8_t identifier_start[] = {0x06, 0x09, 0x60, 0x86, 0x48,
                                           0x01, 0x65, 0x03, 0x04, 0x02};

static pqlab_prehash function_of(pqlab_prehash prehash) {
    return prehash & ~(pqlab_prehash)PQLAB_PREHASH_ALLOW_WEAKER;
}

size_t pqlab_sig_digest_bytes(const pqlab_sig *sig, pqlab_prehash prehash) {
    const pqlab_prehash function = function_of(prehash);
    if (!sig || sig->min_digest_bytes == 0 || function >= sizeof digest_lengths) {
        return 0;
    }
    const bool weaker_will_do = function != prehash;
    const size_t length = digest_lengths[function];
    return length >= sig->min_digest_bytes || weaker_will_do ? length : 0;
}

enum { IDENTIFIER_BYTES = sizeof identifier_start + 1 };

/* Not inlined, so that no address of the caller's is left where `out` belongs. */
__attribute__((noinline)) static void identify(uint8_t out[IDENTIFIER_BYTES],
                                               pqlab_prehash prehash) {
    pqlab_copy(out, identifier_start, sizeof identifier_start);
    out[sizeof identifier_start] = (uint8_t)function_of(prehash);
}

static bool is_digest(const pqlab_sig *sig, pqlab_prehash prehash,
                      const pqlab_sig_message *message) {
    const size_t length = message->content.length;
    return length > 0 && length == pqlab_sig_digest_bytes(sig, prehash) &&
           pqlab_sig_is_message(sig, message);
}

/* Not inlined, so that its request has left the stack before the operation starts. */
__attribute__((noinline)) pqlab_status
pqlab_sig_digest_mu(const pqlab_sig *sig, uint8_t mu[PQLAB_SIG_MU_BYTES], pqlab_prehash prehash,
                    const uint8_t *digest, size_t digest_bytes, const uint8_t *context,
                    volatile size_t context_bytes, const uint8_t *key, size_t key_bytes) {
    uint8_t identifier[IDENTIFIER_BYTES];
    pqlab_sig_request request;
    PQLAB_SIG_REQUEST(&request, context, context_bytes, identifier, sizeof identifier, digest,
                      digest_bytes);
    if (!mu || !is_digest(sig, prehash, request.way) || !pqlab_sig_is_key(sig, key, key_bytes)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    identify(identifier, prehash);
    pqlab_sig_compute_mu(sig, &request, key, key_bytes);
    pqlab_copy(mu, request.mu, sizeof request.mu);
    if (request.flaws | pqlab_twin_differ(mu, request.mu, sizeof request.mu)) {
        pqlab_wipe(mu, sizeof request.mu);
        return PQLAB_ERROR_FAULT;
    }
    return PQLAB_OK;
}

pqlab_status pqlab_sig_sign_digest(const pqlab_sig *sig, uint8_t *signature, size_t signature_bytes,
                                   pqlab_prehash prehash, const uint8_t *digest,
                                   size_t digest_bytes, const uint8_t *context,
                                   size_t context_bytes, const uint8_t *secret_key,
                                   size_t secret_key_bytes, const pqlab_random *random) {
    uint8_t mu[PQLAB_SIG_MU_BYTES];
    const pqlab_status status = pqlab_sig_digest_mu(sig, mu, prehash, digest, digest_bytes, context,
                                                    context_bytes, secret_key, secret_key_bytes);
    if (status == PQLAB_ERROR_FAULT && signature && signature_bytes == sig->signature_bytes) {
        pqlab_wipe(signature, signature_bytes);
    }
    return status != PQLAB_OK ? status
                              : pqlab_sig_sign_mu(sig, signature, signature_bytes, mu, secret_key,
                                                  secret_key_bytes, random);
}

pqlab_status pqlab_sig_verify_digest(const pqlab_sig *sig, const uint8_t *signature,
                                     size_t signature_bytes, pqlab_prehash prehash,
                                     const uint8_t *digest, size_t digest_bytes,
                                     const uint8_t *context, volatile size_t context_bytes,
                                     const uint8_t *public_key, size_t public_key_bytes) {
    uint8_t identifier[IDENTIFIER_BYTES];
    pqlab_sig_request request;
    PQLAB_SIG_REQUEST(&request, context, context_bytes, identifier, sizeof identifier, digest,
                      digest_bytes);
    if (!pqlab_sig_can_verify(sig, signature, signature_bytes, public_key, public_key_bytes) ||
        !is_digest(sig, prehash, request.way)) {
        return pqlab_sig_refuse(PQLAB_ERROR_ARGUMENT);
    }
    identify(identifier, prehash);
    pqlab_sig_compute_mu(sig, &request, public_key, public_key_bytes);
    if (request.flaws != 0) {
        return pqlab_sig_refuse(PQLAB_ERROR_FAULT);
    }
    return pqlab_sig_decide(sig, signature, signature_bytes, request.mu, public_key);
}

/* The signature calls that take a random source, with the source as a buffer that tests can pass.
 */
#include <pqlab/sig.h>

/* Serves `coins` once. A second request, or one of another length, fails. */
typedef struct {
    uint8_t fails; /* it still writes its bytes */
    uint8_t length;
    uint8_t calls;
    uint8_t coins[];
} source;

static int serve(void *context, uint8_t *out, size_t length) {
    source *from = context;
    if (from->calls++ > 0 || length != from->length) {
        return -1;
    }
    for (size_t i = 0; i < length; i++) {
        out[i] = from->coins[i];
    }
    return from->fails;
}

/* A null source stands for one without a function, and an empty one for pqlab_deterministic. */
static const pqlab_random *random_from(pqlab_random *random, source *from) {
    *random = (pqlab_random){from ? serve : NULL, from};
    return from && from->length == 0 ? &pqlab_deterministic : random;
}

pqlab_status support_sig_keygen(const pqlab_sig *sig, uint8_t *public_key, size_t public_key_bytes,
                                uint8_t *secret_key, size_t secret_key_bytes, source *from) {
    pqlab_random random;
    return pqlab_sig_keygen(sig, public_key, public_key_bytes, secret_key, secret_key_bytes,
                            random_from(&random, from));
}

pqlab_status support_sig_sign(const pqlab_sig *sig, uint8_t *signature, size_t signature_bytes,
                              const uint8_t *message, size_t message_bytes, const uint8_t *context,
                              size_t context_bytes, const uint8_t *secret_key,
                              size_t secret_key_bytes, source *from) {
    pqlab_random random;
    return pqlab_sig_sign(sig, signature, signature_bytes, message, message_bytes, context,
                          context_bytes, secret_key, secret_key_bytes, random_from(&random, from));
}

pqlab_status support_sig_sign_mu(const pqlab_sig *sig, uint8_t *signature, size_t signature_bytes,
                                 const uint8_t *mu, const uint8_t *secret_key,
                                 size_t secret_key_bytes, source *from) {
    pqlab_random random;
    return pqlab_sig_sign_mu(sig, signature, signature_bytes, mu, secret_key, secret_key_bytes,
                             random_from(&random, from));
}

/* The index of the named set in the library's table, or 255; its six sizes go to `sizes`. */
uint32_t support_sig_describe(const char *name, uint32_t *sizes) {
    const pqlab_sig *sig = pqlab_sig_find(name);
    for (uint32_t i = 0; pqlab_sig_at(i); i++) {
        if (sig && pqlab_sig_at(i) == sig) {
            sizes[0] = (uint32_t)sig->public_key_bytes;
            sizes[1] = (uint32_t)sig->secret_key_bytes;
            sizes[2] = (uint32_t)sig->signature_bytes;
            sizes[3] = (uint32_t)sig->max_context_bytes;
            sizes[4] = (uint32_t)sig->keygen_random_bytes;
            sizes[5] = (uint32_t)sig->sign_random_bytes;
            return i;
        }
    }
    return 255;
}

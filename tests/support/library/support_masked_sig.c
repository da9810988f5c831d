/* Masked signing of a digest, which has more arguments than a test's call can pass. */
#include <pqlab/masked_sig.h>

/* Signs deterministically. */
pqlab_status support_masked_sign_digest(const pqlab_sig *sig, uint8_t *signature,
                                        size_t signature_bytes, pqlab_prehash prehash,
                                        const uint8_t *digest, size_t digest_bytes,
                                        const uint8_t *context, size_t context_bytes, uint8_t *key,
                                        size_t key_bytes, const pqlab_random *masks) {
    return pqlab_masked_sig_sign_digest(sig, signature, signature_bytes, prehash, digest,
                                        digest_bytes, context, context_bytes, key, key_bytes,
                                        &pqlab_deterministic, masks);
}

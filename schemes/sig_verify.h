/* What the public functions that verify a signature have in common. */
#ifndef PQLAB_SCHEMES_SIG_VERIFY_H
#define PQLAB_SCHEMES_SIG_VERIFY_H

#include "schemes/sig_family.h"

static inline bool pqlab_sig_can_verify(const pqlab_sig *sig, const uint8_t *signature,
                                        size_t signature_bytes, const uint8_t *public_key,
                                        size_t public_key_bytes) {
    return sig && (signature || signature_bytes == 0) && public_key &&
           public_key_bytes == sig->public_key_bytes;
}

/* Every other way out ends as a proof's does. Clang would else gather the statuses in a register,
 * and move that into the result's. */
PQLAB_PROOF_STEP pqlab_status pqlab_sig_refuse(pqlab_status status) {
    return pqlab_proof_join(status, status);
}

/* Always inlined: a call that is skipped would leave a stale register as the status. */
PQLAB_PROOF_STEP pqlab_status pqlab_sig_decide(const pqlab_sig *sig, const uint8_t *signature,
                                               size_t signature_bytes, const uint8_t *mu,
                                               const uint8_t *public_key) {
    const volatile size_t *expected_bytes = &sig->signature_bytes;
    pqlab_proof proof;
    pqlab_proof_start(&proof, public_key);
    pqlab_proof_refute(&proof, 0, signature_bytes != *expected_bytes);
    pqlab_proof_refute(&proof, 1, signature_bytes != *expected_bytes);
    if (!pqlab_proof_is_refuted(&proof)) {
        PQLAB_SIG_OPERATION(sig, verify)(sig, signature, mu, public_key, &proof);
    }
    return pqlab_proof_status(&proof, PQLAB_ERROR_SIGNATURE);
}

#endif

/* SPDX-License-Identifier: Apache-2.0 */
/* The tests of pqlab/self_test.h for the masked code, with the same known answers. The rules of
 * pqlab/masked_kem.h for interrupts and for random sources hold here too.
 *
 * What may leak: as in pqlab/masked_kem.h and pqlab/masked_sig.h, and the result.
 * What may alias: nothing. `memory` and masked keys must be word-aligned.
 */
#ifndef PQLAB_MASKED_SELF_TEST_H
#define PQLAB_MASKED_SELF_TEST_H

#include <pqlab/masked_kem.h>
#include <pqlab/masked_sig.h>
#include <pqlab/self_test.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The memory that a set's known-answer test needs: a masked key, a public key and a secret key. It
 * is 0 for the sets that have no such test. */
size_t pqlab_masked_kem_self_test_bytes(const pqlab_kem *kem);
size_t pqlab_masked_sig_self_test_bytes(const pqlab_sig *sig);

/* The known-answer tests. Their keys are fixed and public, so they take them out of their shares to
 * compare them. They show that the results are right, and not that the masking hides anything. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_kem_self_test(const pqlab_kem *kem, void *memory, size_t memory_bytes,
                                        const pqlab_random *masks);
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_sig_self_test(const pqlab_sig *sig, void *memory, size_t memory_bytes,
                                        const pqlab_random *masks);

/* The pairwise consistency tests. The key stays in its shares, which are renewed in place. A KEM's
 * two shared secrets are compared in their shares, and only the verdict is released. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_kem_pairwise_test(const pqlab_kem *kem, uint8_t *ciphertext,
                                            size_t ciphertext_bytes, const uint8_t *public_key,
                                            size_t public_key_bytes, uint8_t *masked_key,
                                            size_t masked_key_bytes, const pqlab_random *coins,
                                            const pqlab_random *masks);
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_sig_pairwise_test(const pqlab_sig *sig, uint8_t *signature,
                                            size_t signature_bytes, const uint8_t *public_key,
                                            size_t public_key_bytes, uint8_t *masked_key,
                                            size_t masked_key_bytes, const pqlab_random *coins,
                                            const pqlab_random *masks);

#ifdef __cplusplus
}
#endif

#endif

/* SPDX-License-Identifier: Apache-2.0 */
/* The self-tests that FIPS 140-3 asks of ML-KEM and ML-DSA (implementation guidance 10.3.A).
 *
 * The library never runs them by itself, and a program links only those that it calls. They do not
 * make a module validated, and pqlab is not: when to run them, the error state, the integrity test
 * and the tests of the random source and of pqlab/masked_hash.h are the module's part.
 *
 * A test that fails gives PQLAB_ERROR_SELF_TEST. It takes at most 640 bytes more stack than the
 * operations that it runs.
 *
 * What may leak: as in pqlab/kem.h and pqlab/sig.h, and the result.
 * What may alias: nothing. Buffers need no alignment.
 */
#ifndef PQLAB_SELF_TEST_H
#define PQLAB_SELF_TEST_H

#include <pqlab/kem.h>
#include <pqlab/sig.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The memory that a set's known-answer test needs: a public key, a secret key, and a ciphertext or
 * a signature. It is 0 for the sets that have no such test, which are all but ML-KEM and ML-DSA. */
size_t pqlab_kem_self_test_bytes(const pqlab_kem *kem);
size_t pqlab_sig_self_test_bytes(const pqlab_sig *sig);

/* The known-answer test of key generation, of encapsulation, and of decapsulation both with and
 * without implicit rejection. Run it before a scheme's first use. `memory_bytes` may exceed the
 * need, and nothing secret is left in `memory`. */
PQLAB_MUST_CHECK
pqlab_status pqlab_kem_self_test(const pqlab_kem *kem, void *memory, size_t memory_bytes);

/* The same of key generation, of signing, and of verification with a valid and an invalid
 * signature. Signing is rejected once by each check that the set can fail. */
PQLAB_MUST_CHECK
pqlab_status pqlab_sig_self_test(const pqlab_sig *sig, void *memory, size_t memory_bytes);

/* The same of verification alone, for a program such as a bootloader: it links neither signing nor
 * key generation. Its memory is that of a public key and a signature. */
size_t pqlab_sig_verify_self_test_bytes(const pqlab_sig *sig);
PQLAB_MUST_CHECK
pqlab_status pqlab_sig_verify_self_test(const pqlab_sig *sig, void *memory, size_t memory_bytes);

/* The pairwise consistency test of a new key pair, of any set: it encapsulates, decapsulates and
 * compares. `ciphertext` is working space. The errors of those operations are passed on.
 * A key pair that works is not always sound: pqlab_kem_check_secret_key sees more. */
PQLAB_MUST_CHECK
pqlab_status pqlab_kem_pairwise_test(const pqlab_kem *kem, uint8_t *ciphertext,
                                     size_t ciphertext_bytes, const uint8_t *public_key,
                                     size_t public_key_bytes, const uint8_t *secret_key,
                                     size_t secret_key_bytes, const pqlab_random *random);

/* The same for a signature scheme: it signs a fixed message and verifies. `signature` is working
 * space, and is zeroed. `random` may be &pqlab_deterministic. */
PQLAB_MUST_CHECK
pqlab_status pqlab_sig_pairwise_test(const pqlab_sig *sig, uint8_t *signature,
                                     size_t signature_bytes, const uint8_t *public_key,
                                     size_t public_key_bytes, const uint8_t *secret_key,
                                     size_t secret_key_bytes, const pqlab_random *random);

#ifdef __cplusplus
}
#endif

#endif

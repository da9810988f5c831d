/* What the unmasked and the masked self-tests share. A known answer is the first 32 bytes of the
 * SHAKE256 of a test's outputs, one after the other. All of it is public.
 */
#ifndef PQLAB_SCHEMES_SELF_TEST_H
#define PQLAB_SCHEMES_SELF_TEST_H

#include <pqlab/self_test.h>

#include "kernels/ct.h"
#include "kernels/public.h"
#include "kernels/sha3.h"

enum { PQLAB_ANSWER_BYTES = 32, PQLAB_TEST_SEED_BYTES = 32 };

/* For ML-KEM: pk, sk, the ciphertext, the shared secret as sent and as received, and that of the
 * ciphertext with the low bit of its last byte flipped. Null if the set has none. */
const uint8_t *pqlab_kem_known_answer(const pqlab_kem *kem);

/* The coins of that test, d || z || m, count from 0. */
enum { PQLAB_KEM_TEST_COIN_BYTES = 3 * PQLAB_TEST_SEED_BYTES };

static inline void pqlab_kem_test_coins(uint8_t coins[PQLAB_KEM_TEST_COIN_BYTES]) {
    for (size_t i = 0; i < PQLAB_KEM_TEST_COIN_BYTES; i++) {
        coins[i] = (uint8_t)i;
    }
}

/* For ML-DSA. The answer is of pk, sk and the deterministic signature. */
typedef struct {
    const char *name;
    uint8_t seed[PQLAB_TEST_SEED_BYTES];
    uint8_t message[PQLAB_TEST_SEED_BYTES]; /* M' */
    uint8_t answer[PQLAB_ANSWER_BYTES];
} pqlab_sig_test;

/* Null if the set has none. */
const pqlab_sig_test *pqlab_sig_known_answer(const pqlab_sig *sig);

/* The mu of the test's message, under either key. */
pqlab_status pqlab_sig_test_mu(const pqlab_sig *sig, uint8_t mu[PQLAB_SIG_MU_BYTES],
                               const uint8_t *key, size_t key_bytes);

/* The end of that test: adds the signature to `outputs`, compares, and tests verification. */
pqlab_status pqlab_sig_test_finish(const pqlab_sig *sig, pqlab_sponge *outputs,
                                   const uint8_t *signature, const uint8_t *public_key);

/* What a pairwise test signs. */
#define PQLAB_PAIRWISE_MESSAGE "pairwise consistency test"

/* The end of that test: verifies the signature, and zeroes it. */
pqlab_status pqlab_sig_pairwise_finish(const pqlab_sig *sig, uint8_t *signature,
                                       const uint8_t *public_key);

/* Compares without pqlab_ct_differ, which the schemes use and the tests must therefore not trust.
 * Only the result may leak. */
static inline pqlab_status pqlab_test_compare(const uint8_t *a, const uint8_t *b, size_t length) {
    uint32_t difference = 0;
    for (size_t i = 0; i < length; i++) {
        difference = pqlab_ct_barrier(difference | (uint32_t)(a[i] ^ b[i]));
    }
    return PQLAB_PUBLIC_WORD(SELF_TEST, pqlab_ct_nonzero(difference)) ? PQLAB_ERROR_SELF_TEST
                                                                      : PQLAB_OK;
}

/* Compares what `outputs` has absorbed with the answer. */
static inline pqlab_status pqlab_test_finish(pqlab_sponge *outputs,
                                             const uint8_t answer[PQLAB_ANSWER_BYTES]) {
    uint8_t digest[PQLAB_ANSWER_BYTES];
    pqlab_sponge_finish(outputs, PQLAB_SHAKE_SUFFIX);
    pqlab_sponge_squeeze(outputs, digest, sizeof digest);
    return pqlab_test_compare(digest, answer, sizeof digest);
}

#endif

/* The known-answer test of ML-DSA, and the pairwise test of every signature scheme. */
#include "schemes/names.h"
#include "schemes/self_test.h"

/* Each check of signing rejects one attempt that passes all the others, so leaving any out changes
 * the answer, in whatever order they run. The messages of ML-DSA-65 and -87 are the first
 * little-endian numbers that need no further attempt.
 *
 * Only in ML-DSA-44 can c t0 fail, and so seldom that the search is long. Its seed and message are
 * therefore NIST's: the second row of table 1, "Known Answer Tests for Rejection Cases", in the
 * ACVP specification for ML-DSA (draft-celi-acvp-ml-dsa), which publishes them for this use.
 *
 * tests/schemes/test_self_tests.py derives the answers with dilithium-py. */
static const pqlab_sig_test tests[] = {
    {"ml-dsa-44",
     {0x83, 0x6e, 0xab, 0xed, 0xb4, 0xd2, 0xcd, 0x9b, 0xe6, 0xa4, 0xd9,
      0x57, 0xcf, 0x5e, 0xe6, 0xbf, 0x48, 0x93, 0x04, 0x13, 0x68, 0x64,
      0xc5, 0x5c, 0x2c, 0x5f, 0x01, 0xda, 0x50, 0x47, 0xd1, 0x8b},
     {0x19, 0x9a, 0x0a, 0xb7, 0x35, 0xe9, 0x00, 0x41, 0x63, 0xdd, 0x02,
      0xd3, 0x19, 0xa6, 0x1c, 0xfe, 0x81, 0x63, 0x8e, 0x3b, 0xf4, 0x7b,
      0xb1, 0xe9, 0x0e, 0x90, 0xd6, 0xe3, 0xea, 0x54, 0x52, 0x47},
     {0x05, 0x01, 0xf3, 0x6e, 0x90, 0x22, 0xfc, 0xe1, 0x68, 0xbb, 0xcb,
      0x5d, 0x57, 0x35, 0xe8, 0xa4, 0x0e, 0x6c, 0xbd, 0x3d, 0xa3, 0xeb,
      0x23, 0xdb, 0x7e, 0xaa, 0xfb, 0x74, 0xbb, 0x80, 0x21, 0x01}},
    {"ml-dsa-65",
     {0x00, 0x01, 0x02, 0x03, 0x04, 0x05, 0x06, 0x07, 0x08, 0x09, 0x0a,
      0x0b, 0x0c, 0x0d, 0x0e, 0x0f, 0x10, 0x11, 0x12, 0x13, 0x14, 0x15,
      0x16, 0x17, 0x18, 0x19, 0x1a, 0x1b, 0x1c, 0x1d, 0x1e, 0x1f},
     {0xc4, 0x24},
     {0x4f, 0xc0, 0xa9, 0xf3, 0xe0, 0xa8, 0xd8, 0x17, 0x64, 0x14, 0xcc,
      0xe1, 0x4a, 0xa1, 0x79, 0xa0, 0xac, 0xbf, 0x5d, 0xa7, 0xc8, 0xc1,
      0x28, 0x5c, 0xea, 0xd8, 0xed, 0x7e, 0x3e, 0x7e, 0xe7, 0x2a}},
    {"ml-dsa-87",
     {0x00, 0x01, 0x02, 0x03, 0x04, 0x05, 0x06, 0x07, 0x08, 0x09, 0x0a,
      0x0b, 0x0c, 0x0d, 0x0e, 0x0f, 0x10, 0x11, 0x12, 0x13, 0x14, 0x15,
      0x16, 0x17, 0x18, 0x19, 0x1a, 0x1b, 0x1c, 0x1d, 0x1e, 0x1f},
     {0x5e, 0x14},
     {0x24, 0xd9, 0xf5, 0x53, 0xbd, 0xdd, 0xff, 0x80, 0xfb, 0xa6, 0x85,
      0xc4, 0xd4, 0xea, 0xdb, 0x23, 0xf5, 0xcb, 0xa5, 0x2f, 0xb8, 0xc5,
      0x7b, 0x46, 0x38, 0x29, 0xb6, 0xb5, 0xe4, 0x27, 0x37, 0x0a}},
};

const pqlab_sig_test *pqlab_sig_known_answer(const pqlab_sig *sig) {
    for (size_t i = 0; sig && i < sizeof tests / sizeof tests[0]; i++) {
        if (pqlab_same_name(sig->name, tests[i].name)) {
            return &tests[i];
        }
    }
    return NULL;
}

size_t pqlab_sig_self_test_bytes(const pqlab_sig *sig) {
    return pqlab_sig_known_answer(sig)
               ? sig->public_key_bytes + sig->secret_key_bytes + sig->signature_bytes
               : 0;
}

/* Not inlined, so that its hash has left the stack before an operation starts. */
__attribute__((noinline)) pqlab_status pqlab_sig_test_mu(const pqlab_sig *sig,
                                                         uint8_t mu[PQLAB_SIG_MU_BYTES],
                                                         const uint8_t *key, size_t key_bytes) {
    const uint8_t *message = pqlab_sig_known_answer(sig)->message;
    pqlab_sig_hash hash;
    const bool hashed = pqlab_sig_hash_start_internal(sig, &hash, key, key_bytes) == PQLAB_OK &&
                        pqlab_sig_hash_update(&hash, message, PQLAB_TEST_SEED_BYTES) == PQLAB_OK &&
                        pqlab_sig_hash_finish(&hash, mu) == PQLAB_OK;
    return hashed ? PQLAB_OK : PQLAB_ERROR_SELF_TEST;
}

pqlab_status pqlab_sig_test_finish(const pqlab_sig *sig, pqlab_sponge *outputs,
                                   const uint8_t *signature, const uint8_t *public_key) {
    const pqlab_sig_test *test = pqlab_sig_known_answer(sig);
    uint8_t mu[PQLAB_SIG_MU_BYTES];
    PQLAB_PUBLIC_BYTES(SELF_TEST, signature, sig->signature_bytes);
    PQLAB_PUBLIC_BYTES(SELF_TEST, public_key, sig->public_key_bytes);
    pqlab_sponge_absorb(outputs, signature, sig->signature_bytes);
    if (!test || pqlab_test_finish(outputs, test->answer) != PQLAB_OK ||
        pqlab_sig_test_mu(sig, mu, public_key, sig->public_key_bytes) != PQLAB_OK ||
        pqlab_sig_verify_mu(sig, signature, sig->signature_bytes, mu, public_key,
                            sig->public_key_bytes) != PQLAB_OK) {
        return PQLAB_ERROR_SELF_TEST;
    }
    mu[0] ^= 1;
    const pqlab_status forged = pqlab_sig_verify_mu(sig, signature, sig->signature_bytes, mu,
                                                    public_key, sig->public_key_bytes);
    return forged == PQLAB_ERROR_SIGNATURE ? PQLAB_OK : PQLAB_ERROR_SELF_TEST;
}

pqlab_status pqlab_sig_self_test(const pqlab_sig *sig, void *memory, size_t memory_bytes) {
    const size_t needed = pqlab_sig_self_test_bytes(sig);
    if (needed == 0 || !memory || memory_bytes < needed) {
        return PQLAB_ERROR_ARGUMENT;
    }
    uint8_t *public_key = memory;
    uint8_t *secret_key = public_key + sig->public_key_bytes;
    uint8_t *signature = secret_key + sig->secret_key_bytes;
    uint8_t mu[PQLAB_SIG_MU_BYTES];
    /* So that an operation that writes nothing cannot pass on an earlier run's outputs. */
    pqlab_wipe(memory, needed);
    if (pqlab_sig_keygen_from_seed(sig, public_key, sig->public_key_bytes, secret_key,
                                   sig->secret_key_bytes, pqlab_sig_known_answer(sig)->seed,
                                   PQLAB_TEST_SEED_BYTES) != PQLAB_OK ||
        pqlab_sig_test_mu(sig, mu, secret_key, sig->secret_key_bytes) != PQLAB_OK ||
        pqlab_sig_sign_mu(sig, signature, sig->signature_bytes, mu, secret_key,
                          sig->secret_key_bytes, &pqlab_deterministic) != PQLAB_OK) {
        return PQLAB_ERROR_SELF_TEST;
    }
    pqlab_sponge outputs;
    pqlab_sponge_init(&outputs, PQLAB_SHAKE256_RATE);
    pqlab_sponge_absorb(&outputs, memory, sig->public_key_bytes + sig->secret_key_bytes);
    return pqlab_sig_test_finish(sig, &outputs, signature, public_key);
}

pqlab_status pqlab_sig_pairwise_finish(const pqlab_sig *sig, uint8_t *signature,
                                       const uint8_t *public_key) {
    PQLAB_PUBLIC_BYTES(SELF_TEST, signature, sig->signature_bytes);
    const pqlab_status status = pqlab_sig_verify(
        sig, signature, sig->signature_bytes, (const uint8_t *)PQLAB_PAIRWISE_MESSAGE,
        sizeof PQLAB_PAIRWISE_MESSAGE - 1, NULL, 0, public_key, sig->public_key_bytes);
    pqlab_wipe(signature, sig->signature_bytes);
    return status == PQLAB_OK ? PQLAB_OK : PQLAB_ERROR_SELF_TEST;
}

pqlab_status pqlab_sig_pairwise_test(const pqlab_sig *sig, uint8_t *signature,
                                     size_t signature_bytes, const uint8_t *public_key,
                                     size_t public_key_bytes, const uint8_t *secret_key,
                                     size_t secret_key_bytes, const pqlab_random *random) {
    if (!sig || !public_key || public_key_bytes != sig->public_key_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    const pqlab_status status = pqlab_sig_sign(
        sig, signature, signature_bytes, (const uint8_t *)PQLAB_PAIRWISE_MESSAGE,
        sizeof PQLAB_PAIRWISE_MESSAGE - 1, NULL, 0, secret_key, secret_key_bytes, random);
    return status == PQLAB_OK ? pqlab_sig_pairwise_finish(sig, signature, public_key) : status;
}

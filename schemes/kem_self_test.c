/* The known-answer test of ML-KEM, and the pairwise test of every KEM. */
#include "schemes/names.h"
#include "schemes/seed_source.h"
#include "schemes/self_test.h"

enum { SECRET_BYTES = PQLAB_KEM_SHARED_SECRET_BYTES };

/* tests/schemes/test_self_tests.py derives these with kyber-py. */
static const struct {
    const char *name;
    uint8_t answer[PQLAB_ANSWER_BYTES];
} tests[] = {
    {"ml-kem-512", {0xee, 0xf9, 0x15, 0xcc, 0x99, 0x8f, 0x1e, 0x0e, 0xd2, 0x1f, 0x6d,
                    0x3b, 0xac, 0xb9, 0xa8, 0x4e, 0x47, 0x64, 0x79, 0x6c, 0xd6, 0x26,
                    0x5d, 0xdf, 0x4f, 0xdf, 0x94, 0x6a, 0xbe, 0x61, 0x34, 0x42}},
    {"ml-kem-768", {0x68, 0x7f, 0xc5, 0x1e, 0x27, 0xce, 0x45, 0xfd, 0x92, 0x5b, 0x71,
                    0x17, 0xb7, 0xd6, 0x53, 0xc2, 0x1c, 0xca, 0xfd, 0xe7, 0x16, 0x05,
                    0x44, 0x82, 0x54, 0xdf, 0x03, 0x37, 0x6f, 0x89, 0x79, 0x87}},
    {"ml-kem-1024", {0x18, 0xd1, 0x02, 0x87, 0x53, 0x68, 0xc5, 0xe9, 0x5f, 0x3b, 0xba,
                     0x8b, 0xa8, 0x4c, 0x60, 0x61, 0x65, 0xe5, 0x21, 0xb9, 0xf9, 0x49,
                     0xc4, 0x2e, 0x74, 0xd5, 0xbe, 0x7c, 0x88, 0x71, 0xe2, 0x4d}},
};

const uint8_t *pqlab_kem_known_answer(const pqlab_kem *kem) {
    for (size_t i = 0; kem && i < sizeof tests / sizeof tests[0]; i++) {
        if (pqlab_same_name(kem->name, tests[i].name)) {
            return tests[i].answer;
        }
    }
    return NULL;
}

size_t pqlab_kem_self_test_bytes(const pqlab_kem *kem) {
    return pqlab_kem_known_answer(kem)
               ? kem->public_key_bytes + kem->secret_key_bytes + kem->ciphertext_bytes
               : 0;
}

pqlab_status pqlab_kem_self_test(const pqlab_kem *kem, void *memory, size_t memory_bytes) {
    const size_t needed = pqlab_kem_self_test_bytes(kem);
    const uint8_t *answer = pqlab_kem_known_answer(kem);
    if (!answer || !memory || memory_bytes < needed) {
        return PQLAB_ERROR_ARGUMENT;
    }
    uint8_t *public_key = memory;
    uint8_t *secret_key = public_key + kem->public_key_bytes;
    uint8_t *ciphertext = secret_key + kem->secret_key_bytes;
    uint8_t coins[PQLAB_KEM_TEST_COIN_BYTES];
    pqlab_kem_test_coins(coins);
    pqlab_seed_source source = {coins, sizeof coins};
    const pqlab_random random = {pqlab_seed_fill, &source};
    /* Zeroed, so that an operation that writes nothing cannot pass on an earlier run's outputs. */
    uint8_t secrets[3][SECRET_BYTES];
    pqlab_wipe(secrets, sizeof secrets);
    pqlab_wipe(memory, needed);

    if (pqlab_kem_keygen(kem, public_key, kem->public_key_bytes, secret_key, kem->secret_key_bytes,
                         &random) != PQLAB_OK ||
        pqlab_kem_encaps(kem, ciphertext, kem->ciphertext_bytes, secrets[0], public_key,
                         kem->public_key_bytes, &random) != PQLAB_OK) {
        return PQLAB_ERROR_SELF_TEST;
    }
    for (size_t i = 1; i < 3; i++) {
        if (pqlab_kem_decaps(kem, secrets[i], ciphertext, kem->ciphertext_bytes, secret_key,
                             kem->secret_key_bytes) != PQLAB_OK) {
            return PQLAB_ERROR_SELF_TEST;
        }
        ciphertext[kem->ciphertext_bytes - 1] ^= 1; /* the second turn puts it back */
    }
    pqlab_sponge outputs;
    pqlab_sponge_init(&outputs, PQLAB_SHAKE256_RATE);
    pqlab_sponge_absorb(&outputs, memory, needed);
    pqlab_sponge_absorb(&outputs, (const uint8_t *)secrets, sizeof secrets);
    return pqlab_test_finish(&outputs, answer);
}

pqlab_status pqlab_kem_pairwise_test(const pqlab_kem *kem, uint8_t *ciphertext,
                                     size_t ciphertext_bytes, const uint8_t *public_key,
                                     size_t public_key_bytes, const uint8_t *secret_key,
                                     size_t secret_key_bytes, const pqlab_random *random) {
    if (!kem || !secret_key || secret_key_bytes != kem->secret_key_bytes) {
        return PQLAB_ERROR_ARGUMENT;
    }
    uint8_t sent[SECRET_BYTES];
    uint8_t received[SECRET_BYTES];
    pqlab_status status = pqlab_kem_encaps(kem, ciphertext, ciphertext_bytes, sent, public_key,
                                           public_key_bytes, random);
    if (status == PQLAB_OK) {
        status = pqlab_kem_decaps(kem, received, ciphertext, ciphertext_bytes, secret_key,
                                  secret_key_bytes);
    }
    if (status == PQLAB_OK) {
        status = pqlab_test_compare(sent, received, SECRET_BYTES);
    }
    pqlab_wipe(sent, sizeof sent);
    pqlab_wipe(received, sizeof received);
    return status;
}

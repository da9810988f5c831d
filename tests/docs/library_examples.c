/* Calls the functions that docs/use-the-library.md shows. Returns the number of what went wrong. */
#include <pqlab/lab.h>
#include <pqlab/masked_kem.h>
#include <stdlib.h>
#include <string.h>

pqlab_status exchange(uint8_t sent[32], uint8_t received[32]);
pqlab_status sign_and_verify(const uint8_t *message, size_t length);
pqlab_status make_key(uint8_t pk[PQLAB_ML_KEM_768_PUBLIC_KEY_BYTES]);
pqlab_status receive(pqlab_masked_secret *secret, const uint8_t *ct, size_t ct_bytes);
pqlab_status session_key(uint8_t out[2][32], const pqlab_masked_secret *secret,
                         const uint8_t transcript[32]);

int read_trng(void *context, uint8_t *out, size_t length) {
    (void)context;
    for (size_t i = 0; i < length; i++) {
        out[i] = (uint8_t)rand();
    }
    return 0;
}

void pqlab_lab_stage(pqlab_stage stage) {
    (void)stage;
}

/* Whether two equal shares give the key that pqlab_capture.schemes.keccak.kmac does for zeros. */
static int derives(pqlab_masked_secret secret) {
    static const uint8_t transcript[32],
        expected[] = {0xf5, 0x01, 0x17, 0x1c, 0x9f, 0xaf, 0xcd, 0x6f};
    uint8_t key[2][32];
    for (int i = 0; i < 8; i++) {
        secret.share[1][i] = secret.share[0][i];
    }
    int right = session_key(key, &secret, transcript) == PQLAB_OK;
    for (size_t i = 0; right && i < sizeof expected; i++) {
        right = (key[0][i] ^ key[1][i]) == expected[i];
    }
    return right;
}

int main(void) {
    uint8_t sent[32], received[32], pk[PQLAB_ML_KEM_768_PUBLIC_KEY_BYTES],
        ct[PQLAB_ML_KEM_768_CIPHERTEXT_BYTES];
    pqlab_masked_secret secret;
    const pqlab_random coins = {read_trng, NULL};

    if (exchange(sent, received) || memcmp(sent, received, 32) != 0) {
        return 1;
    }
    if (sign_and_verify(sent, sizeof sent)) {
        return 2;
    }
    if (make_key(pk) ||
        pqlab_kem_encaps(&pqlab_ml_kem_768, ct, sizeof ct, sent, pk, sizeof pk, &coins) ||
        receive(&secret, ct, sizeof ct)) {
        return 3;
    }
    if (!derives(secret)) {
        return 5;
    }
    for (int i = 0; i < 8; i++) {
        secret.share[0][i] ^= secret.share[1][i];
    }
    return memcmp(sent, secret.share[0], 32) != 0 ? 4 : 0;
}

/* Calls the functions that docs/use-the-library.md shows. Returns the number of what went wrong. */
#include <pqlab/lab.h>
#include <pqlab/masked_kem.h>
#include <stdlib.h>
#include <string.h>

pqlab_status exchange(uint8_t sent[32], uint8_t received[32]);
pqlab_status sign_and_verify(const uint8_t *message, size_t length);
pqlab_status make_key(uint8_t pk[PQLAB_ML_KEM_768_PUBLIC_KEY_BYTES]);
pqlab_status receive(pqlab_masked_secret *secret, const uint8_t *ct, size_t ct_bytes);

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
    for (int i = 0; i < 8; i++) {
        secret.share[0][i] ^= secret.share[1][i];
    }
    return memcmp(sent, secret.share[0], 32) != 0 ? 4 : 0;
}

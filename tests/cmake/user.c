/* A program that uses one operation of one set: -DSET=pqlab_saber -DDECAPS, say. */
#include <pqlab/masked_kem.h>
#include <pqlab/pqlab.h>

#ifndef SET
#define SET pqlab_ml_dsa_65
#endif

static uint32_t words[3][2048];
#define BUFFER(index) ((uint8_t *)words[index])

#if defined(DECAPS)
int main(void) {
    return pqlab_kem_decaps(&SET, BUFFER(0), BUFFER(1), SET.ciphertext_bytes, BUFFER(2),
                            SET.secret_key_bytes);
}
#elif defined(MASKED_DECAPS)
static int draw(void *context, uint8_t *out, size_t length) {
    uint32_t *state = context;
    for (size_t i = 0; i < length; i++) {
        *state = *state * 1664525 + 1013904223;
        out[i] = (uint8_t)(*state >> 24);
    }
    return 0;
}

int main(void) {
    uint32_t state = 1;
    const pqlab_random masks = {draw, &state};
    pqlab_masked_secret secret;
    return pqlab_masked_kem_decaps(&SET, &secret, BUFFER(1), SET.ciphertext_bytes, BUFFER(2),
                                   pqlab_masked_kem_key_bytes(&SET), &masks);
}
#else
int main(void) {
    return pqlab_sig_verify(&SET, BUFFER(0), SET.signature_bytes, BUFFER(1), 100, NULL, 0,
                            BUFFER(2), SET.public_key_bytes) != PQLAB_ERROR_SIGNATURE;
}
#endif

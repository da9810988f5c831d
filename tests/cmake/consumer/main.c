/* Exits with 0 if both sides of a Saber exchange get the same secret. */
#include <pqlab/pqlab.h>

/* Not random: a test needs no more. */
static int count(void *context, uint8_t *out, size_t length) {
    uint8_t *next = context;
    for (size_t i = 0; i < length; i++) {
        out[i] = (*next)++;
    }
    return 0;
}

int main(void) {
    uint8_t next = 0;
    const pqlab_random random = {count, &next};
    const pqlab_kem *kem = &pqlab_saber;
    uint8_t pk[992], sk[2304], ct[1088], sent[32], received[32];
    if (pqlab_kem_keygen(kem, pk, sizeof pk, sk, sizeof sk, &random) != PQLAB_OK ||
        pqlab_kem_encaps(kem, ct, sizeof ct, sent, pk, sizeof pk, &random) != PQLAB_OK ||
        pqlab_kem_decaps(kem, received, ct, sizeof ct, sk, sizeof sk) != PQLAB_OK) {
        return 1;
    }
    int difference = 0;
    for (size_t i = 0; i < sizeof sent; i++) {
        difference |= sent[i] ^ received[i];
    }
    return difference;
}

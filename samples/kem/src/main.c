/* One Saber key exchange, with coins from the chip's RNG. */
#include <string.h>

#include <zephyr/kernel.h>

#include <pqlab/pqlab.h>
#include <pqlab/zephyr_random.h>

int main(void) {
    static uint8_t pk[PQLAB_SABER_PUBLIC_KEY_BYTES], sk[PQLAB_SABER_SECRET_KEY_BYTES];
    static uint8_t ct[PQLAB_SABER_CIPHERTEXT_BYTES];
    uint8_t sent[PQLAB_KEM_SHARED_SECRET_BYTES], received[PQLAB_KEM_SHARED_SECRET_BYTES];
    const pqlab_random *random = &pqlab_zephyr_random;

    pqlab_status status = pqlab_kem_keygen(&pqlab_saber, pk, sizeof pk, sk, sizeof sk, random);
    if (status == PQLAB_OK) {
        status = pqlab_kem_encaps(&pqlab_saber, ct, sizeof ct, sent, pk, sizeof pk, random);
    }
    if (status == PQLAB_OK) {
        status = pqlab_kem_decaps(&pqlab_saber, received, ct, sizeof ct, sk, sizeof sk);
    }
    if (status != PQLAB_OK) {
        printk("pqlab failed with status %d\n", status);
    } else {
        printk("the secrets %s\n", memcmp(sent, received, sizeof sent) == 0 ? "match" : "differ");
    }
    return 0;
}

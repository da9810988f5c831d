/* One Saber key exchange, with coins from the board's entropy source. */
#include <string.h>

#include <zephyr/kernel.h>
#include <zephyr/random/random.h>

#include <pqlab/pqlab.h>

static int fill(void *context, uint8_t *out, size_t length) {
    (void)context;
    return sys_csrand_get(out, length);
}

int main(void) {
    static uint8_t pk[992], sk[2304], ct[1088];
    uint8_t sent[PQLAB_KEM_SHARED_SECRET_BYTES], received[PQLAB_KEM_SHARED_SECRET_BYTES];
    const pqlab_random random = {fill, NULL};

    pqlab_status status = pqlab_kem_keygen(&pqlab_saber, pk, sizeof pk, sk, sizeof sk, &random);
    if (status == PQLAB_OK) {
        status = pqlab_kem_encaps(&pqlab_saber, ct, sizeof ct, sent, pk, sizeof pk, &random);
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

/* One masked ML-KEM-768 key exchange, while a timer shows that the kernel keeps running. */
#include <string.h>

#include <zephyr/kernel.h>

#include <pqlab/masked_kem.h>
#include <pqlab/zephyr_random.h>

enum { TIMER_MS = 5 };

static struct {
    uint32_t count;
    uint32_t last;
    uint32_t longest_gap;
} beats;

static void beat(struct k_timer *timer) {
    (void)timer;
    const uint32_t now = k_cycle_get_32();
    beats.longest_gap = MAX(beats.longest_gap, now - beats.last);
    beats.last = now;
    beats.count++;
}

static K_TIMER_DEFINE(timer, beat, NULL);

/* This side holds its key and its secret in shares. The peer, here on the same chip, does not. */
static pqlab_status exchange(uint8_t *sent, uint8_t *received) {
    static uint8_t pk[PQLAB_ML_KEM_768_PUBLIC_KEY_BYTES], ct[PQLAB_ML_KEM_768_CIPHERTEXT_BYTES];
    _Alignas(4) static uint8_t key[PQLAB_ML_KEM_768_MASKED_KEY_BYTES];
    const pqlab_kem *kem = &pqlab_ml_kem_768;
    const pqlab_random *random = &pqlab_zephyr_random;
    pqlab_masked_secret secret;

    pqlab_status status =
        pqlab_masked_kem_keygen(kem, pk, sizeof pk, key, sizeof key, random, random);
    if (status == PQLAB_OK) {
        status = pqlab_kem_encaps(kem, ct, sizeof ct, sent, pk, sizeof pk, random);
    }
    if (status == PQLAB_OK) {
        status = pqlab_masked_kem_decaps(kem, &secret, ct, sizeof ct, key, sizeof key, random);
    }
    /* Only to compare the two: joining the shares ends the protection. */
    return status == PQLAB_OK ? pqlab_masked_secret_export(received, &secret, random) : status;
}

int main(void) {
    uint8_t sent[PQLAB_KEM_SHARED_SECRET_BYTES], received[PQLAB_KEM_SHARED_SECRET_BYTES];

    const uint32_t start_ms = k_uptime_get_32();
    beats.last = k_cycle_get_32();
    k_timer_start(&timer, K_MSEC(TIMER_MS), K_MSEC(TIMER_MS));
    const pqlab_status status = exchange(sent, received);
    k_timer_stop(&timer);
    const uint32_t elapsed_ms = k_uptime_get_32() - start_ms;

    if (status != PQLAB_OK) {
        printk("pqlab failed with status %d\n", status);
        return 0;
    }
    printk("the secrets %s\n", memcmp(sent, received, sizeof sent) == 0 ? "match" : "differ");
    printk("uptime advanced by %u ms; a %d ms timer fired %u times, at most %u us apart\n",
           elapsed_ms, TIMER_MS, beats.count, k_cyc_to_us_ceil32(beats.longest_gap));
    return 0;
}

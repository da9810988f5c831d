/* The known-answer test of masked ML-KEM, and the pairwise test of every masked KEM. */
#include "masked/self_test.h"
#include "masked/verdict.h"

size_t pqlab_masked_kem_self_test_bytes(const pqlab_kem *kem) {
    const size_t key_bytes = pqlab_kem_known_answer(kem) ? pqlab_masked_kem_key_bytes(kem) : 0;
    return key_bytes > 0 ? key_bytes + kem->public_key_bytes + kem->secret_key_bytes : 0;
}

/* Takes a shared secret out of its shares, which it then zeroes, and into the outputs. */
static __attribute__((noinline)) pqlab_status
absorb_secret(pqlab_sponge *outputs, pqlab_masked_secret *secret, const pqlab_random *masks) {
    uint8_t clear[PQLAB_KEM_SHARED_SECRET_BYTES];
    PQLAB_TRY(pqlab_masked_secret_export(clear, secret, masks));
    pqlab_wipe(secret, sizeof *secret);
    pqlab_sponge_absorb(outputs, clear, sizeof clear);
    return PQLAB_OK;
}

static pqlab_status run(const pqlab_kem *kem, uint8_t *key, const pqlab_random *masks) {
    const size_t key_bytes = pqlab_masked_kem_key_bytes(kem);
    uint8_t *public_key = key + key_bytes;
    uint8_t *secret_key = public_key + kem->public_key_bytes;
    uint8_t *ciphertext = secret_key; /* once that is absorbed */
    uint8_t seeds[PQLAB_KEM_TEST_COIN_BYTES];
    pqlab_kem_test_coins(seeds);
    pqlab_test_coins source = {seeds, sizeof seeds, false};
    const pqlab_random coins = {pqlab_test_coins_fill, &source};
    pqlab_masked_secret secret;
    pqlab_sponge outputs;
    pqlab_sponge_init(&outputs, PQLAB_SHAKE256_RATE);

    PQLAB_TRY(pqlab_masked_kem_keygen(kem, public_key, kem->public_key_bytes, key, key_bytes,
                                      &coins, masks));
    PQLAB_TRY(
        pqlab_masked_kem_export_key(kem, secret_key, kem->secret_key_bytes, key, key_bytes, masks));
    PQLAB_PUBLIC_BYTES(SELF_TEST, public_key, kem->public_key_bytes);
    pqlab_sponge_absorb(&outputs, public_key, kem->public_key_bytes + kem->secret_key_bytes);
    PQLAB_TRY(pqlab_masked_kem_encaps(kem, ciphertext, kem->ciphertext_bytes, &secret, public_key,
                                      kem->public_key_bytes, &coins, masks));
    pqlab_sponge_absorb(&outputs, ciphertext, kem->ciphertext_bytes);
    PQLAB_TRY(absorb_secret(&outputs, &secret, masks));
    for (size_t turn = 0; turn < 2; turn++) {
        PQLAB_TRY(pqlab_masked_kem_decaps(kem, &secret, ciphertext, kem->ciphertext_bytes, key,
                                          key_bytes, masks));
        PQLAB_TRY(absorb_secret(&outputs, &secret, masks));
        ciphertext[kem->ciphertext_bytes - 1] ^= 1;
    }
    return pqlab_test_finish(&outputs, pqlab_kem_known_answer(kem));
}

pqlab_status pqlab_masked_kem_self_test(const pqlab_kem *kem, void *memory, size_t memory_bytes,
                                        const pqlab_random *masks) {
    const size_t needed = pqlab_masked_kem_self_test_bytes(kem);
    PQLAB_TRY(pqlab_masked_test_start(needed, memory, memory_bytes, masks));
    return pqlab_masked_test_status(run(kem, memory, masks));
}

/* Its masks are watched, as those of every public function are. */
static __attribute__((noinline)) pqlab_status judge(pqlab_masked_equality *equal,
                                                    const pqlab_random *masks) {
    pqlab_mask_watch watch;
    PQLAB_TRY(pqlab_mask_watch_start(&watch, masks));
    return pqlab_mask_watch_end(&watch, pqlab_masked_key_verdict(equal, &watch.masks));
}

pqlab_status pqlab_masked_kem_pairwise_test(const pqlab_kem *kem, uint8_t *ciphertext,
                                            size_t ciphertext_bytes, const uint8_t *public_key,
                                            size_t public_key_bytes, uint8_t *masked_key,
                                            size_t masked_key_bytes, const pqlab_random *coins,
                                            const pqlab_random *masks) {
    if (!kem || !pqlab_is_aligned(masked_key) ||
        masked_key_bytes != pqlab_masked_kem_key_bytes(kem)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    struct {
        pqlab_masked_secret sent;
        pqlab_masked_secret received;
        pqlab_masked_equality equal;
    } work;
    pqlab_status status = pqlab_masked_kem_encaps(kem, ciphertext, ciphertext_bytes, &work.sent,
                                                  public_key, public_key_bytes, coins, masks);
    if (status == PQLAB_OK) {
        status = pqlab_masked_kem_decaps(kem, &work.received, ciphertext, ciphertext_bytes,
                                         masked_key, masked_key_bytes, masks);
    }
    if (status == PQLAB_OK) {
        pqlab_masked_compare_secrets(&work.equal, &work.sent, &work.received);
        status = pqlab_masked_test_status(judge(&work.equal, masks));
    }
    pqlab_wipe(&work, sizeof work);
    return status;
}

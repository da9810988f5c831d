#include "exchange.h"

#include <string.h>

#include <pqlab/masked_hash.h>
#include <pqlab/masked_sig.h>
#include <pqlab/zephyr_random.h>

enum { CIPHERTEXT_BYTES = PQLAB_ML_KEM_768_CIPHERTEXT_BYTES };

static const pqlab_random *const rng = &pqlab_zephyr_random;

static pqlab_status derive_key(struct session_key *key, const uint8_t *ciphertext,
                               struct keys *keys) {
    static const char label[] = "session key";
    static pqlab_masked_secret secret; /* not on the stack, so the compiler must keep its wipe */

    pqlab_status status =
        pqlab_masked_kem_decaps(&pqlab_ml_kem_768, &secret, ciphertext, CIPHERTEXT_BYTES,
                                keys->kem_masked, sizeof keys->kem_masked, rng);
    if (status == PQLAB_OK) {
        status = pqlab_masked_kmac256(
            key->share[0], key->share[1], SESSION_KEY_BYTES, pqlab_input_secret(&secret),
            pqlab_input_public(ciphertext, CIPHERTEXT_BYTES), label, strlen(label), rng);
    }
    memset(&secret, 0, sizeof secret);
    return status;
}

/* Only the tag leaves its shares. */
static pqlab_status confirm_key(uint8_t tag[TAG_BYTES], const struct session_key *key) {
    static const char label[] = "confirmation";
    const pqlab_input shares = pqlab_input_shares(key->share[0], key->share[1], SESSION_KEY_BYTES);
    pqlab_masked_hash_state hash; /* the last byte of output wipes it, and so does an error */

    const pqlab_status status =
        pqlab_masked_kmac256_start(&hash, TAG_BYTES, shares, label, strlen(label), rng);
    return status == PQLAB_OK ? pqlab_masked_hash_export(&hash, tag, TAG_BYTES, rng) : status;
}

static pqlab_status sign(struct answer *answer, const uint8_t *ciphertext, struct keys *keys) {
    static const char context[] = "key exchange";
    static uint8_t message[CIPHERTEXT_BYTES + TAG_BYTES];

    memcpy(message, ciphertext, CIPHERTEXT_BYTES);
    memcpy(message + CIPHERTEXT_BYTES, answer->tag, TAG_BYTES);
    return pqlab_masked_sig_sign(&pqlab_ml_dsa_65, answer->signature, sizeof answer->signature,
                                 message, sizeof message, (const uint8_t *)context, strlen(context),
                                 keys->sig_masked, sizeof keys->sig_masked, rng, rng);
}

pqlab_status exchange(struct answer *answer, struct session_key *key,
                      const uint8_t ciphertext[CIPHERTEXT_BYTES], struct keys *keys) {
    pqlab_status status = derive_key(key, ciphertext, keys);
    if (status == PQLAB_OK) {
        status = confirm_key(answer->tag, key);
    }
    return status == PQLAB_OK ? sign(answer, ciphertext, keys) : status;
}

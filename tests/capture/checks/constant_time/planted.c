/* Takes the place of two functions in a copy of the firmware. The test knows each line by its
 * comment. */
#include <pqlab/kem.h>
#include <pqlab/sig.h>

pqlab_status sound_decaps(const pqlab_kem *kem, uint8_t *shared_secret, const uint8_t *ciphertext,
                          size_t ciphertext_bytes, const uint8_t *key, size_t key_bytes);
pqlab_status sound_sign(const pqlab_sig *sig, uint8_t *signature, size_t signature_bytes,
                        const uint8_t *message, size_t message_bytes, const uint8_t *context,
                        size_t context_bytes, const uint8_t *key, size_t key_bytes,
                        const pqlab_random *random);

static volatile uint8_t table[256];
static volatile uint32_t sink;
static volatile uint32_t modulus = 3329;

pqlab_status pqlab_kem_decaps(const pqlab_kem *kem, uint8_t shared_secret[32],
                              const uint8_t *ciphertext, size_t ciphertext_bytes,
                              const uint8_t *key, size_t key_bytes) {
    const pqlab_status status =
        sound_decaps(kem, shared_secret, ciphertext, ciphertext_bytes, key, key_bytes);
    if (shared_secret[0] & 1) { /* decaps: branch */
        pqlab_kem_find("saber");
    }
    sink = table[shared_secret[1]];                                  /* decaps: address */
    sink = shared_secret[2] / modulus;                               /* decaps: division */
    sink = (uint32_t)(((uint64_t)shared_secret[3] << 32) / modulus); /* decaps: division */

    const uint8_t *z = key + key_bytes - 32;
    const uint8_t *public_key = z - 32 - kem->public_key_bytes;
    sink = table[key[0]];         /* decaps: address */
    sink = table[public_key[-1]]; /* decaps: address */
    sink = table[public_key[0]];
    sink = table[z[-1]];
    sink = table[z[0]];  /* decaps: address */
    sink = table[z[31]]; /* decaps: address */
    sink = table[ciphertext[0]];
    return status;
}

pqlab_status pqlab_sig_sign(const pqlab_sig *sig, uint8_t *signature, size_t signature_bytes,
                            const uint8_t *message, size_t message_bytes, const uint8_t *context,
                            size_t context_bytes, const uint8_t *key, size_t key_bytes,
                            const pqlab_random *random) {
    const uint8_t *s1 = key + (sig->max_context_bytes > 0 ? 128 : 96);
    sink = table[key[31]];
    sink = table[key[32]]; /* sign: address */
    sink = table[key[63]]; /* sign: address */
    sink = table[key[64]];
    sink = table[s1[-1]];
    sink = table[s1[0]];              /* sign: address */
    sink = table[key[key_bytes - 1]]; /* sign: address */
    sink = table[message[0]];
    return sound_sign(sig, signature, signature_bytes, message, message_bytes, context,
                      context_bytes, key, key_bytes, random);
}

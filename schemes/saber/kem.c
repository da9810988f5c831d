/* Saber.KEM: the Fujisaki-Okamoto transform with implicit rejection, and the parameter sets. */
#include <pqlab/lab.h>

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "kernels/sha3.h"
#include "schemes/kem_family.h"
#include "schemes/saber/pke.h"
#include "schemes/saber/secret.h"

#define SEED_BYTES ((size_t)PQLAB_SABER_SEED_BYTES)
#define PUBLIC_KEY_BYTES(l) ((size_t)(l)*PQLAB_SABER_POLY_P_BYTES + SEED_BYTES)
#define SECRET_KEY_BYTES(l)                                                                        \
    ((size_t)(l)*PQLAB_SABER_POLY_Q_BYTES + PUBLIC_KEY_BYTES(l) + 2 * SEED_BYTES)
#define CIPHERTEXT_BYTES(l, t_bits)                                                                \
    ((size_t)(l)*PQLAB_SABER_POLY_P_BYTES + (size_t)(t_bits)*PQLAB_SABER_N / 8)

/* Where the parts of a secret key start. */
typedef struct {
    size_t public_key;
    size_t public_key_hash;
    size_t z;
} key_layout;

static key_layout layout_of(const pqlab_kem *kem) {
    const size_t z = kem->secret_key_bytes - SEED_BYTES;
    return (key_layout){z - SEED_BYTES - kem->public_key_bytes, z - SEED_BYTES, z};
}

/* The input and the output of SHA3-512. */
typedef struct {
    uint8_t message_and_hash[2 * SEED_BYTES]; /* m || SHA3-256(public key) */
    uint8_t key_and_seed[2 * SEED_BYTES];     /* the pre-key, then the seed of s' */
} transcript;

static void derive_and_encrypt(const pqlab_kem *kem, uint8_t *ciphertext, transcript *secrets,
                               const uint8_t *public_key) {
    pqlab_sha3_512(secrets->key_and_seed, secrets->message_and_hash,
                   sizeof secrets->message_and_hash);
    pqlab_saber_pke_encrypt(kem, ciphertext, public_key, secrets->message_and_hash,
                            secrets->key_and_seed + SEED_BYTES);
}

/* SHA3-256(pre-key || SHA3-256(ciphertext)). */
static void derive_shared_secret(const pqlab_kem *kem, uint8_t *shared_secret, transcript *secrets,
                                 const uint8_t *ciphertext) {
    PQLAB_STAGE(HASH);
    pqlab_sha3_256(secrets->key_and_seed + SEED_BYTES, ciphertext, kem->ciphertext_bytes);
    pqlab_sha3_256(shared_secret, secrets->key_and_seed, sizeof secrets->key_and_seed);
}

static pqlab_status keygen(const pqlab_kem *kem, uint8_t *public_key, uint8_t *secret_key,
                           const pqlab_random *random) {
    const key_layout layout = layout_of(kem);
    uint8_t matrix_coins[SEED_BYTES];
    uint8_t secret_seed[SEED_BYTES];
    pqlab_status status = PQLAB_ERROR_RANDOM;
    if (random->fill(random->context, matrix_coins, SEED_BYTES) == 0 &&
        random->fill(random->context, secret_seed, SEED_BYTES) == 0 &&
        random->fill(random->context, secret_key + layout.z, SEED_BYTES) == 0) {
        pqlab_saber_pke_keygen(kem, public_key, secret_key, matrix_coins, secret_seed);
        PQLAB_STAGE(HASH);
        pqlab_copy(secret_key + layout.public_key, public_key, kem->public_key_bytes);
        pqlab_sha3_256(secret_key + layout.public_key_hash, public_key, kem->public_key_bytes);
        status = PQLAB_OK;
    }
    PQLAB_STAGE(WIPE);
    pqlab_wipe(matrix_coins, sizeof matrix_coins);
    pqlab_wipe(secret_seed, sizeof secret_seed);
    pqlab_wipe_stack();
    return status;
}

static pqlab_status encaps(const pqlab_kem *kem, uint8_t *ciphertext, uint8_t *shared_secret,
                           const uint8_t *public_key, const pqlab_random *random) {
    transcript secrets;
    uint8_t *message = secrets.message_and_hash;
    pqlab_status status = PQLAB_ERROR_RANDOM;
    if (random->fill(random->context, message, SEED_BYTES) == 0) {
        PQLAB_STAGE(HASH);
        pqlab_sha3_256(message, message, SEED_BYTES);
        pqlab_sha3_256(message + SEED_BYTES, public_key, kem->public_key_bytes);
        derive_and_encrypt(kem, ciphertext, &secrets, public_key);
        derive_shared_secret(kem, shared_secret, &secrets, ciphertext);
        status = PQLAB_OK;
    }
    PQLAB_STAGE(WIPE);
    pqlab_wipe(&secrets, sizeof secrets);
    pqlab_wipe_stack();
    return status;
}

static pqlab_status decaps(const pqlab_kem *kem, uint8_t *shared_secret, const uint8_t *ciphertext,
                           const uint8_t *secret_key) {
    const key_layout layout = layout_of(kem);
    transcript secrets;
    uint8_t expected[CIPHERTEXT_BYTES(PQLAB_SABER_MAX_L, PQLAB_SABER_MAX_T_BITS)];

    pqlab_saber_pke_decrypt(kem, secrets.message_and_hash, secret_key, ciphertext);
    PQLAB_STAGE(HASH);
    pqlab_copy(secrets.message_and_hash + SEED_BYTES, secret_key + layout.public_key_hash,
               SEED_BYTES);
    derive_and_encrypt(kem, expected, &secrets, secret_key + layout.public_key);

    PQLAB_STAGE(COMPARE);
    pqlab_ct_copy_if(secrets.key_and_seed, secret_key + layout.z, SEED_BYTES,
                     pqlab_ct_differ(expected, ciphertext, kem->ciphertext_bytes));
    const uint32_t malformed =
        pqlab_saber_secret_is_malformed(pqlab_saber_parameters_of(kem), secret_key);
    derive_shared_secret(kem, shared_secret, &secrets, ciphertext);
    pqlab_ct_zero_if(shared_secret, PQLAB_KEM_SHARED_SECRET_BYTES, malformed);

    PQLAB_STAGE(WIPE);
    pqlab_wipe(&secrets, sizeof secrets);
    pqlab_wipe(expected, kem->ciphertext_bytes);
    pqlab_wipe_stack();
    return (pqlab_status)(malformed & PQLAB_ERROR_KEY);
}

static const struct pqlab_kem_family family = {keygen, encaps, decaps};

#define SABER(set_name, l, mu, t_bits)                                                             \
    {                                                                                              \
        .name = (set_name), .public_key_bytes = PUBLIC_KEY_BYTES(l),                               \
        .secret_key_bytes = SECRET_KEY_BYTES(l), .ciphertext_bytes = CIPHERTEXT_BYTES(l, t_bits),  \
        .keygen_random_bytes = 3 * SEED_BYTES, .encaps_random_bytes = SEED_BYTES,                  \
        .family = &family, .parameters = &(const pqlab_saber_parameters){(l), (mu), (t_bits)},     \
    }

#ifndef PQLAB_WITHOUT_LIGHTSABER
const pqlab_kem pqlab_lightsaber = SABER("lightsaber", 2, 10, 3);
#endif
#ifndef PQLAB_WITHOUT_SABER
const pqlab_kem pqlab_saber = SABER("saber", 3, 8, 4);
#endif
#ifndef PQLAB_WITHOUT_FIRESABER
const pqlab_kem pqlab_firesaber = SABER("firesaber", 4, 6, 6);
#endif

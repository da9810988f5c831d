/* NTRU LPRime, round 3: ntrulpr761. */
#include <pqlab/lab.h>

#include "kernels/aes.h"
#include "kernels/ct.h"
#include "kernels/q4591_reduce.h"
#include "schemes/kem_family.h"
#include "schemes/ntruprime/core.h"

#ifndef PQLAB_WITHOUT_NTRULPR761

enum {
    WEIGHT = 250,
    SEED_BYTES = PQLAB_AES_KEY_BYTES,
    INPUT_BYTES = 32,
    INPUT_BITS = 8 * INPUT_BYTES,
    HASH_BYTES = PQLAB_PRIME_HASH_BYTES,
    PUBLIC_KEY_BYTES = SEED_BYTES + PQLAB_Q4591_ROUNDED_BYTES,
    /* A ciphertext is a rounded polynomial, four bits for each bit of the input, and a hash. */
    TOP_START = PQLAB_Q4591_ROUNDED_BYTES,
    CONFIRM_START = TOP_START + INPUT_BITS / 2,
    CIPHERTEXT_BYTES = CONFIRM_START + HASH_BYTES,
};

/* Those of the specification's Top and Right. */
enum { TAU0 = 2156, TAU1 = 114, TAU2 = 2007, TAU3 = 287 };

/* Every large secret of an operation, so that one wipe ends them all. */
typedef struct {
    pqlab_prime_small small;
    pqlab_prime_poly factor;
    union {
        pqlab_prime_words words;
        struct {
            pqlab_prime_poly product;
            uint8_t ciphertext[CIPHERTEXT_BYTES]; /* decapsulation's second one */
        };
    };
    uint8_t input[INPUT_BYTES];
    uint8_t key_hash[HASH_BYTES];
} workspace;

static void expand(pqlab_prime_words *words, const uint8_t *key) {
    pqlab_aes256_stream((uint8_t *)words->at, PQLAB_Q4591_LENGTH * sizeof words->at[0], key);
}

/* Writes `small` times the public key's generator, rounded and encoded. */
static void multiply_generator(workspace *work, uint8_t *out, const uint8_t *seed) {
    PQLAB_STAGE(SAMPLE_MATRIX);
    expand(&work->words, seed);
#pragma GCC unroll 2
    for (size_t i = 0; i < PQLAB_Q4591_LENGTH; i++) {
        work->factor.at[i] = (int16_t)(pqlab_q4591_residue(work->words.at[i]) - PQLAB_Q4591_HALF);
    }
    for (size_t i = PQLAB_PRIME_P; i < PQLAB_Q4591_LENGTH; i++) {
        work->factor.at[i] = 0;
    }
    pqlab_prime_multiply(&work->product, &work->factor, &work->small);
    PQLAB_STAGE(PACK);
    pqlab_q4591_encode_rounded(out, work->product.at);
}

/* Leaves `small` times a rounded polynomial in `product`. */
static void multiply_rounded(workspace *work, const uint8_t *encoded) {
    PQLAB_STAGE(UNPACK);
    pqlab_q4591_decode_rounded(work->factor.at, encoded);
    pqlab_prime_multiply(&work->product, &work->factor, &work->small);
}

static pqlab_status keygen(const pqlab_kem *kem, uint8_t *public_key, uint8_t *secret_key,
                           const pqlab_random *random) {
    workspace work;
    pqlab_status status = PQLAB_ERROR_RANDOM;
    if (random->fill(random->context, public_key, SEED_BYTES) == 0 &&
        pqlab_prime_draw(&work.words, random)) {
        pqlab_prime_short(&work.small, &work.words, WEIGHT);
        multiply_generator(&work, public_key + SEED_BYTES, public_key);
        pqlab_trits_pack4(secret_key, work.small.at);
        status = pqlab_prime_finish_key(kem, secret_key, public_key, random);
    }
    pqlab_prime_wipe(&work, sizeof work);
    return status;
}

/* The four bits that carry the low bit of `bits` on a coefficient. */
static int32_t top(int32_t coefficient, int32_t bits) {
    const int32_t sum = pqlab_q4591_centre(coefficient + (bits & 1) * PQLAB_Q4591_HALF);
    return (TAU1 * (sum + TAU0) + (1 << 14)) >> 15;
}

/* The specification's HashShort: `small` from the workspace's input. */
PQLAB_TEMPLATE void hash_short(workspace *work) {
    uint8_t *seed = (uint8_t *)work->factor.at;
    pqlab_prime_hash(seed, PQLAB_PRIME_SHORT_SEED, work->input, INPUT_BYTES);
    PQLAB_STAGE(SAMPLE_SECRET);
    expand(&work->words, seed);
    pqlab_prime_short(&work->small, &work->words, WEIGHT);
}

/* The specification's Hide, of the workspace's input. */
static void hide(workspace *work, uint8_t *ciphertext, const uint8_t *public_key,
                 const uint8_t *key_hash) {
    hash_short(work);
    multiply_generator(work, ciphertext, public_key);
    multiply_rounded(work, public_key + SEED_BYTES);
    for (size_t i = 0; i < INPUT_BITS; i += 2) {
        const int32_t bits = work->input[i / 8] >> i % 8;
        const int16_t *pair = &work->product.at[i];
        ciphertext[TOP_START + i / 2] =
            (uint8_t)(top(pair[0], bits) | top(pair[1], bits >> 1) << 4);
    }
    pqlab_prime_hash_confirm(ciphertext + CONFIRM_START, work->input, key_hash);
}

static pqlab_status encaps(const pqlab_kem *kem, uint8_t *ciphertext, uint8_t *shared_secret,
                           const uint8_t *public_key, const pqlab_random *random) {
    workspace work;
    pqlab_status status = PQLAB_ERROR_RANDOM;
    if (random->fill(random->context, work.input, INPUT_BYTES) == 0) {
        pqlab_prime_hash_key(work.key_hash, public_key, PUBLIC_KEY_BYTES);
        hide(&work, ciphertext, public_key, work.key_hash);
        pqlab_prime_hash_session(kem, shared_secret, work.input, ciphertext);
        status = PQLAB_OK;
    }
    pqlab_prime_wipe(&work, sizeof work);
    return status;
}

/* Leaves the input in the workspace. Returns the mask of "the key is malformed". */
static uint32_t decrypt(workspace *work, const uint8_t *ciphertext, const uint8_t *secret_key) {
    PQLAB_STAGE(UNPACK);
    const uint32_t malformed = pqlab_trits_unpack4(work->small.at, secret_key);
    multiply_rounded(work, ciphertext);
    pqlab_wipe(work->input, INPUT_BYTES);
    for (size_t i = 0; i < INPUT_BITS; i++) {
        const int32_t right = TAU3 * (ciphertext[TOP_START + i / 2] >> i % 2 * 4 & 15) - TAU2;
        const int32_t noisy = pqlab_q4591_centre(right - work->product.at[i] + 4 * WEIGHT + 1);
        work->input[i / 8] |= (uint8_t)((uint32_t)noisy >> 31 << i % 8);
    }
    return malformed;
}

__attribute__((noinline)) static uint32_t recover(const pqlab_kem *kem, void *memory,
                                                  uint8_t *shared_secret, const uint8_t *ciphertext,
                                                  const uint8_t *secret_key) {
    workspace *work = memory;
    const pqlab_prime_layout layout = pqlab_prime_layout_of(kem);
    const uint32_t malformed = decrypt(work, ciphertext, secret_key);
    hide(work, work->ciphertext, secret_key + layout.public_key, secret_key + layout.key_hash);
    pqlab_prime_accept_or_reject(kem, shared_secret, work->input, secret_key + layout.rho,
                                 ciphertext, work->ciphertext);
    return malformed;
}

static pqlab_status decaps(const pqlab_kem *kem, uint8_t *shared_secret, const uint8_t *ciphertext,
                           const uint8_t *secret_key) {
    workspace work;
    return pqlab_prime_decaps(kem, shared_secret, ciphertext, secret_key, recover, &work,
                              sizeof work);
}

/* The public key must be the secret times its generator, rounded. */
__attribute__((noinline)) static uint32_t disagrees(void *memory, const uint8_t *secret_key,
                                                    const uint8_t *public_key) {
    workspace *work = memory;
    PQLAB_STAGE(UNPACK);
    pqlab_trits_unpack4(work->small.at, secret_key);
    multiply_generator(work, work->ciphertext, public_key);
    PQLAB_STAGE(COMPARE);
    return pqlab_ct_differ(work->ciphertext, public_key + SEED_BYTES, PQLAB_Q4591_ROUNDED_BYTES);
}

static pqlab_status check_secret_key(const pqlab_kem *kem, uint8_t *public_key,
                                     const uint8_t *secret_key) {
    workspace work;
    return pqlab_prime_check_secret_key(kem, public_key, secret_key, disagrees, &work, sizeof work);
}

PQLAB_KEM_FAMILY(ntrulpr761, keygen, encaps, decaps, pqlab_kem_any_public_key,
                 pqlab_prime_check_format, check_secret_key);

const pqlab_kem pqlab_ntrulpr761 = {
    .name = "ntrulpr761",
    .public_key_bytes = PUBLIC_KEY_BYTES,
    .secret_key_bytes = PQLAB_PRIME_SMALL_BYTES + PUBLIC_KEY_BYTES + INPUT_BYTES + HASH_BYTES,
    .ciphertext_bytes = CIPHERTEXT_BYTES,
    .keygen_random_bytes = SEED_BYTES + PQLAB_PRIME_WORDS_BYTES + INPUT_BYTES,
    .encaps_random_bytes = INPUT_BYTES,
    .family = PQLAB_FAMILY_ntrulpr761,
    .parameters = &(const pqlab_prime_parameters){.smalls = 1, .weight = WEIGHT},
};

#endif

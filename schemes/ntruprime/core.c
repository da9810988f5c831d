#include "schemes/ntruprime/core.h"

#include <pqlab/lab.h>

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "kernels/public.h"
#include "kernels/sha512.h"

#define SIGN_BIT UINT32_C(0x80000000)

bool pqlab_prime_draw(pqlab_prime_words *words, const pqlab_random *random) {
    return random->fill(random->context, (uint8_t *)words->at, PQLAB_PRIME_WORDS_BYTES) == 0;
}

/* The coefficient plus one rides in each word's two low bits. The specification sorts unsigned
 * words; with the top bit flipped, a signed sort gives the same order. */
void pqlab_prime_short(pqlab_prime_small *restrict out, pqlab_prime_words *restrict words,
                       size_t weight) {
    PQLAB_STAGE(SAMPLE_SECRET);
    for (size_t i = 0; i < weight; i++) {
        words->at[i] = (words->at[i] & ~1U) ^ SIGN_BIT;
    }
    for (size_t i = weight; i < PQLAB_PRIME_P; i++) {
        words->at[i] = ((words->at[i] & ~2U) | 1) ^ SIGN_BIT;
    }
    PQLAB_STAGE(SORT);
    pqlab_sort((int32_t *)words->at, PQLAB_PRIME_P);
    PQLAB_STAGE(SAMPLE_SECRET);
    for (size_t i = PQLAB_PRIME_P; i < PQLAB_Q4591_LENGTH; i++) {
        words->at[i] = 1;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < PQLAB_Q4591_LENGTH; i++) {
        out->at[i] = (int8_t)((int32_t)(words->at[i] & 3) - 1);
    }
    pqlab_wipe(out->at + PQLAB_Q4591_LENGTH, PQLAB_TRITS_LENGTH - PQLAB_Q4591_LENGTH);
}

uint32_t pqlab_prime_weight_differs(const pqlab_prime_small *small, size_t weight) {
    uint32_t count = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < PQLAB_Q4591_LENGTH; i++) {
        count += (uint32_t)(small->at[i] & 1);
    }
    return pqlab_ct_nonzero(count ^ (uint32_t)weight);
}

void pqlab_prime_multiply(pqlab_prime_poly *out, const pqlab_prime_poly *a,
                          const pqlab_prime_small *small) {
    PQLAB_STAGE(MULTIPLY);
    pqlab_q4591_multiply(out->at, a->at, small->at);
    PQLAB_STAGE(CONVERT);
}

static void hash_two(uint8_t *out, uint8_t domain, const uint8_t *first, size_t first_length,
                     const uint8_t *second, size_t second_length) {
    pqlab_sha512 hash;
    PQLAB_STAGE(HASH);
    pqlab_sha512_init(&hash);
    pqlab_sha512_absorb(&hash, &domain, 1);
    pqlab_sha512_absorb(&hash, first, first_length);
    pqlab_sha512_absorb(&hash, second, second_length);
    pqlab_sha512_finish(&hash, out, PQLAB_PRIME_HASH_BYTES);
}

void pqlab_prime_hash(uint8_t *out, pqlab_prime_domain domain, const uint8_t *in, size_t length) {
    hash_two(out, (uint8_t)domain, in, length, in, 0);
}

void pqlab_prime_hash_confirm(uint8_t *out, const uint8_t *input, const uint8_t *key_hash) {
    hash_two(out, PQLAB_PRIME_CONFIRM, input, PQLAB_PRIME_HASH_BYTES, key_hash,
             PQLAB_PRIME_HASH_BYTES);
}

void pqlab_prime_hash_session(const pqlab_kem *kem, uint8_t *out, const uint8_t *input,
                              const uint8_t *ciphertext) {
    hash_two(out, PQLAB_PRIME_SESSION, input, PQLAB_PRIME_HASH_BYTES, ciphertext,
             kem->ciphertext_bytes);
}

void pqlab_prime_accept_or_reject(const pqlab_kem *kem, uint8_t *out, uint8_t *input,
                                  const uint8_t *rejection, const uint8_t *ciphertext,
                                  const uint8_t *again) {
    _Static_assert(PQLAB_PRIME_REJECTED == 0, "the mask clears the domain");
    PQLAB_STAGE(COMPARE);
    const uint32_t differs = pqlab_ct_differ(again, ciphertext, kem->ciphertext_bytes);
    pqlab_ct_copy_if(input, rejection, PQLAB_PRIME_HASH_BYTES, differs);
    hash_two(out, (uint8_t)(PQLAB_PRIME_SESSION & ~differs), input, PQLAB_PRIME_HASH_BYTES,
             ciphertext, kem->ciphertext_bytes);
}

pqlab_prime_layout pqlab_prime_layout_of(const pqlab_kem *kem) {
    const pqlab_prime_parameters *set = kem->parameters;
    const size_t public_key = set->smalls * PQLAB_PRIME_SMALL_BYTES;
    return (pqlab_prime_layout){public_key, public_key + kem->public_key_bytes,
                                kem->secret_key_bytes - PQLAB_PRIME_HASH_BYTES};
}

pqlab_status pqlab_prime_finish_key(const pqlab_kem *kem, uint8_t *secret_key,
                                    const uint8_t *public_key, const pqlab_random *random) {
    const pqlab_prime_layout layout = pqlab_prime_layout_of(kem);
    if (random->fill(random->context, secret_key + layout.rho, layout.key_hash - layout.rho) != 0) {
        return PQLAB_ERROR_RANDOM;
    }
    pqlab_copy(secret_key + layout.public_key, public_key, kem->public_key_bytes);
    pqlab_prime_hash_key(secret_key + layout.key_hash, public_key, kem->public_key_bytes);
    return PQLAB_OK;
}

pqlab_status pqlab_prime_check_format(const pqlab_kem *kem, const uint8_t *secret_key) {
    const pqlab_prime_parameters *set = kem->parameters;
    const pqlab_prime_layout layout = pqlab_prime_layout_of(kem);
    uint8_t hash[PQLAB_PRIME_HASH_BYTES];
    pqlab_prime_hash_key(hash, secret_key + layout.public_key, kem->public_key_bytes);
    uint32_t malformed = pqlab_ct_differ(hash, secret_key + layout.key_hash, sizeof hash);
    pqlab_prime_small small;
    malformed |= pqlab_trits_unpack4(small.at, secret_key);
    malformed |= pqlab_prime_weight_differs(&small, set->weight);
    for (size_t i = 1; i < set->smalls; i++) {
        malformed |= pqlab_trits_unpack4(small.at, secret_key + i * PQLAB_PRIME_SMALL_BYTES);
    }
    pqlab_wipe(hash, sizeof hash);
    pqlab_wipe(&small, sizeof small);
    pqlab_wipe_stack();
    return (pqlab_status)(PQLAB_PUBLIC_WORD(KEY_FORMAT, malformed) & PQLAB_ERROR_KEY);
}

pqlab_status pqlab_prime_check_secret_key(const pqlab_kem *kem, uint8_t *public_key,
                                          const uint8_t *secret_key,
                                          pqlab_prime_disagrees *disagrees, void *workspace,
                                          size_t workspace_bytes) {
    const pqlab_prime_layout layout = pqlab_prime_layout_of(kem);
    if (public_key) {
        pqlab_copy(public_key, secret_key + layout.public_key, kem->public_key_bytes);
    }
    if (pqlab_prime_check_format(kem, secret_key) != PQLAB_OK) {
        return PQLAB_ERROR_KEY;
    }
    uint32_t refused = disagrees(workspace, secret_key, secret_key + layout.public_key);
    /* The last byte of a small polynomial holds one coefficient, and six spare bits. */
    for (size_t end = layout.public_key; end > 0; end -= PQLAB_PRIME_SMALL_BYTES) {
        refused |= pqlab_ct_nonzero(secret_key[end - 1] >> 2U);
    }
    pqlab_prime_wipe(workspace, workspace_bytes);
    return (pqlab_status)(PQLAB_PUBLIC_WORD(KEY_FORMAT, refused) & PQLAB_ERROR_KEY);
}

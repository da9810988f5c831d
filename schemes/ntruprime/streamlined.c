/* Streamlined NTRU Prime, round 3: sntrup761. */
#include <pqlab/lab.h>

#include "kernels/ct.h"
#include "kernels/invert.h"
#include "kernels/public.h"
#include "kernels/trits_multiply.h"
#include "schemes/kem_family.h"
#include "schemes/ntruprime/core.h"

#ifndef PQLAB_WITHOUT_SNTRUP761

enum {
    WEIGHT = 286,
    SMALL_BYTES = PQLAB_PRIME_SMALL_BYTES,
    HASH_BYTES = PQLAB_PRIME_HASH_BYTES,
    CIPHERTEXT_BYTES = PQLAB_Q4591_ROUNDED_BYTES + HASH_BYTES,
    /* A random g lacks an inverse once in 3^19 draws. This many in a row mean a stuck source. */
    MOST_DRAWS = 4,
};

/* Every large secret of an operation, so that one wipe ends them all. */
typedef struct {
    pqlab_prime_small small;
    union {
        pqlab_prime_small g;               /* or in decapsulation, its inverse */
        uint8_t encoded[CIPHERTEXT_BYTES]; /* the input, and then the second ciphertext */
    };
    union {
        pqlab_prime_words words;
        pqlab_prime_poly polys[2];
    };
    uint8_t input_hash[HASH_BYTES];
    uint8_t other_hash[HASH_BYTES];
} workspace;

static inline __attribute__((always_inline)) void wipe(workspace *work) {
    PQLAB_STAGE(WIPE);
    pqlab_wipe(work, sizeof *work);
    pqlab_wipe_stack();
}

/* Leaves g in the workspace, and 1/g mod 3 in `small`. */
static bool sample_invertible(workspace *work, const pqlab_random *random) {
    pqlab_wipe(&work->g, sizeof work->g);
    for (size_t draw = 0; draw < MOST_DRAWS && pqlab_prime_draw(&work->words, random); draw++) {
        PQLAB_STAGE(SAMPLE_SECRET);
        for (size_t i = 0; i < PQLAB_PRIME_P; i++) {
            work->g.at[i] = (int8_t)((int32_t)((work->words.at[i] & 0x3fffffff) * 3 >> 30) - 1);
        }
        PQLAB_STAGE(INVERT);
        const uint32_t invertible = pqlab_invert_mod3(work->small.at, work->g.at, PQLAB_PRIME_P);
        if (PQLAB_PUBLIC_WORD(INVERTIBLE, invertible) != 0) {
            return true;
        }
    }
    return false;
}

/* Not inlined, so that what it spills lies where the caller wipes. */
__attribute__((noinline)) static pqlab_status make_keys(const pqlab_kem *kem, workspace *work,
                                                        uint8_t *public_key, uint8_t *secret_key,
                                                        const pqlab_random *random) {
    if (!sample_invertible(work, random) || !pqlab_prime_draw(&work->words, random)) {
        return PQLAB_ERROR_RANDOM;
    }
    PQLAB_STAGE(PACK);
    pqlab_trits_pack4(secret_key + SMALL_BYTES, work->small.at);
    pqlab_prime_short(&work->small, &work->words, WEIGHT);
    PQLAB_STAGE(INVERT);
    pqlab_invert_mod4591(work->polys[0].at, work->small.at);
    pqlab_prime_multiply(&work->polys[1], &work->polys[0], &work->g);
    PQLAB_STAGE(PACK);
    pqlab_trits_pack4(secret_key, work->small.at);
    pqlab_q4591_encode(public_key, work->polys[1].at);
    return pqlab_prime_finish_key(kem, secret_key, public_key, random);
}

static pqlab_status keygen(const pqlab_kem *kem, uint8_t *public_key, uint8_t *secret_key,
                           const pqlab_random *random) {
    workspace work;
    const pqlab_status status = make_keys(kem, &work, public_key, secret_key, random);
    wipe(&work);
    return status;
}

/* The specification's Hide, of the input in `small`. It leaves that input's hash. */
static void hide(workspace *work, uint8_t *ciphertext, const uint8_t *public_key,
                 const uint8_t *key_hash) {
    PQLAB_STAGE(PACK);
    pqlab_trits_pack4(work->encoded, work->small.at);
    pqlab_prime_hash(work->input_hash, PQLAB_PRIME_INPUT, work->encoded, SMALL_BYTES);
    pqlab_prime_confirm(ciphertext + PQLAB_Q4591_ROUNDED_BYTES, work->input_hash, key_hash);
    PQLAB_STAGE(UNPACK);
    pqlab_q4591_decode(work->polys[0].at, public_key);
    pqlab_prime_multiply(&work->polys[1], &work->polys[0], &work->small);
    PQLAB_STAGE(PACK);
    pqlab_q4591_encode_rounded(ciphertext, work->polys[1].at);
}

static pqlab_status encaps(const pqlab_kem *kem, uint8_t *ciphertext, uint8_t *shared_secret,
                           const uint8_t *public_key, const pqlab_random *random) {
    workspace work;
    pqlab_status status = PQLAB_ERROR_RANDOM;
    if (pqlab_prime_draw(&work.words, random)) {
        pqlab_prime_short(&work.small, &work.words, WEIGHT);
        pqlab_prime_hash(work.other_hash, PQLAB_PRIME_PUBLIC_KEY, public_key, PQLAB_Q4591_BYTES);
        hide(&work, ciphertext, public_key, work.other_hash);
        pqlab_prime_session(kem, shared_secret, work.input_hash, ciphertext);
        status = PQLAB_OK;
    }
    wipe(&work);
    return status;
}

/* 3 x, centred mod q, then mod 3. Centring adds k q for k in -1..1, and q is 1 mod 3: so it is k.
 */
static void triple_mod3(pqlab_prime_small *restrict out, const pqlab_prime_poly *restrict in) {
    enum { LARGEST = PQLAB_Q4591_HALF / 3 };
#pragma GCC unroll 4
    for (size_t i = 0; i < PQLAB_Q4591_LENGTH; i++) {
        const int32_t x = in->at[i];
        out->at[i] = (int8_t)(pqlab_ct_sign(LARGEST - x) - pqlab_ct_sign(LARGEST + x));
    }
    pqlab_wipe(out->at + PQLAB_Q4591_LENGTH, PQLAB_TRITS_LENGTH - PQLAB_Q4591_LENGTH);
}

/* An input of another weight becomes that many ones, and then zeros. */
static void force_weight(pqlab_prime_small *input) {
    const uint32_t wrong = pqlab_prime_weight_differs(input, WEIGHT);
    pqlab_ct_zero_if((uint8_t *)input->at, PQLAB_Q4591_LENGTH, wrong);
    for (size_t i = 0; i < WEIGHT; i++) {
        input->at[i] = (int8_t)(input->at[i] | (int8_t)(wrong & 1));
    }
}

/* Leaves the input in `small`. Returns the mask of "the key is malformed". */
static uint32_t decrypt(workspace *work, const uint8_t *ciphertext, const uint8_t *secret_key) {
    PQLAB_STAGE(UNPACK);
    uint32_t malformed = pqlab_trits_unpack4(work->small.at, secret_key);
    pqlab_q4591_decode_rounded(work->polys[0].at, ciphertext);
    pqlab_prime_multiply(&work->polys[1], &work->polys[0], &work->small);
    triple_mod3(&work->small, &work->polys[1]);
    PQLAB_STAGE(UNPACK);
    malformed |= pqlab_trits_unpack4(work->g.at, secret_key + SMALL_BYTES);
    PQLAB_STAGE(MULTIPLY);
    pqlab_trits_multiply(work->small.at, work->small.at, work->g.at, PQLAB_PRIME_P);
    PQLAB_STAGE(CONVERT);
    force_weight(&work->small);
    return malformed;
}

/* Not inlined, so that what it spills lies where the caller wipes. */
__attribute__((noinline)) static uint32_t recover(const pqlab_kem *kem, workspace *work,
                                                  uint8_t *shared_secret, const uint8_t *ciphertext,
                                                  const uint8_t *secret_key) {
    const pqlab_prime_layout layout = pqlab_prime_layout_of(kem);
    const uint32_t malformed = decrypt(work, ciphertext, secret_key);
    hide(work, work->encoded, secret_key + layout.public_key, secret_key + layout.key_hash);
    pqlab_prime_hash(work->other_hash, PQLAB_PRIME_INPUT, secret_key + layout.rho, SMALL_BYTES);
    pqlab_prime_accept_or_reject(kem, shared_secret, work->input_hash, work->other_hash, ciphertext,
                                 work->encoded);
    pqlab_ct_zero_if(shared_secret, PQLAB_KEM_SHARED_SECRET_BYTES, malformed);
    return malformed;
}

static pqlab_status decaps(const pqlab_kem *kem, uint8_t *shared_secret, const uint8_t *ciphertext,
                           const uint8_t *secret_key) {
    workspace work;
    const uint32_t malformed = recover(kem, &work, shared_secret, ciphertext, secret_key);
    wipe(&work);
    return (pqlab_status)(PQLAB_PUBLIC_WORD(KEY_FORMAT, malformed) & PQLAB_ERROR_KEY);
}

static const struct pqlab_kem_family family = {keygen, encaps, decaps, NULL,
                                               pqlab_prime_check_secret_key};

const pqlab_kem pqlab_sntrup761 = {
    .name = "sntrup761",
    .public_key_bytes = PQLAB_Q4591_BYTES,
    .secret_key_bytes = 3 * SMALL_BYTES + PQLAB_Q4591_BYTES + HASH_BYTES,
    .ciphertext_bytes = CIPHERTEXT_BYTES,
    .keygen_random_bytes = 2 * PQLAB_PRIME_WORDS_BYTES + SMALL_BYTES,
    .encaps_random_bytes = PQLAB_PRIME_WORDS_BYTES,
    .family = &family,
    .parameters = &(const pqlab_prime_parameters){.smalls = 2, .weight = WEIGHT},
};

#endif

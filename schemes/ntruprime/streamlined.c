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
    union {
        pqlab_prime_small v; /* 1/g mod 3, while a key is made */
        pqlab_prime_small f;
        pqlab_prime_small e; /* 3 f c mod 3 */
        pqlab_prime_small r; /* the input */
    };
    union {
        pqlab_prime_small g;
        pqlab_prime_small stored_v; /* from the secret key */
        uint8_t encoded_r[SMALL_BYTES];
        uint8_t ciphertext[CIPHERTEXT_BYTES]; /* decapsulation's second one */
    };
    union {
        pqlab_prime_words words;
        struct {
            pqlab_prime_poly factor;
            pqlab_prime_poly product;
        };
    };
    uint8_t input_hash[HASH_BYTES];
    union {
        uint8_t key_hash[HASH_BYTES];
        uint8_t rho_hash[HASH_BYTES];
    };
} workspace;

/* Leaves g and v in the workspace. */
static bool sample_invertible(workspace *work, const pqlab_random *random) {
    pqlab_wipe(&work->g, sizeof work->g);
    for (size_t draw = 0; draw < MOST_DRAWS && pqlab_prime_draw(&work->words, random); draw++) {
        PQLAB_STAGE(SAMPLE_SECRET);
        for (size_t i = 0; i < PQLAB_PRIME_P; i++) {
            work->g.at[i] = (int8_t)((int32_t)((work->words.at[i] & 0x3fffffff) * 3 >> 30) - 1);
        }
        PQLAB_STAGE(INVERT);
        const uint32_t invertible = pqlab_invert_mod3(work->v.at, work->g.at, PQLAB_PRIME_P);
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
    pqlab_trits_pack4(secret_key + SMALL_BYTES, work->v.at);
    pqlab_prime_short(&work->f, &work->words, WEIGHT);
    PQLAB_STAGE(INVERT);
    /* h = g / (3 f) */
    pqlab_invert_mod4591(work->factor.at, work->f.at);
    pqlab_prime_multiply(&work->product, &work->factor, &work->g);
    PQLAB_STAGE(PACK);
    pqlab_trits_pack4(secret_key, work->f.at);
    pqlab_q4591_encode(public_key, work->product.at);
    return pqlab_prime_finish_key(kem, secret_key, public_key, random);
}

static pqlab_status keygen(const pqlab_kem *kem, uint8_t *public_key, uint8_t *secret_key,
                           const pqlab_random *random) {
    workspace work;
    const pqlab_status status = make_keys(kem, &work, public_key, secret_key, random);
    pqlab_prime_wipe(&work, sizeof work);
    return status;
}

/* The specification's Hash_3, of an encoded input or of rho, which stands in for one. */
PQLAB_TEMPLATE void hash_input(uint8_t *out, const uint8_t encoded[SMALL_BYTES]) {
    pqlab_prime_hash(out, PQLAB_PRIME_INPUT, encoded, SMALL_BYTES);
}

/* The specification's Hide, of r: Round(h r) and HashConfirm. It leaves that input's hash. */
static void hide(workspace *work, uint8_t *ciphertext, const uint8_t *public_key,
                 const uint8_t *key_hash) {
    PQLAB_STAGE(PACK);
    pqlab_trits_pack4(work->encoded_r, work->r.at);
    hash_input(work->input_hash, work->encoded_r);
    pqlab_prime_hash_confirm(ciphertext + PQLAB_Q4591_ROUNDED_BYTES, work->input_hash, key_hash);
    PQLAB_STAGE(UNPACK);
    pqlab_q4591_decode(work->factor.at, public_key);
    pqlab_prime_multiply(&work->product, &work->factor, &work->r);
    PQLAB_STAGE(PACK);
    pqlab_q4591_encode_rounded(ciphertext, work->product.at);
}

static pqlab_status encaps(const pqlab_kem *kem, uint8_t *ciphertext, uint8_t *shared_secret,
                           const uint8_t *public_key, const pqlab_random *random) {
    workspace work;
    pqlab_status status = PQLAB_ERROR_RANDOM;
    if (pqlab_prime_draw(&work.words, random)) {
        pqlab_prime_short(&work.r, &work.words, WEIGHT);
        pqlab_prime_hash_key(work.key_hash, public_key, PQLAB_Q4591_BYTES);
        hide(&work, ciphertext, public_key, work.key_hash);
        pqlab_prime_hash_session(kem, shared_secret, work.input_hash, ciphertext);
        status = PQLAB_OK;
    }
    pqlab_prime_wipe(&work, sizeof work);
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

/* Leaves r = e v mod 3 in the workspace. Returns the mask of "the key is malformed". */
static uint32_t decrypt(workspace *work, const uint8_t *ciphertext, const uint8_t *secret_key) {
    PQLAB_STAGE(UNPACK);
    uint32_t malformed = pqlab_trits_unpack4(work->f.at, secret_key);
    pqlab_q4591_decode_rounded(work->factor.at, ciphertext);
    pqlab_prime_multiply(&work->product, &work->factor, &work->f);
    triple_mod3(&work->e, &work->product);
    PQLAB_STAGE(UNPACK);
    malformed |= pqlab_trits_unpack4(work->stored_v.at, secret_key + SMALL_BYTES);
    PQLAB_STAGE(MULTIPLY);
    pqlab_trits_multiply(work->r.at, work->e.at, work->stored_v.at, PQLAB_PRIME_P);
    PQLAB_STAGE(CONVERT);
    force_weight(&work->r);
    return malformed;
}

__attribute__((noinline)) static uint32_t recover(const pqlab_kem *kem, void *memory,
                                                  uint8_t *shared_secret, const uint8_t *ciphertext,
                                                  const uint8_t *secret_key) {
    workspace *work = memory;
    const pqlab_prime_layout layout = pqlab_prime_layout_of(kem);
    const uint32_t malformed = decrypt(work, ciphertext, secret_key);
    hide(work, work->ciphertext, secret_key + layout.public_key, secret_key + layout.key_hash);
    hash_input(work->rho_hash, secret_key + layout.rho);
    pqlab_prime_accept_or_reject(kem, shared_secret, work->input_hash, work->rho_hash, ciphertext,
                                 work->ciphertext);
    return malformed;
}

static pqlab_status decaps(const pqlab_kem *kem, uint8_t *shared_secret, const uint8_t *ciphertext,
                           const uint8_t *secret_key) {
    workspace work;
    return pqlab_prime_decaps(kem, shared_secret, ciphertext, secret_key, recover, &work,
                              sizeof work);
}

/* g = 3 f h must be small, and v its inverse mod 3. */
__attribute__((noinline)) static uint32_t disagrees(void *memory, const uint8_t *secret_key,
                                                    const uint8_t *public_key) {
    workspace *work = memory;
    PQLAB_STAGE(UNPACK);
    pqlab_trits_unpack4(work->f.at, secret_key);
    pqlab_q4591_decode(work->factor.at, public_key);
    pqlab_prime_multiply(&work->product, &work->factor, &work->f);
    triple_mod3(&work->e, &work->product);
    /* e is g mod 3, so g is small just if the product, g / 3, is e / 3. */
    enum { THIRD = -(PQLAB_Q4591 - 1) / 3 };
    uint32_t error = 0;
    for (size_t i = 0; i < PQLAB_PRIME_P; i++) {
        error |= (uint32_t)(work->product.at[i] - THIRD * work->e.at[i]);
    }
    PQLAB_STAGE(UNPACK);
    pqlab_trits_unpack4(work->stored_v.at, secret_key + SMALL_BYTES);
    PQLAB_STAGE(MULTIPLY);
    pqlab_trits_multiply(work->r.at, work->e.at, work->stored_v.at, PQLAB_PRIME_P);
    PQLAB_STAGE(COMPARE);
    work->r.at[0]--;
    for (size_t i = 0; i < PQLAB_PRIME_P; i++) {
        error |= (uint8_t)work->r.at[i];
    }
    return pqlab_ct_nonzero(error);
}

static pqlab_status check_secret_key(const pqlab_kem *kem, uint8_t *public_key,
                                     const uint8_t *secret_key) {
    workspace work;
    return pqlab_prime_check_secret_key(kem, public_key, secret_key, disagrees, &work, sizeof work);
}

PQLAB_KEM_FAMILY(sntrup761, keygen, encaps, decaps, pqlab_kem_any_public_key,
                 pqlab_prime_check_format, check_secret_key);

const pqlab_kem pqlab_sntrup761 = {
    .name = "sntrup761",
    .public_key_bytes = PQLAB_Q4591_BYTES,
    .secret_key_bytes = 3 * SMALL_BYTES + PQLAB_Q4591_BYTES + HASH_BYTES,
    .ciphertext_bytes = CIPHERTEXT_BYTES,
    .keygen_random_bytes = 2 * PQLAB_PRIME_WORDS_BYTES + SMALL_BYTES,
    .encaps_random_bytes = PQLAB_PRIME_WORDS_BYTES,
    .family = PQLAB_FAMILY_sntrup761,
    .parameters = &(const pqlab_prime_parameters){.smalls = 2, .weight = WEIGHT},
};

#endif

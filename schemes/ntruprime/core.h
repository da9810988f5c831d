/* What Streamlined NTRU Prime and NTRU LPRime share: sampling, hashes, the frame of decapsulation,
 * and the end of a key. */
#ifndef PQLAB_SCHEMES_NTRUPRIME_CORE_H
#define PQLAB_SCHEMES_NTRUPRIME_CORE_H

#include <stdbool.h>

#include <pqlab/kem.h>
#include <pqlab/lab.h>

#include "kernels/bits.h"
#include "kernels/ct.h"
#include "kernels/public.h"
#include "kernels/q4591_pack.h"
#include "kernels/sort.h"
#include "kernels/trits.h"

enum {
    PQLAB_PRIME_P = PQLAB_Q4591_DEGREE,
    PQLAB_PRIME_WORDS_BYTES = 4 * PQLAB_PRIME_P,
    PQLAB_PRIME_SMALL_BYTES = PQLAB_TRITS_PACK4_BYTES,
    PQLAB_PRIME_HASH_BYTES = 32,
};

/* The byte that each use of SHA-512 starts with. */
typedef enum {
    PQLAB_PRIME_REJECTED,
    PQLAB_PRIME_SESSION,
    PQLAB_PRIME_CONFIRM,
    PQLAB_PRIME_INPUT,
    PQLAB_PRIME_PUBLIC_KEY,
    PQLAB_PRIME_SHORT_SEED,
} pqlab_prime_domain;

/* The arrays of kernels/q4591.h, kernels/trits.h and kernels/sort.h. */
typedef struct {
    _Alignas(16) int16_t at[PQLAB_Q4591_LENGTH];
} pqlab_prime_poly;

typedef struct {
    _Alignas(16) int8_t at[PQLAB_TRITS_LENGTH];
} pqlab_prime_small;

typedef struct {
    _Alignas(16) uint32_t at[PQLAB_SORT_LENGTH];
} pqlab_prime_words;

/* Draws a word for each coefficient. False if the source fails. */
bool pqlab_prime_draw(pqlab_prime_words *words, const pqlab_random *random);

/* A polynomial with `weight` coefficients of 1 or -1, in places that the words decide. */
void pqlab_prime_short(pqlab_prime_small *out, pqlab_prime_words *words, size_t weight);

/* The mask of "it does not have `weight` coefficients other than zero". */
uint32_t pqlab_prime_weight_differs(const pqlab_prime_small *small, size_t weight);

void pqlab_prime_multiply(pqlab_prime_poly *out, const pqlab_prime_poly *a,
                          const pqlab_prime_small *small);

/* Half of SHA-512(domain || in). `out` may overlap `in`. */
void pqlab_prime_hash(uint8_t *out, pqlab_prime_domain domain, const uint8_t *in, size_t length);

/* The specification's Hash_4, of a public key. */
PQLAB_TEMPLATE void pqlab_prime_hash_key(uint8_t *out, const uint8_t *public_key, size_t length) {
    pqlab_prime_hash(out, PQLAB_PRIME_PUBLIC_KEY, public_key, length);
}

/* HashConfirm: the last bytes of a ciphertext, from 32 bytes that stand for the input, and the
 * key's hash. */
void pqlab_prime_hash_confirm(uint8_t *out, const uint8_t *input, const uint8_t *key_hash);

/* HashSession: encapsulation's shared secret. */
void pqlab_prime_hash_session(const pqlab_kem *kem, uint8_t *out, const uint8_t *input,
                              const uint8_t *ciphertext);

/* Decapsulation's: the same if the ciphertext that was made `again` from the input is the one
 * given. Otherwise `rejection` replaces the input, in place, and the hash is another. */
void pqlab_prime_accept_or_reject(const pqlab_kem *kem, uint8_t *out, uint8_t *input,
                                  const uint8_t *rejection, const uint8_t *ciphertext,
                                  const uint8_t *again);

/* The end of every operation: wipes its workspace, and the stack below that. */
PQLAB_TEMPLATE void pqlab_prime_wipe(void *workspace, size_t bytes) {
    PQLAB_STAGE(WIPE);
    pqlab_wipe(workspace, bytes);
    pqlab_wipe_stack();
}

/* A scheme's own part of decapsulation. It writes the shared secret, and returns the mask of "the
 * key is malformed". It must not be inlined, so that what it spills lies where its caller wipes. */
typedef uint32_t pqlab_prime_recover(const pqlab_kem *kem, void *workspace, uint8_t *shared_secret,
                                     const uint8_t *ciphertext, const uint8_t *secret_key);

/* Decapsulation in the caller's workspace. A malformed key gives an error and a secret of zeros. */
PQLAB_TEMPLATE pqlab_status pqlab_prime_decaps(const pqlab_kem *kem, uint8_t *shared_secret,
                                               const uint8_t *ciphertext, const uint8_t *secret_key,
                                               pqlab_prime_recover *recover, void *workspace,
                                               size_t workspace_bytes) {
    const uint32_t malformed = recover(kem, workspace, shared_secret, ciphertext, secret_key);
    pqlab_ct_zero_if(shared_secret, PQLAB_KEM_SHARED_SECRET_BYTES, malformed);
    pqlab_prime_wipe(workspace, workspace_bytes);
    return (pqlab_status)(PQLAB_PUBLIC_WORD(KEY_FORMAT, malformed) & PQLAB_ERROR_KEY);
}

/* A secret key is: small polynomials, the public key, rho, the public key's hash. */
typedef struct {
    size_t smalls;
    size_t weight; /* of the first */
} pqlab_prime_parameters;

typedef struct {
    size_t public_key;
    size_t rho;
    size_t key_hash;
} pqlab_prime_layout;

pqlab_prime_layout pqlab_prime_layout_of(const pqlab_kem *kem);

/* Writes all that follows the small polynomials. */
pqlab_status pqlab_prime_finish_key(const pqlab_kem *kem, uint8_t *secret_key,
                                    const uint8_t *public_key, const pqlab_random *random);

/* Checks the small polynomials' range, the weight and the hash. */
pqlab_status pqlab_prime_check_format(const pqlab_kem *kem, const uint8_t *secret_key);

/* A scheme's own part of the whole check, for a key of the right format. It returns the mask of
 * "the small polynomials do not belong to the public key". It must not be inlined either. */
typedef uint32_t pqlab_prime_disagrees(void *workspace, const uint8_t *secret_key,
                                       const uint8_t *public_key);

/* The whole check, in the caller's workspace. It gives the public key, unless that is null. */
pqlab_status pqlab_prime_check_secret_key(const pqlab_kem *kem, uint8_t *public_key,
                                          const uint8_t *secret_key,
                                          pqlab_prime_disagrees *disagrees, void *workspace,
                                          size_t workspace_bytes);

#endif

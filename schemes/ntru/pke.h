/* NTRU's deterministic encryption. Its secret key is f, 1/f mod 3 and 1/h mod q, packed. */
#ifndef PQLAB_SCHEMES_NTRU_PKE_H
#define PQLAB_SCHEMES_NTRU_PKE_H

#include "schemes/ntru/sample.h"

/* Every large secret of an operation, so that one wipe ends them all. */
typedef struct {
    pqlab_ntru_trits pair[2]; /* f and g, or r and m */
    union {
        pqlab_ntru_sampler sampler;
        pqlab_ntru_poly polys[4];
    };
} pqlab_ntru_workspace;

/* From f and g in the workspace. */
void pqlab_ntru_pke_keygen(const pqlab_ntru_parameters *set, pqlab_ntru_workspace *work,
                           uint8_t *public_key, uint8_t *secret_key);

/* From r and m in the workspace. It keeps m. */
void pqlab_ntru_pke_encrypt(const pqlab_ntru_parameters *set, pqlab_ntru_workspace *work,
                            uint8_t *ciphertext, const uint8_t *public_key);

/* Leaves r and m in the workspace. Returns the mask of "no encryption gives this ciphertext". */
uint32_t pqlab_ntru_pke_decrypt(const pqlab_ntru_parameters *set, pqlab_ntru_workspace *work,
                                const uint8_t *ciphertext, const uint8_t *secret_key);

/* The mask of "the key's first two parts are not each other's inverses". */
uint32_t pqlab_ntru_pke_key_is_malformed(const pqlab_ntru_parameters *set,
                                         pqlab_ntru_workspace *work, const uint8_t *secret_key);

#endif

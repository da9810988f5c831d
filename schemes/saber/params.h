/* Saber's parameter sets (round-3 specification) and the layout of keys and ciphertexts:
 *
 *   public key   Pack_10(b) || matrix seed
 *   secret key   Pack_13(s) || public key || SHA3-256(public key) || z
 *   ciphertext   Pack_10(b') || Pack_eT(c)
 */
#ifndef PQLAB_SCHEMES_SABER_PARAMS_H
#define PQLAB_SCHEMES_SABER_PARAMS_H

#include <pqlab/kem.h>

enum {
    PQLAB_SABER_N = 256,
    PQLAB_SABER_MAX_L = 4,
    PQLAB_SABER_MAX_MU = 10,
    PQLAB_SABER_Q_BITS = 13,
    PQLAB_SABER_P_BITS = 10,
    PQLAB_SABER_HASH_BYTES = 32,    /* seeds, messages, hashes and z alike */
    PQLAB_SABER_POLY_Q_BYTES = 416, /* Pack_13 of one polynomial */
    PQLAB_SABER_POLY_P_BYTES = 320, /* Pack_10 of one polynomial */
};

typedef struct {
    size_t l;        /* polynomials in a vector */
    unsigned mu;     /* secret coefficients lie in -mu/2..mu/2 */
    unsigned t_bits; /* eT: bits in a coefficient of c */
} pqlab_saber_parameters;

/* `kem` must be one of the three Saber sets. */
static inline const pqlab_saber_parameters *pqlab_saber_parameters_of(const pqlab_kem *kem) {
    return kem->parameters;
}

#endif

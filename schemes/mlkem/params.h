/* The parameter sets of ML-KEM (FIPS 203, table 2) and of round-3 Kyber, and their layouts:
 *
 *   public key   Pack_12(NTT(t)) || matrix seed
 *   secret key   Pack_12(NTT(s)) || public key || SHA3-256(public key) || z
 *   ciphertext   Pack_du(Compress(u)) || Pack_dv(Compress(v))
 */
#ifndef PQLAB_SCHEMES_MLKEM_PARAMS_H
#define PQLAB_SCHEMES_MLKEM_PARAMS_H

#include <pqlab/kem.h>

#include <stdbool.h>

enum {
    PQLAB_MLKEM_N = 256,
    PQLAB_MLKEM_MAX_K = 4,
    PQLAB_MLKEM_SEED_BYTES = 32,  /* seeds, messages, hashes and z alike */
    PQLAB_MLKEM_POLY_BYTES = 384, /* Pack_12 of one polynomial */
};

struct pqlab_mlkem_job;

typedef struct {
    size_t k;      /* polynomials in a vector */
    unsigned eta1; /* s, e and y lie in -eta1..eta1; e1 and e2 always lie in -2..2 */
    unsigned du;   /* bits in a coefficient of u */
    unsigned dv;   /* bits in a coefficient of v */
    bool round3;   /* Kyber */
    void (*run)(const struct pqlab_mlkem_job *job); /* see workspace.h */
} pqlab_mlkem_parameters;

/* `kem` must be an ML-KEM or Kyber set. */
static inline const pqlab_mlkem_parameters *pqlab_mlkem_parameters_of(const pqlab_kem *kem) {
    return kem->parameters;
}

/* The bytes of a packed vector: where the matrix seed starts in a public key, and the public key in
 * a secret key. */
static inline size_t pqlab_mlkem_vector_bytes(const pqlab_mlkem_parameters *set) {
    return set->k * PQLAB_MLKEM_POLY_BYTES;
}

/* Where z and the hash of the public key start in a secret key. */
static inline size_t pqlab_mlkem_z_offset(const pqlab_kem *kem) {
    return kem->secret_key_bytes - PQLAB_MLKEM_SEED_BYTES;
}

static inline size_t pqlab_mlkem_hash_offset(const pqlab_kem *kem) {
    return pqlab_mlkem_z_offset(kem) - PQLAB_MLKEM_SEED_BYTES;
}

/* The bytes of one polynomial compressed to `d` bits. */
static inline size_t pqlab_mlkem_compressed_bytes(unsigned d) {
    return (size_t)d * PQLAB_MLKEM_N / 8;
}

#endif

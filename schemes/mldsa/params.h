/* The parameters of ML-DSA (FIPS 204, table 1), and where the parts of keys and signatures lie. */
#ifndef PQLAB_SCHEMES_MLDSA_PARAMS_H
#define PQLAB_SCHEMES_MLDSA_PARAMS_H

#include <pqlab/sig.h>

#include <stdbool.h>

#include "kernels/ntt23.h"

enum {
    PQLAB_MLDSA_N = 256,
    PQLAB_MLDSA_Q = PQLAB_NTT23_Q,
    PQLAB_MLDSA_T0_BITS = 13,
    PQLAB_MLDSA_T1_BITS = 10,
    PQLAB_MLDSA_SEED_BYTES = 32,      /* rho, K, and the coins of keygen */
    PQLAB_MLDSA_WIDE_SEED_BYTES = 64, /* rho' and rho'' */
    PQLAB_MLDSA_T0_BYTES = 32 * PQLAB_MLDSA_T0_BITS,
    PQLAB_MLDSA_T1_BYTES = 32 * PQLAB_MLDSA_T1_BITS,
    PQLAB_MLDSA_MAX_Z_BYTES = 32 * 20,
    PQLAB_MLDSA_MAX_W1_BYTES = 32 * 6,
    PQLAB_MLDSA_MAX_COMMITMENT_BYTES = 64,
    PQLAB_MLDSA_MAX_HINT_BYTES = 84,
    /* Appendix C: a sound key needs more with probability below 2^-256. */
    PQLAB_MLDSA_MAX_ATTEMPTS = 814,
};

typedef int32_t pqlab_mldsa_poly[PQLAB_MLDSA_N];

typedef struct {
    uint8_t k;
    uint8_t l;
    uint8_t eta;
    uint8_t tau;
    uint8_t omega;
    uint8_t commitment_bytes; /* of c~ */
    uint8_t tr_bytes;
    bool round3; /* Dilithium 3.1, which derives its seeds differently */
    int32_t gamma1;
    int32_t gamma2;
    /* Bytes of one packed polynomial. */
    uint16_t short_bytes;
    uint16_t z_bytes;
    uint16_t w1_bytes;
} pqlab_mldsa_parameters;

static inline int32_t pqlab_mldsa_beta(const pqlab_mldsa_parameters *p) {
    return p->tau * p->eta;
}

/* Both keys start with rho. The secret key goes on with K and tr. */
enum { PQLAB_MLDSA_K_AT = PQLAB_MLDSA_SEED_BYTES, PQLAB_MLDSA_TR_AT = 2 * PQLAB_MLDSA_SEED_BYTES };

static inline size_t pqlab_mldsa_t1_at(size_t row) {
    return PQLAB_MLDSA_SEED_BYTES + row * PQLAB_MLDSA_T1_BYTES;
}

/* s1[i] has index i, and s2[i] has index l + i. */
static inline size_t pqlab_mldsa_short_at(const pqlab_mldsa_parameters *p, size_t index) {
    return PQLAB_MLDSA_TR_AT + (size_t)p->tr_bytes + index * p->short_bytes;
}

static inline size_t pqlab_mldsa_t0_at(const pqlab_mldsa_parameters *p, size_t row) {
    return pqlab_mldsa_short_at(p, (size_t)p->l + p->k) + row * PQLAB_MLDSA_T0_BYTES;
}

/* A signature starts with c~. */
static inline size_t pqlab_mldsa_z_at(const pqlab_mldsa_parameters *p, size_t column) {
    return p->commitment_bytes + column * p->z_bytes;
}

static inline size_t pqlab_mldsa_hints_at(const pqlab_mldsa_parameters *p) {
    return pqlab_mldsa_z_at(p, p->l);
}

#endif

/* Saber's polynomials from SHAKE128. Each expands in place, so its bytes need no buffer.
 *
 * What may leak: mu. No branch or address depends on the data.
 * What may alias: nothing.
 */
#ifndef PQLAB_SCHEMES_SABER_SAMPLE_H
#define PQLAB_SCHEMES_SABER_SAMPLE_H

#include <pqlab/lab.h>

#include "kernels/ntt32.h"
#include "kernels/sha3.h"
#include "schemes/saber/pack.h"
#include "schemes/saber/secret.h"

/* The next polynomial of a secret. Stage: SAMPLE_SECRET. */
static inline __attribute__((always_inline)) void
pqlab_saber_sample_secret(int32_t out[PQLAB_SABER_N], pqlab_sponge *source, unsigned mu) {
    const size_t length = (size_t)mu * PQLAB_SABER_N / 8;
    uint8_t *bytes = (uint8_t *)(out + PQLAB_SABER_N) - length;
    PQLAB_STAGE(SAMPLE_SECRET);
    pqlab_sponge_squeeze(source, bytes, length);
    pqlab_saber_binomial(out, bytes, mu);
}

/* The next entry of the matrix, transformed. Stages: SAMPLE_MATRIX, NTT_PUBLIC. */
static inline __attribute__((always_inline)) void
pqlab_saber_sample_entry(int32_t out[PQLAB_SABER_N], pqlab_sponge *source) {
    uint8_t *bytes = (uint8_t *)(out + PQLAB_SABER_N) - PQLAB_SABER_POLY_Q_BYTES;
    PQLAB_STAGE(SAMPLE_MATRIX);
    pqlab_sponge_squeeze(source, bytes, PQLAB_SABER_POLY_Q_BYTES);
    pqlab_saber_unpack_q(out, bytes);
    PQLAB_STAGE(NTT_PUBLIC);
    pqlab_ntt25_forward(out);
}

#endif

/* Signing that keeps the matrix, s1 and s2 transformed across attempts.
 *
 * s1 and s2 are kept in pairs, as kernels/round23.h defines them. |c s| is at most 196, so one
 * product mod Q gives two of them exactly.
 */
#include <pqlab/lab.h>

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "kernels/public.h"
#include "kernels/round23.h"
#include "schemes/mldsa/commitment.h"
#include "schemes/mldsa/hint.h"
#include "schemes/mldsa/pack.h"
#include "schemes/mldsa/sample.h"
#include "schemes/mldsa/strategy.h"
#include "schemes/mldsa/streams.h"

#ifndef PQLAB_PROFILE_STACK

enum { N = PQLAB_MLDSA_N };

#define PAIRS(count) (((size_t)(count) + 1) / 2)
#define WORDS(k, l)                                                                                \
    (((size_t)(k) * (l) + PAIRS(l) + PAIRS(k) + (k) + (l)) * N +                                   \
     (size_t)(l)*PQLAB_MLDSA_MAX_Z_BYTES / 4)

typedef struct {
    const pqlab_mldsa_parameters *p;
    int32_t *matrix;
    int32_t *s1_pairs;
    int32_t *minus_s2_pairs;
    int32_t *w; /* then w - c s2 */
    union {
        int32_t *y_hat;   /* y, transformed, until w is known */
        int32_t *scratch; /* the same l polynomials, before and after that */
    };
    uint8_t *y; /* packed; then z */
    uint8_t commitment[PQLAB_MLDSA_MAX_COMMITMENT_BYTES];
    pqlab_sponge sponge;
} signer;

/* Transforms `count` short polynomials, times `sign`, in pairs. */
static void prepare_pairs(const signer *s, int32_t *pair, const uint8_t *packed, size_t count,
                          int32_t sign) {
    const size_t bytes = s->p->short_bytes;
    int32_t *second = s->scratch;
    for (size_t i = 0; i < count; i += 2, pair += N) {
        pqlab_mldsa_unpack_short(s->p, pair, packed + i * bytes);
        const bool alone = i + 1 == count;
        if (!alone) {
            pqlab_mldsa_unpack_short(s->p, second, packed + (i + 1) * bytes);
        }
        pqlab_ntt23_combine(pair, alone ? pair : second, sign,
                            alone ? 0 : sign * (1 << PQLAB_ROUND23_PAIR_SHIFT));
        pqlab_ntt23_forward(pair);
    }
}

static void prepare(signer *s, const uint8_t *secret_key) {
    const pqlab_mldsa_parameters *p = s->p;
    PQLAB_STAGE(SAMPLE_MATRIX);
    int32_t *entry = s->matrix;
    for (size_t row = 0; row < p->k; row++) {
        for (size_t column = 0; column < p->l; column++, entry += N) {
            pqlab_mldsa_expand_a_next(&s->sponge, entry, secret_key, row, 0, column, p->l);
        }
    }
    PQLAB_STAGE(NTT_SECRET);
    prepare_pairs(s, s->s1_pairs, secret_key + pqlab_mldsa_short_at(p, 0), p->l, 1);
    prepare_pairs(s, s->minus_s2_pairs, secret_key + pqlab_mldsa_short_at(p, p->l), p->k, -1);
}

/* y, w = A y and c~. */
static void commit(signer *s, const uint8_t *mu, const uint8_t *mask_seed, size_t attempt) {
    const pqlab_mldsa_parameters *p = s->p;
    for (size_t column = 0; column < p->l; column++) {
        pqlab_mldsa_expand_mask_next(p, &s->sponge, &s->y, mask_seed, attempt, column);
    }
    PQLAB_STAGE(NTT_SECRET);
    for (size_t column = 0; column < p->l; column++) {
        pqlab_mldsa_unpack_z(p, s->y_hat + column * N, s->y + column * p->z_bytes);
        pqlab_ntt23_forward(s->y_hat + column * N);
    }
    PQLAB_STAGE(BASE_MUL);
    for (size_t row = 0; row < p->k; row++) {
        pqlab_ntt23_dot(s->w + row * N, s->matrix + row * p->l * N, s->y_hat, p->l);
    }
    PQLAB_STAGE(INVERSE_NTT);
    for (size_t row = 0; row < p->k; row++) {
        pqlab_ntt23_inverse(s->w + row * N);
    }
    PQLAB_STAGE(DECOMPOSE);
    uint8_t *w1 = (uint8_t *)s->scratch;
    for (size_t row = 0; row < p->k; row++) {
        pqlab_round23_pack_high(w1 + row * p->w1_bytes, s->w + row * N, p->gamma2);
    }
    PQLAB_STAGE(HASH);
    pqlab_mldsa_hash_commitment(p, &s->sponge, s->commitment, mu, w1);
    PQLAB_PUBLIC_BYTES(CHALLENGE, s->commitment, p->commitment_bytes);
}

static void multiply(int32_t *product, const int32_t *c, const int32_t *factor) {
    pqlab_ntt23_dot(product, factor, c, 1);
    pqlab_ntt23_inverse(product);
}

/* False if the attempt is rejected. The checks go from the likeliest to fail to the least. */
static bool respond(signer *s, uint8_t *hints, const uint8_t *secret_key) {
    const pqlab_mldsa_parameters *p = s->p;
    const int32_t beta = pqlab_mldsa_beta(p);
    int32_t *c = s->scratch;
    int32_t *product = c + N;
    int32_t *z = product + N;
    PQLAB_STAGE(CHALLENGE);
    pqlab_mldsa_sample_in_ball(p, &s->sponge, c, s->commitment);
    pqlab_ntt23_forward(c);
    PQLAB_STAGE(RESPONSE);
    /* r0 = LowBits(w - c s2) */
    for (size_t row = 0; row < p->k; row++) {
        int32_t *w = s->w + row * N;
        if (row % 2 == 0) {
            multiply(product, c, s->minus_s2_pairs + row / 2 * N);
        }
        pqlab_round23_add_half(w, product, row % 2);
        const uint32_t fails = pqlab_round23_low_exceeds(w, p->gamma2, p->gamma2 - beta);
        if (PQLAB_PUBLIC_WORD(REJECTION, fails)) {
            return false;
        }
    }
    /* z = y + c s1 */
    for (size_t column = 0; column < p->l; column++) {
        uint8_t *packed = s->y + column * p->z_bytes;
        if (column % 2 == 0) {
            multiply(product, c, s->s1_pairs + column / 2 * N);
        }
        pqlab_mldsa_unpack_z(p, z, packed);
        pqlab_round23_add_half(z, product, column % 2);
        if (PQLAB_PUBLIC_WORD(REJECTION, pqlab_round23_exceeds(z, p->gamma1 - beta))) {
            return false;
        }
        pqlab_mldsa_pack_z(p, packed, z);
    }
    /* Few attempts that get here fail, so keeping t0 transformed would gain next to nothing. */
    PQLAB_STAGE(HINT);
    int32_t *t0 = product;
    int32_t *ct0 = product;
    for (size_t row = 0; row < p->k; row++) {
        pqlab_mldsa_unpack_t0(t0, secret_key + pqlab_mldsa_t0_at(p, row));
        pqlab_ntt23_forward(t0);
        multiply(ct0, c, t0);
        if (!pqlab_mldsa_append_hints(p, hints, row, s->w + row * N, ct0)) {
            return false;
        }
    }
    return true;
}

static __attribute__((noinline)) bool sign(const pqlab_mldsa_parameters *p, uint8_t *signature,
                                           const uint8_t *mu, const uint8_t *secret_key,
                                           const uint8_t *mask_seed, int32_t *workspace) {
    signer s;
    s.p = p;
    s.matrix = workspace;
    s.s1_pairs = s.matrix + (size_t)p->k * p->l * N;
    s.minus_s2_pairs = s.s1_pairs + PAIRS(p->l) * N;
    s.w = s.minus_s2_pairs + PAIRS(p->k) * N;
    s.scratch = s.w + (size_t)p->k * N;
    s.y = (uint8_t *)(s.scratch + (size_t)p->l * N);
    const size_t z_bytes = (size_t)p->l * p->z_bytes;
    prepare(&s, secret_key);
    bool accepted = false;
    for (size_t attempt = 0; attempt < PQLAB_MLDSA_MAX_ATTEMPTS && !accepted; attempt++) {
        PQLAB_STAGE(ATTEMPT);
        commit(&s, mu, mask_seed, attempt);
        accepted = respond(&s, signature + pqlab_mldsa_hints_at(p), secret_key);
    }
    if (accepted) {
        PQLAB_STAGE(PACK);
        pqlab_copy(signature, s.commitment, p->commitment_bytes);
        pqlab_copy(signature + pqlab_mldsa_z_at(p, 0), s.y, z_bytes);
    }
    PQLAB_STAGE(WIPE);
    pqlab_wipe(s.s1_pairs, (size_t)(s.y + z_bytes - (uint8_t *)s.s1_pairs));
    pqlab_wipe(&s, sizeof s);
    pqlab_wipe_stack();
    return accepted;
}

/* Each size has a frame of its own, so that a small set does not pay for a large one. */
#define WITH_WORKSPACE(name, k, l)                                                                 \
    static __attribute__((noinline)) bool name(const pqlab_mldsa_parameters *p,                    \
                                               uint8_t *signature, const uint8_t *mu,              \
                                               const uint8_t *secret_key, const uint8_t *seed) {   \
        int32_t workspace[WORDS(k, l)];                                                            \
        const bool accepted = sign(p, signature, mu, secret_key, seed, workspace);                 \
        pqlab_wipe_stack();                                                                        \
        return accepted;                                                                           \
    }

WITH_WORKSPACE(sign_4, 4, 4)
WITH_WORKSPACE(sign_5, 6, 5)
WITH_WORKSPACE(sign_7, 8, 7)

bool pqlab_mldsa_sign(const pqlab_mldsa_parameters *p, uint8_t *signature,
                      const uint8_t mu[PQLAB_SIG_MU_BYTES], const uint8_t *secret_key,
                      const uint8_t mask_seed[PQLAB_MLDSA_WIDE_SEED_BYTES]) {
    return (p->l == 4   ? sign_4
            : p->l == 5 ? sign_5
                        : sign_7)(p, signature, mu, secret_key, mask_seed);
}

#endif

/* Verifies a finished signature before it is released, and tests again what rejects an attempt.
 *
 * The key holds no t1, so t is recovered first, and trusted only if it gives the key's t0 and tr.
 * Unless c has no inverse, everything here is public: z and w - c s2 have been released. */
#include "kernels/ct.h"
#include "kernels/public.h"
#include "kernels/round23.h"
#include "masked/mldsa/operations.h"
#include "masked/mldsa/steps.h"
#include "schemes/mldsa/commitment.h"
#include "schemes/mldsa/hint.h"
#include "schemes/mldsa/pack.h"
#include "schemes/mldsa/sample.h"

enum {
    N = PQLAB_MLDSA_N,
    Q = PQLAB_MLDSA_Q,
    Q_BITS = 23,
    MONTGOMERY_ONE = (int32_t)((INT64_C(1) << 32) % Q),
};

/* In the place of share 1, which is no longer needed. */
typedef struct {
    pqlab_mldsa_poly c;       /* transformed */
    pqlab_mldsa_poly product; /* a row of A z, then of w - c s2 */
    pqlab_mldsa_poly term;
    pqlab_sponge key_hash;
    pqlab_sponge commitment;
    uint8_t hints[PQLAB_MLDSA_MAX_HINT_BYTES];
    uint8_t t1[PQLAB_MLDSA_T1_BYTES];
} verifier;

_Static_assert(sizeof(verifier) <= 4 * sizeof(pqlab_mldsa_poly), "it takes the place of l >= 4");

static int32_t times(int32_t a, int32_t b) {
    return pqlab_ntt23_montgomery(pqlab_multiply_long(a, b));
}

/* out[i] = 2^64 / a[i], by one power for all of them. False if some a[i] is zero. */
static bool invert(pqlab_mldsa_poly out, const pqlab_mldsa_poly a) {
    int32_t product = MONTGOMERY_ONE;
    for (size_t i = 0; i < N; i++) {
        out[i] = product;
        product = times(product, a[i]);
    }
    int32_t inverse = MONTGOMERY_ONE;
    for (size_t bit = Q_BITS; bit-- > 0;) {
        inverse = times(times(inverse, inverse), (Q - 2) >> bit & 1 ? product : MONTGOMERY_ONE);
    }
    for (size_t i = N; i-- > 0;) {
        out[i] = times(out[i], inverse);
        inverse = times(inverse, a[i]);
    }
    return product != 0;
}

/* Divides by 2^32, as a product does. */
static void scale(pqlab_mldsa_poly a) {
#pragma GCC unroll 4
    for (size_t i = 0; i < N; i++) {
        a[i] = pqlab_ntt23_montgomery(a[i]);
    }
}

/* For the one c in 33,000 that has no inverse: t = A s1 + s2 into the rows, as key generation
 * computes and releases it. */
static pqlab_status release_t(pqlab_masked_mldsa_workspace *space) {
    const pqlab_masked_mldsa_job *job = &space->job;
    const pqlab_masked_wide s2 = pqlab_masked_mldsa_scratch(space);
    for (size_t column = 0; column < job->p->l; column++) {
        const pqlab_masked_wide s1 = pqlab_masked_mldsa_element(space, column);
        PQLAB_TRY(pqlab_masked_mldsa_copy_short(job, job->key, s1, column));
        pqlab_masked_mldsa_transform(s1);
    }
    for (size_t row = 0; row < job->p->k; row++) {
        const pqlab_masked_wide t = pqlab_masked_mldsa_row(space, row);
        pqlab_masked_mldsa_times_row(space, t, row);
        PQLAB_TRY(pqlab_masked_mldsa_copy_short(job, job->key, s2, job->p->l + row));
        PQLAB_EACH_SHARE(i, pqlab_ntt23_combine(t.share[i], s2.share[i], 1, 1));
        PQLAB_TRY(pqlab_masked_mldsa_release(PQLAB_RELEASE_PUBLIC_KEY, t, job->masks));
    }
    return PQLAB_OK;
}

/* Turns w - c s2 into t = (A z - (w - c s2)) / c. Both are transformed. */
static void divide(pqlab_mldsa_poly t, const pqlab_mldsa_poly az, const pqlab_mldsa_poly inverse) {
    scale(t);
    pqlab_ntt23_combine(t, az, -1, 1);
    pqlab_ntt23_dot(t, t, inverse, 1);
}

/* Takes a row of t, transformed, and overwrites it. Not zero if the row has a flaw. */
static uint32_t check_row(const pqlab_masked_mldsa_job *job, verifier *v, pqlab_mldsa_poly t,
                          size_t row) {
    const pqlab_mldsa_parameters *p = job->p;
    const uint8_t *t0 = job->key + pqlab_mldsa_t0_at(p, row);
    uint8_t *packed = (uint8_t *)v->term;
    pqlab_ntt23_dot(v->term, v->c, t, 1);
    pqlab_ntt23_combine(v->product, v->term, 1, -1);
    PQLAB_STAGE(INVERSE_NTT);
    pqlab_ntt23_inverse(v->product);
    scale(t);
    pqlab_ntt23_inverse(t);

    PQLAB_STAGE(HASH);
    pqlab_mldsa_pack_t(v->t1, packed, t);
    uint32_t flaws = pqlab_ct_differ(packed, t0, PQLAB_MLDSA_T0_BYTES);
    pqlab_sponge_absorb(&v->key_hash, v->t1, sizeof v->t1);
    pqlab_round23_pack_high(packed, v->product, p->gamma2);
    pqlab_mldsa_commitment_absorb(p, &v->commitment, packed, 1);

    PQLAB_STAGE(HINT);
    flaws |= pqlab_round23_low_exceeds(v->product, p->gamma2, p->gamma2 - pqlab_mldsa_beta(p));
    pqlab_mldsa_unpack_t0(v->term, t0);
    pqlab_ntt23_forward(v->term);
    pqlab_ntt23_dot(v->term, v->term, v->c, 1);
    pqlab_ntt23_inverse(v->term);
    return flaws | !pqlab_mldsa_append_hints(p, v->hints, row, v->product, v->term);
}

/* Not zero if the signature has a flaw. The rows hold w - c s2, with 1 / c in the scratch, or else
 * t. */
static uint32_t check(pqlab_masked_mldsa_workspace *space, bool divides) {
    const pqlab_masked_mldsa_job *job = &space->job;
    const pqlab_mldsa_parameters *p = job->p;
    const uint8_t *signature = job->claim->signature;
    verifier *v = (verifier *)space->polys[1];
    uint32_t flaws = 0;
    PQLAB_STAGE(NTT_PUBLIC);
    for (size_t column = 0; column < p->l; column++) {
        int32_t *z = pqlab_masked_mldsa_element(space, column).share[0];
        pqlab_unpack23(z, signature + pqlab_mldsa_z_at(p, column), p->z_bytes / 32U);
        flaws |= pqlab_round23_exceeds(z, p->gamma1 - pqlab_mldsa_beta(p));
        pqlab_ntt23_forward(z);
    }
    PQLAB_STAGE(CHALLENGE);
    pqlab_mldsa_sample_in_ball(p, &v->commitment, v->c, signature);
    pqlab_ntt23_forward(v->c);
    pqlab_mldsa_commitment_start(&v->commitment, job->claim->mu);
    pqlab_sponge_init(&v->key_hash, PQLAB_SHAKE256_RATE);
    pqlab_sponge_absorb(&v->key_hash, job->key, PQLAB_MLDSA_SEED_BYTES);
    for (size_t row = 0; row < p->k; row++) {
        int32_t *t = pqlab_masked_mldsa_row(space, row).share[0];
        pqlab_masked_mldsa_times_row_public(space, v->product, row);
        pqlab_ntt23_forward(t);
        if (divides) {
            divide(t, v->product, pqlab_masked_mldsa_scratch(space).share[0]);
        }
        flaws |= check_row(job, v, t, row);
    }
    PQLAB_STAGE(HASH);
    uint8_t *digest = (uint8_t *)v->term;
    pqlab_sponge_finish(&v->key_hash, PQLAB_SHAKE_SUFFIX);
    pqlab_sponge_squeeze(&v->key_hash, digest, p->tr_bytes);
    flaws |= pqlab_ct_differ(digest, job->key + PQLAB_MLDSA_TR_AT, p->tr_bytes);
    pqlab_mldsa_commitment_finish(p, &v->commitment, digest);
    flaws |= pqlab_ct_differ(digest, signature, p->commitment_bytes);
    return flaws |
           pqlab_ct_differ(v->hints, signature + pqlab_mldsa_hints_at(p), (size_t)p->omega + p->k);
}

pqlab_status pqlab_masked_mldsa_confirm(pqlab_masked_mldsa_workspace *space) {
    pqlab_masked_mldsa_claim *claim = space->job.claim;
    const bool divides = invert(pqlab_masked_mldsa_scratch(space).share[0], space->public);
    if (!divides) {
        PQLAB_TRY(release_t(space));
    }
    PQLAB_STAGE(WIPE);
    for (size_t share = 0; share < 2; share++) {
        pqlab_wipe(space->polys[share], space->job.p->l * sizeof(pqlab_mldsa_poly));
    }
    const uint32_t flaws = PQLAB_PUBLIC_WORD(FAULT, pqlab_ct_nonzero(check(space, divides)));
    pqlab_proof_settle(&claim->proof, 0, claim->signature, flaws);
    pqlab_proof_settle(&claim->proof, 1, space->job.out, flaws);
    return PQLAB_OK;
}

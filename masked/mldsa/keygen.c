#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "kernels/public.h"
#include "masked/gadgets/short.h"
#include "masked/mldsa/operations.h"
#include "masked/mldsa/steps.h"
#include "schemes/mldsa/pack.h"

enum { N = PQLAB_MLDSA_N, SEED_BYTES = PQLAB_MLDSA_SEED_BYTES };

typedef struct {
    pqlab_masked_sponge sponge;
    _Alignas(uint32_t) uint8_t nibbles[2][PQLAB_SHORT_INPUT_BYTES];
    pqlab_masked_secret verdicts;
    uint32_t rejected[N / 32];
    pqlab_masked_poly candidates;
    pqlab_masked_poly kept;
} sampler;

/* Appends the candidates that are not rejected to the first `count`. Returns the new count. */
PQLAB_PHASE size_t keep_accepted(pqlab_share *kept, const pqlab_share *candidates,
                                 const uint32_t *rejected, size_t count) {
    for (size_t word = 0; word < N / 32; word++) {
        for (uint32_t rest = ~rejected[word]; rest != 0 && count < N; rest &= rest - 1) {
            kept->coefficient[count++] =
                candidates->coefficient[32 * word + (size_t)__builtin_ctz(rest)];
        }
    }
    return count;
}

/* Algorithm 31, into the key. It takes 256 nibbles at a time, and so may look at more than the
 * standard does. */
static pqlab_status expand_short(const pqlab_masked_mldsa_job *job, sampler *s, size_t index) {
    const pqlab_mldsa_parameters *p = job->p;
    PQLAB_TRY(pqlab_masked_mldsa_start_stream(job->seed, &s->sponge, index, job->masks));
    pqlab_wipe(&s->kept, sizeof s->kept);
    size_t count = 0;
    while (count < N) {
        pqlab_audit_squeeze(job->masks, &s->sponge, s->nibbles[0], s->nibbles[1],
                            PQLAB_SHORT_INPUT_BYTES);
        PQLAB_STAGE(SAMPLE_SECRET);
        pqlab_audit_mark(job->masks, s->candidates.share);
        PQLAB_TRY(pqlab_masked_short(&s->candidates, &s->verdicts, s->nibbles[0], s->nibbles[1],
                                     p->eta, job->masks));
        pqlab_audit_made(job->masks, s->candidates.share, 0);
        PQLAB_STAGE(RELEASE);
        PQLAB_TRY(pqlab_masked_release(PQLAB_RELEASE_REJECTED_NIBBLES, s->rejected,
                                       s->verdicts.share[0], s->verdicts.share[1],
                                       sizeof s->rejected, 0, job->masks));
        PQLAB_PUBLIC_BYTES(SHORT_SAMPLE, s->rejected, sizeof s->rejected);
        PQLAB_STAGE(PACK);
        const size_t before = count;
        PQLAB_EACH_SHARE(i, count = keep_accepted(&s->kept.share[i], &s->candidates.share[i],
                                                  s->rejected, before));
    }
    pqlab_audit_count(job->masks, (uint32_t)(N - count));
    pqlab_audit_filled(job->masks, s->kept.share, 1);
    uint8_t *out0 = job->key + pqlab_masked_mldsa_short_at(p, 0, index);
    uint8_t *out1 = job->key + pqlab_masked_mldsa_short_at(p, 1, index);
    pqlab_masked_pack(out0, out1, &s->kept, p->short_bytes / 32U);
    pqlab_audit_stored(job->masks, s->kept.share, out0, p->short_bytes / 32U);
    pqlab_audit_credit(job->masks, out0, out1, p->short_bytes);
    return PQLAB_OK;
}

/* Not inlined, so that its buffers do not add to the workspace. */
__attribute__((noinline)) static pqlab_status expand_all(const pqlab_masked_mldsa_job *job) {
    sampler s;
    pqlab_status status = PQLAB_OK;
    pqlab_audit_plan_nonces(job->masks, job->seed->half, 2, (size_t)job->p->k + job->p->l);
    for (size_t i = 0; i < (size_t)job->p->k + job->p->l && status == PQLAB_OK; i++) {
        status = expand_short(job, &s, i);
    }
    pqlab_wipe(&s, sizeof s);
    return status;
}

/* t = A s1 + s2, a row at a time. */
static pqlab_status compute_t(pqlab_masked_mldsa_workspace *space) {
    const pqlab_masked_mldsa_job *job = &space->job;
    const pqlab_mldsa_parameters *p = job->p;
    const pqlab_masked_wide t = pqlab_masked_mldsa_row(space, 0);
    const pqlab_masked_wide s2 = pqlab_masked_mldsa_scratch(space);
    for (size_t column = 0; column < p->l; column++) {
        const pqlab_masked_wide s1 = pqlab_masked_mldsa_element(space, column);
        PQLAB_TRY(pqlab_masked_mldsa_copy_short(job, job->key, s1, column));
        pqlab_audit_used(job->masks, s1.share[0]);
        pqlab_masked_mldsa_transform(s1);
        pqlab_audit_made(job->masks, s1.share[0], p->k);
    }
    for (size_t row = 0; row < p->k; row++) {
        pqlab_masked_mldsa_times_row(space, t, row);
        /* The audit wants share 0 to change, and with masks off it is the same for every row. */
        pqlab_wipe(s2.share[0], PQLAB_AUDIT_GLIMPSE_WORDS * sizeof(uint32_t));
        PQLAB_TRY(pqlab_masked_mldsa_copy_short(job, job->key, s2, p->l + row));
        pqlab_audit_mark(job->masks, t.share[0]);
        PQLAB_EACH_SHARE(i, pqlab_ntt23_combine(t.share[i], s2.share[i], 1, 1));
        pqlab_audit_made(job->masks, t.share[0], 0);
        pqlab_audit_used(job->masks, s2.share[0]);
        PQLAB_TRY(pqlab_masked_mldsa_release(PQLAB_RELEASE_PUBLIC_KEY, t, job->masks));
        PQLAB_STAGE(PACK);
        pqlab_mldsa_pack_t(job->out + pqlab_mldsa_t1_at(row), job->key + pqlab_mldsa_t0_at(p, row),
                           t.share[0]);
        pqlab_audit_credit_public(job->masks, job->out + pqlab_mldsa_t1_at(row),
                                  pqlab_mldsa_t1_at(1) - pqlab_mldsa_t1_at(0));
    }
    return PQLAB_OK;
}

/* (rho, rho', K) = H(xi || k || l), into the public key, `seed` and the key. */
__attribute__((noinline)) static pqlab_status derive_seeds(const pqlab_masked_mldsa_job *job,
                                                           pqlab_masked_mldsa_seed *seed,
                                                           const pqlab_random *coins) {
    const pqlab_mldsa_parameters *p = job->p;
    const uint8_t tail[2] = {p->k, p->l};
    pqlab_masked_secret *xi = &seed->half[0];
    pqlab_masked_secret *rho = &seed->half[0];
    pqlab_masked_sponge sponge;
    PQLAB_TRY(pqlab_masked_secret_draw(xi, coins, job->masks));
    PQLAB_TRY(pqlab_masked_hash_start(&sponge, PQLAB_HASH_SHAKE256, xi, tail,
                                      p->round3 ? 0 : sizeof tail, job->masks));
    pqlab_masked_squeeze_secret(&sponge, rho, job->masks);
    const pqlab_status status = pqlab_masked_release_seed(job->out, rho, job->masks);
    pqlab_masked_squeeze_secret(&sponge, &seed->half[0], job->masks);
    pqlab_masked_squeeze_secret(&sponge, &seed->half[1], job->masks);
    pqlab_audit_squeeze(job->masks, &sponge, job->key + pqlab_masked_mldsa_k_at(p, 0),
                        job->key + pqlab_masked_mldsa_k_at(p, 1), SEED_BYTES);
    pqlab_masked_sponge_wipe(&sponge);
    return status;
}

pqlab_status pqlab_masked_mldsa_keygen(const pqlab_sig *sig, uint8_t *public_key, uint8_t *key,
                                       const pqlab_random *coins, const pqlab_random *masks) {
    pqlab_masked_mldsa_seed seed;
    const pqlab_masked_mldsa_job job = {sig->parameters, masks, &seed, key, .out = public_key};
    pqlab_wipe(public_key, sig->public_key_bytes);
    pqlab_status status = derive_seeds(&job, &seed, coins);
    if (status == PQLAB_OK) {
        status = expand_all(&job);
    }
    pqlab_wipe(&seed, sizeof seed);
    PQLAB_TRY(status);
    pqlab_copy(key, public_key, SEED_BYTES);
    PQLAB_TRY(pqlab_masked_mldsa_run_keygen(compute_t, &job));
    PQLAB_STAGE(HASH);
    pqlab_shake256(key + PQLAB_MLDSA_TR_AT, job.p->tr_bytes, public_key, sig->public_key_bytes);
    /* rho counts as the key has it, since that copy gave the matrix. */
    pqlab_audit_debit_public(masks, key, SEED_BYTES);
    pqlab_audit_debit_public(masks, public_key + SEED_BYTES, sig->public_key_bytes - SEED_BYTES);
    pqlab_audit_debit(masks, key + pqlab_masked_mldsa_k_at(job.p, 0),
                      key + pqlab_masked_mldsa_k_at(job.p, 1), SEED_BYTES);
    pqlab_audit_close(masks);
    return PQLAB_OK;
}

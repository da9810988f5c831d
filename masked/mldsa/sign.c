/* What comes before the attempts: K's new shares, and rho''. */
#include "kernels/ct.h"
#include "masked/mldsa/operations.h"
#include "masked/secret.h"

/* rho'' = H(K || rnd || mu). K, and rnd if there is one, wait in `seed`. */
__attribute__((noinline)) static pqlab_status derive_seed(const pqlab_masked_mldsa_job *job,
                                                          pqlab_masked_mldsa_seed *seed,
                                                          const pqlab_random *coins) {
    const pqlab_mldsa_parameters *p = job->p;
    pqlab_masked_sponge sponge;
    pqlab_wipe(seed, sizeof *seed);
    if (coins && p->round3) {
        PQLAB_TRY(pqlab_masked_secret_draw(&seed->half[0], coins, job->masks));
        return pqlab_masked_secret_draw(&seed->half[1], coins, job->masks);
    }
    if (coins) {
        pqlab_masked_secret *rnd = &seed->half[1];
        PQLAB_TRY(pqlab_masked_secret_draw(rnd, coins, job->masks));
    }
    pqlab_masked_secret *big_k = &seed->half[0];
    pqlab_masked_secret_read(big_k, job->key + pqlab_masked_mldsa_k_at(p, 0),
                             job->key + pqlab_masked_mldsa_k_at(p, 1));
    PQLAB_TRY(pqlab_masked_hash_start_many(&sponge, PQLAB_HASH_SHAKE256, seed->half,
                                           p->round3 ? 1 : 2, job->mu, PQLAB_SIG_MU_BYTES,
                                           job->masks));
    pqlab_masked_squeeze_secret(&sponge, &seed->half[0]);
    pqlab_masked_squeeze_secret(&sponge, &seed->half[1]);
    pqlab_masked_sponge_wipe(&sponge);
    return PQLAB_OK;
}

pqlab_status pqlab_masked_mldsa_sign(const pqlab_sig *sig, uint8_t *signature, const uint8_t *mu,
                                     uint8_t *key, const pqlab_random *coins,
                                     const pqlab_random *masks) {
    pqlab_masked_mldsa_seed seed;
    const pqlab_masked_mldsa_job job = {
        sig->parameters, masks, &seed, key, signature, mu, .attempts = PQLAB_MLDSA_MAX_ATTEMPTS};
    PQLAB_TRY(pqlab_masked_mldsa_refresh_k(job.p, key, masks));
    pqlab_status status = derive_seed(&job, &seed, coins);
    if (status == PQLAB_OK) {
        status = pqlab_masked_mldsa_attempts(&job);
    }
    pqlab_wipe(&seed, sizeof seed);
    return status;
}

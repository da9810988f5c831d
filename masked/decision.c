#include "masked/decision.h"

#include "kernels/ct.h"

pqlab_status pqlab_masked_decide(pqlab_masked_decision *decision, pqlab_masked_equality *equal,
                                 const pqlab_masked_secret *rejection, const pqlab_hash *binding,
                                 const pqlab_masked_job *job) {
    const pqlab_kem *kem = job->set->kem;
    pqlab_masked_secret *secret = &decision->secret;
    if (decision->digest.expected != job->ciphertext + kem->ciphertext_bytes) {
        return PQLAB_ERROR_FAULT;
    }
    PQLAB_TRY(pqlab_masked_select(secret, rejection, equal, job->masks));
    /* One skipped move could give both selections the secret as its own replacement. */
    if (pqlab_ct_barrier((uint32_t)((uintptr_t)rejection ^ (uintptr_t)secret)) == 0) {
        return PQLAB_ERROR_FAULT;
    }
    pqlab_masked_digest_end(equal, &decision->digest);
    PQLAB_TRY(pqlab_masked_select(secret, rejection, equal, job->masks));
    /* Hashed in place and then copied, z could reach the output as it is. */
    if (binding) {
        uint8_t hash[PQLAB_KEM_SHARED_SECRET_BYTES];
        PQLAB_STAGE(HASH);
        pqlab_sha3_256(hash, job->ciphertext, kem->ciphertext_bytes);
        PQLAB_TRY(pqlab_masked_hash(job->secret_out, NULL, *binding, secret, hash, sizeof hash,
                                    job->masks));
    } else {
        pqlab_masked_secret_write((uint8_t *)job->secret_out->share[0],
                                  (uint8_t *)job->secret_out->share[1], secret);
    }
    pqlab_proof_settle(job->proof, 0, job->ciphertext, 0);
    pqlab_proof_settle(job->proof, 1, job->ciphertext, 0);
    return PQLAB_OK;
}

#include "masked/decision.h"

pqlab_status pqlab_masked_decide(pqlab_masked_decision *decision, pqlab_masked_equality *equal,
                                 const pqlab_masked_secret *rejection, const pqlab_hash *binding,
                                 const pqlab_masked_job *job) {
    const pqlab_kem *kem = job->set->kem;
    pqlab_masked_secret *secret = &decision->secret;
    if (decision->digest.expected != job->ciphertext + kem->ciphertext_bytes) {
        return PQLAB_ERROR_FAULT;
    }
    PQLAB_TRY(pqlab_masked_select(secret, rejection, equal, job->masks));
    pqlab_masked_digest_end(equal, &decision->digest);
    PQLAB_TRY(pqlab_masked_select(secret, rejection, equal, job->masks));
    if (binding) {
        PQLAB_TRY(pqlab_masked_bind_ciphertext(kem, secret, *binding, job->ciphertext, job->masks));
    }
    pqlab_masked_secret_write((uint8_t *)job->secret_out->share[0],
                              (uint8_t *)job->secret_out->share[1], secret);
    pqlab_proof_settle(job->proof, 0, job->ciphertext, 0);
    pqlab_proof_settle(job->proof, 1, job->ciphertext, 0);
    return PQLAB_OK;
}

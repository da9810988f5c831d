/* The end of a masked decapsulation: implicit rejection that no single skipped instruction defeats.
 *
 * The re-encryption ends twice, in two comparisons, and each verdict in turn selects between the
 * secret and the rejection secret. Only then is the output written. The verdicts stay in shares and
 * are never compared with each other; the one check is of a public count.
 *
 * What may leak: the ciphertext, and anything at second order. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_DECISION_H
#define PQLAB_MASKED_DECISION_H

#include "masked/kem_family.h"
#include "masked/secret.h"
#include "masked/sink.h"

typedef struct {
    pqlab_masked_secret secret; /* of the decrypted message */
    pqlab_masked_digest digest;
} pqlab_masked_decision;

/* Starts both comparisons with the job's ciphertext, and returns the sink that feeds them. */
static inline pqlab_masked_sink pqlab_masked_decision_start(pqlab_masked_decision *decision,
                                                            pqlab_masked_equality *equal,
                                                            const pqlab_masked_job *job) {
    pqlab_masked_compare_start(equal);
    pqlab_masked_digest_start(&decision->digest, job->ciphertext);
    return (pqlab_masked_sink){
        .expected = job->ciphertext, .equal = equal, .digest = &decision->digest};
}

/* Writes the job's secret and settles its proof. A round-3 KEM gives the `binding` of
 * pqlab_masked_bind_ciphertext. The caller wipes `decision` and `equal`. */
pqlab_status pqlab_masked_decide(pqlab_masked_decision *decision, pqlab_masked_equality *equal,
                                 const pqlab_masked_secret *rejection, const pqlab_hash *binding,
                                 const pqlab_masked_job *job);

#endif

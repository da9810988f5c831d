/* Saber.PKE in shares. The first two are work for pqlab_masked_saber_run.
 *
 * What may leak: public keys and ciphertexts, and anything at second order.
 * What may alias: nothing.
 */
#ifndef PQLAB_MASKED_SABER_PKE_H
#define PQLAB_MASKED_SABER_PKE_H

#include "masked/saber/workspace.h"

/* Writes s to the job's masked key, and gives b to the sink. */
pqlab_status pqlab_masked_saber_pke_keygen(pqlab_masked_saber_workspace *space);

/* Gives b' and then c to the sink. */
pqlab_status pqlab_masked_saber_pke_encrypt(pqlab_masked_saber_workspace *space);

/* Decrypts the job's ciphertext with its masked key. */
pqlab_status pqlab_masked_saber_pke_decrypt(pqlab_masked_secret *message,
                                            const pqlab_masked_job *job);

#endif

/* Whether the s of a masked key belongs to its public key.
 *
 * What may leak: the public key, the verdict, and anything at second order.
 * What may alias: nothing.
 */
#ifndef PQLAB_MASKED_SABER_CHECK_H
#define PQLAB_MASKED_SABER_CHECK_H

#include "masked/kem_family.h"

/* PQLAB_OK or PQLAB_ERROR_KEY, unless the masks fail. It does not write to the job's key. */
pqlab_status pqlab_masked_saber_check(const pqlab_masked_job *job);

#endif

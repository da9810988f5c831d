/* The check of a whole secret key.
 *
 * What may leak: the parameter set. No branch or address depends on the data.
 */
#ifndef PQLAB_SCHEMES_NTRU_KEY_CHECK_H
#define PQLAB_SCHEMES_NTRU_KEY_CHECK_H

#include "schemes/ntru/pke.h"

/* The mask of "a part is not in its one encoding, or the h that the key's 1/h gives is not G / f
 * for a g of the set". It writes that h unless `public_key` is null. The caller wipes the
 * workspace. */
uint32_t pqlab_ntru_secret_disagrees(const pqlab_ntru_parameters *set, pqlab_ntru_workspace *work,
                                     uint8_t *public_key, const uint8_t *secret_key);

#endif

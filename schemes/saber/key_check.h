/* The lattice part of the check of a secret key.
 *
 * What may leak: the parameter set. No branch or address depends on the data.
 */
#ifndef PQLAB_SCHEMES_SABER_KEY_CHECK_H
#define PQLAB_SCHEMES_SABER_KEY_CHECK_H

#include "schemes/saber/params.h"

/* The mask of "rounding A^T s does not give the key's b", for an s in range. It wipes what it
 * computed. */
uint32_t pqlab_saber_secret_disagrees(const pqlab_saber_parameters *set, const uint8_t *secret_key);

#endif

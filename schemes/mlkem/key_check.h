/* The lattice part of the check of a secret key.
 *
 * What may leak: the public key. No branch or address depends on s.
 */
#ifndef PQLAB_SCHEMES_MLKEM_KEY_CHECK_H
#define PQLAB_SCHEMES_MLKEM_KEY_CHECK_H

#include <pqlab/kem.h>

/* The mask of "s or t is not reduced, or s or e = t - A s has a coefficient beyond eta1". It wipes
 * what it computed. */
uint32_t pqlab_mlkem_secret_disagrees(const pqlab_kem *kem, const uint8_t *secret_key);

#endif

/* The lattice part of the three operations. A build profile picks the files that define it.
 *
 * Each function wipes the secrets that it puts on the stack. Its caller, in sets.c, derives the
 * seeds, hashes the public key and checks the secret key's format.
 */
#ifndef PQLAB_SCHEMES_MLDSA_STRATEGY_H
#define PQLAB_SCHEMES_MLDSA_STRATEGY_H

#include "kernels/proof.h"
#include "schemes/mldsa/params.h"

/* FIPS 204, algorithm 6, lines 3 to 6: writes t1, s1, s2 and t0. The public key already holds rho.
 */
void pqlab_mldsa_keygen(const pqlab_mldsa_parameters *p, uint8_t *public_key, uint8_t *secret_key,
                        const uint8_t short_seed[PQLAB_MLDSA_WIDE_SEED_BYTES]);

/* Algorithm 7, given rho'' and a well-formed key. False if every attempt was rejected; the caller
 * then wipes the signature. */
bool pqlab_mldsa_sign(const pqlab_mldsa_parameters *p, uint8_t *signature,
                      const uint8_t mu[PQLAB_SIG_MU_BYTES], const uint8_t *secret_key,
                      const uint8_t mask_seed[PQLAB_MLDSA_WIDE_SEED_BYTES]);

/* Algorithm 8, given well-formed hints. It settles `proof` if the signature is valid. */
void pqlab_mldsa_verify(const pqlab_mldsa_parameters *p, const uint8_t *signature,
                        const uint8_t mu[PQLAB_SIG_MU_BYTES], const uint8_t *public_key,
                        pqlab_proof *proof);

#endif

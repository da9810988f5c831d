/* Single polynomials as the bytes of keys and signatures (FIPS 204, section 7.2).
 *
 * What may leak: the parameter set. No branch or address depends on the data.
 * What may alias: nothing. Byte buffers need no alignment.
 */
#ifndef PQLAB_SCHEMES_MLDSA_PACK_H
#define PQLAB_SCHEMES_MLDSA_PACK_H

#include "schemes/mldsa/params.h"

/* s1 and s2, in -eta to eta. */
void pqlab_mldsa_pack_short(const pqlab_mldsa_parameters *p, uint8_t *out,
                            const pqlab_mldsa_poly s);
void pqlab_mldsa_unpack_short(const pqlab_mldsa_parameters *p, pqlab_mldsa_poly s,
                              const uint8_t *in);

/* The mask of "some field of s1 or s2 stands for a value outside that range". */
uint32_t pqlab_mldsa_secret_is_malformed(const pqlab_mldsa_parameters *p,
                                         const uint8_t *secret_key);

/* Power2Round (algorithm 35) of t mod Q, for |t| < Q, and the packing of both parts. Overwrites t.
 */
void pqlab_mldsa_pack_t(uint8_t *t1_out, uint8_t *t0_out, pqlab_mldsa_poly t);

/* Any bytes give -2^12 < t0 <= 2^12. */
void pqlab_mldsa_unpack_t0(pqlab_mldsa_poly t0, const uint8_t *in);

/* Gives -2^13 t1, as verification needs it; any bytes give a value in -Q + 1 to 0. */
void pqlab_mldsa_unpack_minus_t1(pqlab_mldsa_poly out, const uint8_t *in);

/* z and y, with -gamma1 < z <= gamma1. Any bytes give a value in that range. */
void pqlab_mldsa_pack_z(const pqlab_mldsa_parameters *p, uint8_t *out, const pqlab_mldsa_poly z);
void pqlab_mldsa_unpack_z(const pqlab_mldsa_parameters *p, pqlab_mldsa_poly z, const uint8_t *in);

#endif

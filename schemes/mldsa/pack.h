/* Single polynomials as the bytes of keys and signatures (FIPS 204, section 7.2).
 *
 * What may leak: the parameter set. No branch or address depends on the data.
 * What may alias: nothing. Byte buffers need no alignment.
 */
#ifndef PQLAB_SCHEMES_MLDSA_PACK_H
#define PQLAB_SCHEMES_MLDSA_PACK_H

#include "kernels/pack23.h"
#include "schemes/mldsa/params.h"

/* s1 and s2, in -eta to eta. */
static inline void pqlab_mldsa_pack_short(const pqlab_mldsa_parameters *p, uint8_t *out,
                                          const pqlab_mldsa_poly s) {
    pqlab_pack23(out, s, p->short_bytes / 32);
}

static inline void pqlab_mldsa_unpack_short(const pqlab_mldsa_parameters *p, pqlab_mldsa_poly s,
                                            const uint8_t *in) {
    pqlab_unpack23(s, in, p->short_bytes / 32);
}

/* The mask of "some field of s1 or s2 stands for a value outside that range". */
uint32_t pqlab_mldsa_secret_is_malformed(const pqlab_mldsa_parameters *p,
                                         const uint8_t *secret_key);

/* Power2Round (algorithm 35) of t mod Q, for |t| < Q, and the packing of both parts. */
static inline void pqlab_mldsa_pack_t(uint8_t *t1_out, uint8_t *t0_out, const pqlab_mldsa_poly t) {
    pqlab_pack23_split(t1_out, t0_out, t);
}

/* Any bytes give -2^12 < t0 <= 2^12. */
static inline void pqlab_mldsa_unpack_t0(pqlab_mldsa_poly t0, const uint8_t *in) {
    pqlab_unpack23(t0, in, PQLAB_MLDSA_T0_BITS);
}

/* Gives -2^13 t1, as verification needs it; any bytes give a value in -Q + 1 to 0. */
static inline void pqlab_mldsa_unpack_minus_t1(pqlab_mldsa_poly out, const uint8_t *in) {
    pqlab_unpack23_t1_z(out, in, PQLAB_MLDSA_T1_BITS);
}

/* z and y, with -gamma1 < z <= gamma1. Any bytes give a value in that range. */
static inline void pqlab_mldsa_pack_z(const pqlab_mldsa_parameters *p, uint8_t *out,
                                      const pqlab_mldsa_poly z) {
    pqlab_pack23(out, z, p->z_bytes / 32);
}

static inline void pqlab_mldsa_unpack_z(const pqlab_mldsa_parameters *p, pqlab_mldsa_poly z,
                                        const uint8_t *in) {
    pqlab_unpack23_t1_z(z, in, p->z_bytes / 32);
}

#endif

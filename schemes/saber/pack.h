/* Saber's polynomials as bytes. kernels/bits.h defines Pack_w.
 *
 * What may leak: the parameter set. No branch or address depends on the data.
 * What may alias: nothing, except where stated. Byte buffers need no alignment.
 */
#ifndef PQLAB_SCHEMES_SABER_PACK_H
#define PQLAB_SCHEMES_SABER_PACK_H

#include "schemes/saber/params.h"

/* Reads Pack_13 as values in -4096..4095. `in` may be the last bytes of `out`. */
void pqlab_saber_unpack_q(int32_t out[PQLAB_SABER_N], const uint8_t in[PQLAB_SABER_POLY_Q_BYTES]);

/* Reads Pack_10 as values in -512..511. */
void pqlab_saber_unpack_p(int32_t out[PQLAB_SABER_N], const uint8_t in[PQLAB_SABER_POLY_P_BYTES]);

/* Reads Pack_13 mod p, as values in -512..511. */
void pqlab_saber_unpack_q_mod_p(int32_t out[PQLAB_SABER_N],
                                const uint8_t in[PQLAB_SABER_POLY_Q_BYTES]);

/* Reduces each coefficient to 0..1023. */
void pqlab_saber_reduce_p(uint16_t a[PQLAB_SABER_N]);

/* Writes Pack_13(in). */
void pqlab_saber_pack_q(uint8_t out[PQLAB_SABER_POLY_Q_BYTES], const int32_t in[PQLAB_SABER_N]);

/* Rounds from q to p: writes Pack_10((in + h1) >> 3). */
void pqlab_saber_round(uint8_t out[PQLAB_SABER_POLY_P_BYTES], const uint16_t in[PQLAB_SABER_N]);

/* Writes c = Pack_eT((v + h1 - 512 m) >> (10 - eT)), 32 eT bytes, for eT = 3, 4 or 6. */
void pqlab_saber_encode(uint8_t *c, const uint16_t v[PQLAB_SABER_N],
                        const uint8_t message[PQLAB_SABER_HASH_BYTES], unsigned t_bits);

/* Writes m = Pack_1((v + h2 - c 2^(10 - eT)) >> 9). */
void pqlab_saber_decode(uint8_t message[PQLAB_SABER_HASH_BYTES], const uint16_t v[PQLAB_SABER_N],
                        const uint8_t *c, unsigned t_bits);

#endif

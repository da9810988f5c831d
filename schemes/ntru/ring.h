/* NTRU's arithmetic mod (q, x^n - 1), mod (q, Phi) and mod (3, Phi), where Phi is
 * (x^n - 1) / (x - 1). Arguments do not alias, and the caller wipes all scratch. */
#ifndef PQLAB_SCHEMES_NTRU_RING_H
#define PQLAB_SCHEMES_NTRU_RING_H

#include "schemes/ntru/params.h"

/* The two factors may alias. */
void pqlab_ntru_multiply(const pqlab_ntru_parameters *set, pqlab_ntru_poly *out,
                         const pqlab_ntru_poly *a, const pqlab_ntru_poly *b);

/* Adds `factor` times `in` to `sum`. */
void pqlab_ntru_add(pqlab_ntru_poly *sum, const pqlab_ntru_poly *in, int factor);

void pqlab_ntru_widen(pqlab_ntru_poly *out, const pqlab_ntru_trits *in);

/* (x - 1) in. */
void pqlab_ntru_difference(pqlab_ntru_poly *out, const pqlab_ntru_trits *in);

/* In place. With bits above q, as ever. */
void pqlab_ntru_reduce_by_phi(const pqlab_ntru_parameters *set, pqlab_ntru_poly *poly);

/* Moves each coefficient into -q/2..q/2-1 in place, and gives the results mod 3. */
void pqlab_ntru_narrow(const pqlab_ntru_parameters *set, pqlab_ntru_trits *out,
                       pqlab_ntru_poly *poly);

/* Multiplies `product` by `factor` mod (3, Phi). */
void pqlab_ntru_multiply_mod3(const pqlab_ntru_parameters *set, pqlab_ntru_trits *product,
                              const pqlab_ntru_trits *factor);

/* The specification's Lift. */
void pqlab_ntru_lift(const pqlab_ntru_parameters *set, pqlab_ntru_poly *out,
                     const pqlab_ntru_trits *in, pqlab_ntru_trits *scratch);

/* 1/in mod (q, Phi), not reduced by Phi. */
void pqlab_ntru_invert(const pqlab_ntru_parameters *set, pqlab_ntru_poly *out,
                       const pqlab_ntru_poly *in, pqlab_ntru_poly scratch[2]);

/* A public key or a ciphertext: its last coefficient makes their sum zero. */
void pqlab_ntru_unpack_sum_zero(const pqlab_ntru_parameters *set, pqlab_ntru_poly *out,
                                const uint8_t *in);

#endif

/* Loops run over whole arrays where they can: with a constant length, compilers vectorise them. */
#include "schemes/ntru/ring.h"

#include <pqlab/lab.h>

#include "kernels/ct.h"
#include "kernels/cyclic_pack.h"
#include "kernels/invert.h"
#include "kernels/trits_multiply.h"

enum { LENGTH = PQLAB_CYCLIC_LENGTH };
_Static_assert((int)PQLAB_TRITS_LENGTH == LENGTH, "trits widen entry for entry");

void pqlab_ntru_multiply(const pqlab_ntru_parameters *set, pqlab_ntru_poly *out,
                         const pqlab_ntru_poly *a, const pqlab_ntru_poly *b) {
    PQLAB_STAGE(MULTIPLY);
    set->multiply(out->at, a->at, b->at);
    PQLAB_STAGE(CONVERT);
}

void pqlab_ntru_add(pqlab_ntru_poly *restrict sum, const pqlab_ntru_poly *restrict in, int factor) {
#pragma GCC unroll 4
    for (size_t i = 0; i < LENGTH; i++) {
        sum->at[i] = (uint16_t)(sum->at[i] + factor * in->at[i]);
    }
}

void pqlab_ntru_widen(pqlab_ntru_poly *restrict out, const pqlab_ntru_trits *restrict in) {
#pragma GCC unroll 8
    for (size_t i = 0; i < LENGTH; i++) {
        out->at[i] = (uint16_t)in->at[i];
    }
}

void pqlab_ntru_difference(pqlab_ntru_poly *restrict out, const pqlab_ntru_trits *restrict in) {
    enum { BEYOND_N = 16 };
    out->at[0] = (uint16_t)-in->at[0];
#pragma GCC unroll 4
    for (size_t i = 0; i < LENGTH - BEYOND_N; i++) {
        out->at[i + 1] = (uint16_t)(in->at[i] - in->at[i + 1]);
    }
    pqlab_wipe(out->at + LENGTH - BEYOND_N, BEYOND_N * sizeof out->at[0]);
}

void pqlab_ntru_reduce_by_phi(const pqlab_ntru_parameters *set, pqlab_ntru_poly *poly) {
    const uint16_t top = poly->at[set->n - 1];
#pragma GCC unroll 4
    for (size_t i = 0; i < LENGTH; i++) {
        poly->at[i] = (uint16_t)(poly->at[i] - top);
    }
    pqlab_wipe(poly->at + set->n, (LENGTH - set->n) * sizeof top);
}

void pqlab_ntru_narrow(const pqlab_ntru_parameters *set, pqlab_ntru_trits *out,
                       pqlab_ntru_poly *poly) {
    const unsigned spare = 32 - set->q_bits;
#pragma GCC unroll 4
    for (size_t i = 0; i < LENGTH; i++) {
        poly->at[i] = (uint16_t)((int32_t)((uint32_t)poly->at[i] << spare) >> spare);
    }
    pqlab_trits_reduce(out->at, (const int16_t *)poly->at, set->n);
}

void pqlab_ntru_multiply_mod3(const pqlab_ntru_parameters *set, pqlab_ntru_trits *product,
                              const pqlab_ntru_trits *factor) {
    PQLAB_STAGE(MULTIPLY);
    pqlab_trits_multiply(product->at, product->at, factor->at, set->n);
    PQLAB_STAGE(CONVERT);
}

/* For HRSS, where n is 2 mod 3. Adding in(1) Phi makes the coefficients sum to 0 mod 3, and then
 * the quotient by x - 1 is minus their running sum. */
static void divide_by_x_minus_1(const pqlab_ntru_parameters *set, pqlab_ntru_trits *out,
                                const pqlab_ntru_trits *restrict in, uint16_t *restrict sums) {
    int32_t total = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < LENGTH; i++) {
        total += in->at[i];
    }
    total -= 3 * (total * 21846 >> 16); /* the same mod 3, and in 0..3 */
    int32_t sum = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < LENGTH; i++) {
        sum -= in->at[i] + total;
        sums[i] = (uint16_t)sum;
    }
    pqlab_trits_reduce(out->at, (const int16_t *)sums, set->n - 1);
}

void pqlab_ntru_lift(const pqlab_ntru_parameters *set, pqlab_ntru_poly *out,
                     const pqlab_ntru_trits *in, pqlab_ntru_trits *scratch) {
    if (pqlab_ntru_is_hps(set)) {
        pqlab_ntru_widen(out, in);
        return;
    }
    divide_by_x_minus_1(set, scratch, in, out->at);
    pqlab_ntru_difference(out, scratch);
}

/* With e = in v - 1, Newton's step v - v e doubles the bits of v that are right. The step
 * v - v (e - e^2) triples them for one more product, and is taken where it is the last. */
void pqlab_ntru_invert(const pqlab_ntru_parameters *set, pqlab_ntru_poly *out,
                       const pqlab_ntru_poly *in, pqlab_ntru_poly scratch[2]) {
    pqlab_ntru_poly *error = &scratch[0];
    pqlab_ntru_poly *term = &scratch[1];
    PQLAB_STAGE(INVERT);
    pqlab_invert_mod2(out->at, in->at, set->n);
    for (unsigned bits = 1; bits < set->q_bits;) {
        const bool triples = 2 * bits < set->q_bits && set->q_bits <= 3 * bits;
        pqlab_ntru_multiply(set, error, in, out);
        error->at[0]--;
        if (triples) {
            pqlab_ntru_multiply(set, term, error, error);
            pqlab_ntru_add(error, term, -1);
        }
        pqlab_ntru_multiply(set, term, out, error);
        pqlab_ntru_add(out, term, -1);
        bits *= triples ? 3 : 2;
    }
}

void pqlab_ntru_unpack_sum_zero(const pqlab_ntru_parameters *set, pqlab_ntru_poly *out,
                                const uint8_t *in) {
    PQLAB_STAGE(UNPACK);
    const uint32_t sum = pqlab_cyclic_unpack(out->at, in, set->n - 1, set->q_bits);
    out->at[set->n - 1] = (uint16_t)(0 - sum);
}

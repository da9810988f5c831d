#include "schemes/ntru/key_check.h"

#include <pqlab/lab.h>

#include "kernels/ct.h"
#include "kernels/cyclic_pack.h"
#include "schemes/ntru/ring.h"

/* 1 / odd mod 2^24. An odd number is its own inverse mod 8, and each step doubles the bits. */
static uint32_t inverse_of(uint32_t odd) {
    uint32_t inverse = odd;
    for (size_t step = 0; step < 3; step++) {
        inverse *= 2 - odd * inverse;
    }
    return inverse;
}

/* Adds the multiple of Phi that makes the coefficients sum to zero, as a public key's do. */
static void make_sum_zero(const pqlab_ntru_parameters *set, pqlab_ntru_poly *poly) {
    uint32_t sum = 0;
    for (size_t i = 0; i < set->n; i++) {
        sum += poly->at[i];
    }
    const uint32_t mean = sum * inverse_of((uint32_t)set->n);
    for (size_t i = 0; i < set->n; i++) {
        poly->at[i] = (uint16_t)(poly->at[i] - mean);
    }
}

/* The mask of "this is not 3 g, or 3 (x - 1) g for HRSS, with a g that key generation can draw". */
static uint32_t is_no_g(const pqlab_ntru_parameters *set, const pqlab_ntru_poly *big_g) {
    const uint32_t q_mask = (1U << set->q_bits) - 1;
    const uint32_t third = inverse_of(3);
    uint32_t g = 0;
    uint32_t borrows = 0;
    uint32_t weight = 0;
    for (size_t i = 0; i < set->n; i++) {
        const uint32_t term = third * big_g->at[i];
        g = pqlab_ntru_is_hps(set) ? term : g - term;
        borrows = pqlab_ct_barrier(borrows | (2 - ((g + 1) & q_mask)));
        weight += g & 1;
    }
    /* A weight of 0 comes from a 1/h that has no inverse. */
    const uint32_t wrong_weight =
        pqlab_ntru_is_hps(set) ? weight ^ (uint32_t)set->weight : ~pqlab_ct_nonzero(weight);
    return pqlab_ct_nonzero(borrows >> 31 | (g & q_mask) | wrong_weight);
}

uint32_t pqlab_ntru_secret_disagrees(const pqlab_ntru_parameters *set, pqlab_ntru_workspace *work,
                                     uint8_t *public_key, const uint8_t *secret_key) {
    const size_t count = set->n - 1;
    pqlab_ntru_trits *trits = &work->pair[0]; /* f_p, and then f */
    pqlab_ntru_poly *h_q = &work->polys[0];
    pqlab_ntru_poly *h = &work->polys[1];
    uint8_t *packed_again = (uint8_t *)h;
    uint32_t refused = 0;

    PQLAB_STAGE(UNPACK);
    for (size_t part = 2; part-- > 0;) {
        const uint8_t *packed = secret_key + part * set->trit_bytes;
        pqlab_trits_unpack5(trits->at, packed, count);
        pqlab_trits_pack5(packed_again, trits->at, count);
        refused |= pqlab_ct_differ(packed_again, packed, set->trit_bytes);
    }
    const uint8_t *packed = secret_key + 2 * set->trit_bytes;
    pqlab_cyclic_unpack(h_q->at, packed, count, set->q_bits);
    pqlab_cyclic_pack(packed_again, h_q->at, count, set->q_bits);
    refused |= pqlab_ct_differ(packed_again, packed, PQLAB_NTRU_POLY_BYTES(set->n, set->q_bits));

    pqlab_ntru_invert(set, h, h_q, &work->polys[2]);
    make_sum_zero(set, h);
    if (public_key) {
        pqlab_cyclic_pack(public_key, h->at, count, set->q_bits);
    }

    /* G = f h */
    pqlab_ntru_poly *wide_f = &work->polys[0];
    pqlab_ntru_poly *big_g = &work->polys[2];
    pqlab_ntru_widen(wide_f, trits);
    pqlab_ntru_multiply(set, big_g, wide_f, h);
    PQLAB_STAGE(COMPARE);
    return refused | is_no_g(set, big_g);
}

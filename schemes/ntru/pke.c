#include "schemes/ntru/pke.h"

#include <pqlab/lab.h>

#include "kernels/ct.h"
#include "kernels/cyclic_pack.h"
#include "kernels/invert.h"
#include "schemes/ntru/ring.h"

static void pack(const pqlab_ntru_parameters *set, uint8_t *out, const pqlab_ntru_poly *in) {
    PQLAB_STAGE(PACK);
    pqlab_cyclic_pack(out, in->at, set->n - 1, set->q_bits);
}

/* Part 0 of a secret key is f, and part 1 its inverse. */
static void unpack_key_part(const pqlab_ntru_parameters *set, pqlab_ntru_trits *out,
                            const uint8_t *secret_key, size_t part) {
    PQLAB_STAGE(UNPACK);
    pqlab_trits_unpack5(out->at, secret_key + part * set->trit_bytes, set->n - 1);
}

/* The specification's G: 3 g, or 3 (x - 1) g for HRSS. Either way G(1) is 0. */
static void scale_g(const pqlab_ntru_parameters *set, pqlab_ntru_poly *out,
                    const pqlab_ntru_trits *g) {
    if (pqlab_ntru_is_hps(set)) {
        pqlab_ntru_widen(out, g);
    } else {
        pqlab_ntru_difference(out, g);
    }
    for (size_t i = 0; i < PQLAB_CYCLIC_LENGTH; i++) {
        out->at[i] = (uint16_t)(3 * out->at[i]);
    }
}

void pqlab_ntru_pke_keygen(const pqlab_ntru_parameters *set, pqlab_ntru_workspace *work,
                           uint8_t *public_key, uint8_t *secret_key) {
    const size_t trit_bytes = set->trit_bytes;
    const pqlab_ntru_trits *f = &work->pair[0];
    pqlab_ntru_trits *g = &work->pair[1];
    pqlab_ntru_poly *v = &work->polys[0];
    pqlab_ntru_poly *a = &work->polys[1];
    pqlab_ntru_poly *b = &work->polys[2];
    pqlab_ntru_poly *c = &work->polys[3];

    pqlab_ntru_widen(b, f);
    scale_g(set, c, g);
    pqlab_ntru_multiply(set, a, b, c);
    pqlab_ntru_invert(set, v, a, &work->polys[2]);

    scale_g(set, a, g); /* h = v G G */
    pqlab_ntru_multiply(set, b, v, a);
    pqlab_ntru_multiply(set, c, b, a);
    pack(set, public_key, c);

    pqlab_ntru_widen(a, f); /* 1/h = v f f */
    pqlab_ntru_multiply(set, b, v, a);
    pqlab_ntru_multiply(set, c, b, a);
    pqlab_ntru_reduce_by_phi(set, c);
    pack(set, secret_key + 2 * trit_bytes, c);

    pqlab_ntru_trits *inverse = g;
    PQLAB_STAGE(INVERT);
    pqlab_invert_mod3(inverse->at, f->at, set->n);
    PQLAB_STAGE(PACK);
    pqlab_trits_pack5(secret_key, f->at, set->n - 1);
    pqlab_trits_pack5(secret_key + trit_bytes, inverse->at, set->n - 1);
}

void pqlab_ntru_pke_encrypt(const pqlab_ntru_parameters *set, pqlab_ntru_workspace *work,
                            uint8_t *ciphertext, const uint8_t *public_key) {
    pqlab_ntru_poly *h = &work->polys[0];
    pqlab_ntru_poly *term = &work->polys[1];
    pqlab_ntru_poly *c = &work->polys[2];
    pqlab_ntru_unpack_sum_zero(set, h, public_key);
    pqlab_ntru_widen(term, &work->pair[0]);
    pqlab_ntru_multiply(set, c, term, h);
    pqlab_ntru_lift(set, term, &work->pair[1], &work->pair[0]);
    pqlab_ntru_add(c, term, 1);
    pack(set, ciphertext, c);
}

/* Not zero if the last byte has a bit set that no coefficient fills. */
static uint32_t spare_bits(const pqlab_ntru_parameters *set, const uint8_t *ciphertext) {
    const size_t bits = (set->n - 1) * set->q_bits;
    return bits % 8 == 0 ? 0 : (uint32_t)ciphertext[bits / 8] >> bits % 8;
}

/* Not zero unless m has as many ones as minus ones, and the set's weight. */
static uint32_t weight_error(const pqlab_ntru_parameters *set, const pqlab_ntru_trits *m) {
    int32_t sum = 0;
    int32_t weight = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < PQLAB_TRITS_LENGTH; i++) {
        sum += m->at[i];
        weight += m->at[i] & 1;
    }
    return (uint32_t)sum | ((uint32_t)weight ^ (uint32_t)set->weight);
}

/* Not zero unless the centred coefficients are their own residues mod 3. */
static uint32_t range_error(const pqlab_ntru_poly *centred, const pqlab_ntru_trits *residues) {
    uint16_t error = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < PQLAB_TRITS_LENGTH; i++) {
        error |= centred->at[i] ^ (uint16_t)residues->at[i];
    }
    return error;
}

uint32_t pqlab_ntru_pke_decrypt(const pqlab_ntru_parameters *set, pqlab_ntru_workspace *work,
                                const uint8_t *ciphertext, const uint8_t *secret_key) {
    pqlab_ntru_trits *r = &work->pair[0]; /* scratch, until the end */
    pqlab_ntru_trits *m = &work->pair[1];
    pqlab_ntru_poly *c = &work->polys[0];
    pqlab_ntru_poly *factor = &work->polys[1];
    pqlab_ntru_poly *product = &work->polys[2];

    pqlab_ntru_unpack_sum_zero(set, c, ciphertext);
    unpack_key_part(set, r, secret_key, 0);
    pqlab_ntru_widen(factor, r);
    pqlab_ntru_multiply(set, product, c, factor);
    pqlab_ntru_narrow(set, m, product);
    unpack_key_part(set, r, secret_key, 1);
    pqlab_ntru_multiply_mod3(set, m, r);

    pqlab_ntru_lift(set, factor, m, r);
    pqlab_ntru_add(c, factor, -1);
    PQLAB_STAGE(UNPACK);
    pqlab_cyclic_unpack(factor->at, secret_key + 2 * set->trit_bytes, set->n - 1, set->q_bits);
    pqlab_ntru_multiply(set, product, c, factor);
    pqlab_ntru_reduce_by_phi(set, product);
    pqlab_ntru_narrow(set, r, product);

    PQLAB_STAGE(COMPARE);
    const uint32_t error = spare_bits(set, ciphertext) | range_error(product, r);
    return pqlab_ct_nonzero(pqlab_ntru_is_hps(set) ? error | weight_error(set, m) : error);
}

uint32_t pqlab_ntru_pke_key_is_malformed(const pqlab_ntru_parameters *set,
                                         pqlab_ntru_workspace *work, const uint8_t *secret_key) {
    pqlab_ntru_trits *product = &work->pair[0];
    unpack_key_part(set, product, secret_key, 0);
    unpack_key_part(set, &work->pair[1], secret_key, 1);
    pqlab_ntru_multiply_mod3(set, product, &work->pair[1]);
    product->at[0]--;
    uint8_t error = 0;
    for (size_t i = 0; i < PQLAB_TRITS_LENGTH; i++) {
        error |= (uint8_t)product->at[i];
    }
    return pqlab_ct_nonzero(error);
}

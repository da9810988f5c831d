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

/* The first two parts of a secret key: f, and f_p, which is its inverse mod 3. */
enum { KEY_F, KEY_F_P };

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
    const pqlab_ntru_trits *g = &work->pair[1];
    pqlab_ntru_poly *v = &work->polys[0];

    /* v = 1 / (G f). Each step names the other three polynomials anew. */
    pqlab_ntru_poly *g_times_f = &work->polys[1];
    pqlab_ntru_poly *wide_f = &work->polys[2];
    pqlab_ntru_poly *big_g = &work->polys[3];
    pqlab_ntru_poly *scratch = &work->polys[2]; /* both of those, once they are multiplied */
    pqlab_ntru_widen(wide_f, f);
    scale_g(set, big_g, g);
    pqlab_ntru_multiply(set, g_times_f, wide_f, big_g);
    pqlab_ntru_invert(set, v, g_times_f, scratch);

    /* h = v G G */
    big_g = &work->polys[1];
    pqlab_ntru_poly *v_times_g = &work->polys[2];
    pqlab_ntru_poly *h = &work->polys[3];
    scale_g(set, big_g, g);
    pqlab_ntru_multiply(set, v_times_g, v, big_g);
    pqlab_ntru_multiply(set, h, v_times_g, big_g);
    pack(set, public_key, h);

    /* h_q = v f f, which is 1 / h */
    wide_f = &work->polys[1];
    pqlab_ntru_poly *v_times_f = &work->polys[2];
    pqlab_ntru_poly *h_q = &work->polys[3];
    pqlab_ntru_widen(wide_f, f);
    pqlab_ntru_multiply(set, v_times_f, v, wide_f);
    pqlab_ntru_multiply(set, h_q, v_times_f, wide_f);
    pqlab_ntru_reduce_by_phi(set, h_q);
    pack(set, secret_key + 2 * trit_bytes, h_q);

    /* f_p = 1 / f mod 3, in the place of g */
    pqlab_ntru_trits *f_p = &work->pair[1];
    PQLAB_STAGE(INVERT);
    pqlab_invert_mod3(f_p->at, f->at, set->n);
    PQLAB_STAGE(PACK);
    pqlab_trits_pack5(secret_key, f->at, set->n - 1);
    pqlab_trits_pack5(secret_key + trit_bytes, f_p->at, set->n - 1);
}

void pqlab_ntru_pke_encrypt(const pqlab_ntru_parameters *set, pqlab_ntru_workspace *work,
                            uint8_t *ciphertext, const uint8_t *public_key) {
    const pqlab_ntru_trits *r = &work->pair[0];
    const pqlab_ntru_trits *m = &work->pair[1];
    pqlab_ntru_trits *scratch = &work->pair[0]; /* once r is used */
    pqlab_ntru_poly *h = &work->polys[0];
    pqlab_ntru_poly *wide_r = &work->polys[1];
    pqlab_ntru_poly *lifted_m = &work->polys[1];
    pqlab_ntru_poly *c = &work->polys[2];

    /* c = r h + Lift(m) */
    pqlab_ntru_unpack_sum_zero(set, h, public_key);
    pqlab_ntru_widen(wide_r, r);
    pqlab_ntru_multiply(set, c, wide_r, h);
    pqlab_ntru_lift(set, lifted_m, m, scratch);
    pqlab_ntru_add(c, lifted_m, 1);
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
    pqlab_ntru_trits *m = &work->pair[1];
    pqlab_ntru_poly *c = &work->polys[0];

    /* m = (c f mod q) f_p mod 3. The place of r serves for each part of the key in turn. */
    pqlab_ntru_trits *f = &work->pair[0];
    pqlab_ntru_trits *f_p = &work->pair[0];
    pqlab_ntru_poly *wide_f = &work->polys[1];
    pqlab_ntru_poly *c_times_f = &work->polys[2];
    pqlab_ntru_unpack_sum_zero(set, c, ciphertext);
    unpack_key_part(set, f, secret_key, KEY_F);
    pqlab_ntru_widen(wide_f, f);
    pqlab_ntru_multiply(set, c_times_f, c, wide_f);
    pqlab_ntru_narrow(set, m, c_times_f);
    unpack_key_part(set, f_p, secret_key, KEY_F_P);
    pqlab_ntru_multiply_mod3(set, m, f_p);

    /* r = (c - Lift(m)) h_q mod (q, Phi) */
    pqlab_ntru_trits *scratch = &work->pair[0];
    pqlab_ntru_trits *r = &work->pair[0];
    pqlab_ntru_poly *lifted_m = &work->polys[1];
    pqlab_ntru_poly *h_q = &work->polys[1];
    pqlab_ntru_poly *wide_r = &work->polys[2];
    pqlab_ntru_lift(set, lifted_m, m, scratch);
    pqlab_ntru_add(c, lifted_m, -1);
    PQLAB_STAGE(UNPACK);
    pqlab_cyclic_unpack(h_q->at, secret_key + 2 * set->trit_bytes, set->n - 1, set->q_bits);
    pqlab_ntru_multiply(set, wide_r, c, h_q);
    pqlab_ntru_reduce_by_phi(set, wide_r);
    pqlab_ntru_narrow(set, r, wide_r);

    PQLAB_STAGE(COMPARE);
    const uint32_t error = spare_bits(set, ciphertext) | range_error(wide_r, r);
    return pqlab_ct_nonzero(pqlab_ntru_is_hps(set) ? error | weight_error(set, m) : error);
}

uint32_t pqlab_ntru_pke_key_is_malformed(const pqlab_ntru_parameters *set,
                                         pqlab_ntru_workspace *work, const uint8_t *secret_key) {
    pqlab_ntru_trits *product = &work->pair[0]; /* f, and then f f_p - 1 */
    unpack_key_part(set, product, secret_key, KEY_F);
    pqlab_ntru_trits *f_p = &work->pair[1];
    unpack_key_part(set, f_p, secret_key, KEY_F_P);
    pqlab_ntru_multiply_mod3(set, product, f_p);
    product->at[0]--;
    uint8_t error = 0;
    for (size_t i = 0; i < PQLAB_TRITS_LENGTH; i++) {
        error |= (uint8_t)product->at[i];
    }
    return pqlab_ct_nonzero(error);
}

#include "schemes/mlkem/pke.h"

#include <pqlab/lab.h>

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "kernels/q3329_pack.h"
#include "schemes/mlkem/product.h"
#include "schemes/mlkem/supply.h"

static void transformed_noise(pqlab_mlkem_workspace *space, int16_t *out, size_t nonce) {
    PQLAB_STAGE(SAMPLE_SECRET);
    pqlab_mlkem_take_noise(space, out, nonce);
    PQLAB_STAGE(NTT_SECRET);
    pqlab_q3329_forward(out);
}

static void take_matrix_seed(pqlab_mlkem_workspace *space, const uint8_t *public_key) {
    pqlab_mlkem_use_matrix_seed(space, public_key + pqlab_mlkem_vector_bytes(space->set));
}

/* Fills the vector with s or y. */
static void sample_vector(pqlab_mlkem_workspace *space) {
    for (size_t i = 0; i < space->set->k; i++) {
        transformed_noise(space, pqlab_mlkem_element(space, i), i);
    }
    pqlab_mlkem_vector_is_ready(space);
}

void pqlab_mlkem_pke_keygen(pqlab_mlkem_workspace *space, uint8_t *public_key,
                            uint8_t *packed_secret) {
    take_matrix_seed(space, public_key);
    pqlab_mlkem_expect_matrix(space, PQLAB_MLKEM_ADD_ROW);
    pqlab_mlkem_expect_noise(space, 2 * space->set->k, 0);
    sample_vector(space);
    /* t = A s + e. Each sum starts as its polynomial of e. */
    for (size_t i = 0; i < space->set->k; i++) {
        const size_t offset = i * PQLAB_MLKEM_POLY_BYTES;
        transformed_noise(space, space->sum, space->set->k + i);
        pqlab_mlkem_times_matrix(space, PQLAB_MLKEM_ADD_ROW, i);
        PQLAB_STAGE(PACK);
        pqlab_q3329_pack(public_key + offset, space->sum, PQLAB_Q3329_UNSCALE);
        pqlab_q3329_pack(packed_secret + offset, pqlab_mlkem_element(space, i), PQLAB_Q3329_ONE);
    }
}

/* Takes the sum out of NTT form, and adds e1[i], or e2 for i = k. */
static void finish_sum(pqlab_mlkem_workspace *space, size_t i) {
    PQLAB_STAGE(INVERSE_NTT);
    pqlab_q3329_inverse(space->sum);
    PQLAB_STAGE(SAMPLE_SECRET);
    pqlab_mlkem_add_noise_to_sum(space, space->set->k + i);
    PQLAB_STAGE(PACK);
}

/* A fault that spoils one coefficient of v could match a forged one. So each comparison gets a v of
 * its own from t y, the second in the place of y. */
static void compare_v(pqlab_mlkem_workspace *space, pqlab_comparison comparisons[2],
                      const uint8_t *received) {
    const pqlab_mlkem_parameters *set = space->set;
    int16_t *const v[2] = {space->sum, space->vector};
    pqlab_copy((uint8_t *)v[1], (const uint8_t *)v[0], sizeof space->sum);
    finish_sum(space, set->k);
    PQLAB_STAGE(INVERSE_NTT);
    pqlab_q3329_inverse(v[1]);
    PQLAB_STAGE(SAMPLE_SECRET);
    pqlab_q3329_add_binomial2(v[1], pqlab_mlkem_added_noise(space, 2 * set->k));
    for (size_t i = 0; i < 2; i++) {
        PQLAB_STAGE(PACK);
        pqlab_q3329_add_message(v[i], space->message);
        pqlab_q3329_compress((uint8_t *)v[i], v[i], set->dv);
        PQLAB_STAGE(COMPARE);
        pqlab_compare(&comparisons[i], (const uint8_t *)v[i], received,
                      pqlab_mlkem_compressed_bytes(set->dv));
    }
}

void pqlab_mlkem_pke_encrypt(pqlab_mlkem_workspace *space, uint8_t *ciphertext,
                             pqlab_mlkem_decision *decision, const uint8_t *public_key) {
    const pqlab_mlkem_parameters *set = space->set;
    const size_t bytes = pqlab_mlkem_compressed_bytes(set->du);
    take_matrix_seed(space, public_key);
    pqlab_mlkem_expect_matrix(space, PQLAB_MLKEM_COLUMN);
    pqlab_mlkem_expect_noise(space, set->k, set->k + 1);
    sample_vector(space);
    /* u = A^T y + e1 */
    for (size_t i = 0; i < set->k; i++) {
        uint8_t *u = ciphertext ? ciphertext + i * bytes : (uint8_t *)space->sum;
        pqlab_mlkem_times_matrix(space, PQLAB_MLKEM_COLUMN, i);
        finish_sum(space, i);
        pqlab_q3329_compress(u, space->sum, set->du);
        if (!ciphertext) {
            PQLAB_STAGE(COMPARE);
            pqlab_compare(&decision->comparisons[0], u, decision->ciphertext + i * bytes, bytes);
            pqlab_compare(&decision->comparisons[1], u, decision->ciphertext + i * bytes, bytes);
        }
    }
    /* v = t y + e2 + mu */
    pqlab_mlkem_times_packed(space, public_key);
    if (ciphertext) {
        finish_sum(space, set->k);
        pqlab_q3329_add_message(space->sum, space->message);
        pqlab_q3329_compress(ciphertext + set->k * bytes, space->sum, set->dv);
    } else {
        compare_v(space, decision->comparisons, decision->ciphertext + set->k * bytes);
    }
}

void pqlab_mlkem_pke_decrypt(pqlab_mlkem_workspace *space, const uint8_t *packed_secret,
                             const uint8_t *ciphertext) {
    const pqlab_mlkem_parameters *set = space->set;
    PQLAB_STAGE(NTT_PUBLIC);
    for (size_t i = 0; i < set->k; i++) {
        pqlab_q3329_decompress(pqlab_mlkem_element(space, i), ciphertext, set->du);
        pqlab_q3329_forward(pqlab_mlkem_element(space, i));
        ciphertext += pqlab_mlkem_compressed_bytes(set->du);
    }
    pqlab_mlkem_vector_is_ready(space);
    pqlab_mlkem_times_packed(space, packed_secret);
    PQLAB_STAGE(INVERSE_NTT);
    pqlab_q3329_inverse(space->sum);
    PQLAB_STAGE(PACK);
    int16_t *w = space->vector; /* v - s u, in the place of u */
    pqlab_q3329_decompress(w, ciphertext, set->dv);
    pqlab_q3329_subtract(w, space->sum);
    pqlab_q3329_compress(space->message, w, 1);
}

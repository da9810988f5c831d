#include "schemes/mlkem/pke.h"

#include <pqlab/lab.h>

#include "kernels/bits.h"
#include "kernels/q3329_checksum.h"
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

/* Turns the sum into part i of the ciphertext, but for rounding: u[i], or v for i = k. */
PQLAB_TEMPLATE void finish_sum(pqlab_mlkem_workspace *space, size_t i) {
    PQLAB_STAGE(INVERSE_NTT);
    pqlab_q3329_inverse(space->sum);
    PQLAB_STAGE(SAMPLE_SECRET);
    pqlab_mlkem_add_noise_to_sum(space, space->set->k + i);
    PQLAB_STAGE(PACK);
    if (i == space->set->k) {
        pqlab_q3329_add_message(space->sum, space->message);
    }
}

static unsigned width_of_part(const pqlab_mlkem_parameters *set, size_t i) {
    return i < set->k ? set->du : set->dv;
}

static size_t offset_of_part(const pqlab_mlkem_parameters *set, size_t i) {
    return i * pqlab_mlkem_compressed_bytes(set->du);
}

/* A fault that spoils one coefficient could match a forged one. So a checksum follows the part from
 * the NTT domain, and each comparison rounds for itself. This is not inlined, which spares the
 * stack of the products. */
__attribute__((noinline)) static void compare_part(pqlab_mlkem_workspace *space,
                                                   pqlab_mlkem_decision *decision, size_t i) {
    const pqlab_mlkem_parameters *set = space->set;
    int32_t balance = pqlab_q3329_checksum_of_inverse(space->sum);
    finish_sum(space, i);
    PQLAB_STAGE(COMPARE);
    balance += pqlab_q3329_checksum_of_binomial2(pqlab_mlkem_added_noise(space, set->k + i));
    if (i == set->k) {
        balance += pqlab_q3329_checksum_of_message(space->message);
    }
    balance -= pqlab_q3329_checksum(space->sum);
    pqlab_comparison_enter(&decision->comparisons[0],
                           pqlab_q3329_canonical(balance, PQLAB_Q3329_ONE), 0);

    const uint8_t *received = decision->ciphertext + offset_of_part(set, i);
    const unsigned d = width_of_part(set, i);
    const size_t bytes = pqlab_mlkem_compressed_bytes(d);
    pqlab_comparison_enter(&decision->comparisons[0], pqlab_q3329_mismatch(received, space->sum, d),
                           bytes);
    pqlab_comparison_enter(&decision->comparisons[1], pqlab_q3329_mismatch(received, space->sum, d),
                           bytes);
}

void pqlab_mlkem_pke_encrypt(pqlab_mlkem_workspace *space, uint8_t *ciphertext,
                             pqlab_mlkem_decision *decision, const uint8_t *public_key) {
    const pqlab_input_address key = public_key;
    const pqlab_mlkem_parameters *set = space->set;
    pqlab_mlkem_expect_noise(space, set->k, set->k + 1);
    sample_vector(space);
    take_matrix_seed(space, key);
    pqlab_mlkem_expect_matrix(space, PQLAB_MLKEM_COLUMN);
    /* u = A^T y + e1, and then v = t y + e2 + mu */
    for (size_t i = 0; i <= set->k; i++) {
        if (i < set->k) {
            pqlab_mlkem_times_matrix(space, PQLAB_MLKEM_COLUMN, i);
        } else {
            pqlab_mlkem_times_packed(space, key);
        }
        if (decision) {
            compare_part(space, decision, i);
        } else {
            finish_sum(space, i);
            pqlab_q3329_compress(ciphertext + offset_of_part(set, i), space->sum,
                                 width_of_part(set, i));
        }
    }
}

void pqlab_mlkem_pke_decrypt(pqlab_mlkem_workspace *space, const uint8_t *packed_secret,
                             const uint8_t *ciphertext) {
    const pqlab_input_address key = packed_secret;
    const pqlab_input_address received = ciphertext;
    const pqlab_mlkem_parameters *set = space->set;
    PQLAB_STAGE(NTT_PUBLIC);
    for (size_t i = 0; i < set->k; i++) {
        pqlab_q3329_decompress(pqlab_mlkem_element(space, i), received + offset_of_part(set, i),
                               set->du);
        pqlab_q3329_forward(pqlab_mlkem_element(space, i));
    }
    pqlab_mlkem_vector_is_ready(space);
    pqlab_mlkem_times_packed(space, key);
    PQLAB_STAGE(INVERSE_NTT);
    pqlab_q3329_inverse(space->sum);
    PQLAB_STAGE(PACK);
    pqlab_q3329_decode(space->message, space->sum, set->dv, received + offset_of_part(set, set->k));
}

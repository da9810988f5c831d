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

/* Fills the vector with s or y. */
static void sample_vector(pqlab_mlkem_workspace *space) {
    for (size_t i = 0; i < space->set->k; i++) {
        transformed_noise(space, pqlab_mlkem_element(space, i), i);
    }
    pqlab_mlkem_vector_is_ready(space);
}

void pqlab_mlkem_pke_keygen(pqlab_mlkem_workspace *space, uint8_t *public_key,
                            uint8_t *packed_secret) {
    space->key = public_key;
    pqlab_mlkem_take_matrix_seed(space);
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
static void finish_sum(pqlab_mlkem_workspace *space, size_t i) {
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

#if PQLAB_MLKEM_DRAWS_AHEAD

/* This back end is for application processors, and hashes its noise once. */
#define foresee_e2(space, decision) ((void)0)
#define confirm_e2(decision) ((void)0)
#define add_checked_noise(space, decision, i)                                                      \
    (pqlab_mlkem_add_noise_to_sum(space, (space)->set->k + (i)),                                   \
     pqlab_q3329_checksum_of_binomial2((space)->noise[(space)->set->k + (i)]))

#else

/* Rounding hides so much of e2 that a fault anywhere in its hash may change just one coefficient.
 * This first run comes before y, so the two share no nonce, and a damaged seed spoils y. */
static void foresee_e2(pqlab_mlkem_workspace *space, pqlab_mlkem_decision *decision) {
    PQLAB_STAGE(SAMPLE_SECRET);
    pqlab_mlkem_hash_noise(space->sponge.state, &space->noise_seed, 2 * space->set->k);
    decision->e2_digest = pqlab_mlkem_noise_digest(space->sponge.state);
}

/* Returns the lanes' checksum. It has no branch and is not inlined, so no skip can leave out the
 * addition and its checksum and yet keep the digest. */
__attribute__((noinline)) static int32_t add_lanes(int16_t *sum, const uint32_t *lanes,
                                                   pqlab_mlkem_decision *decision) {
    pqlab_q3329_add_binomial2(sum, lanes);
    decision->last_digest = pqlab_mlkem_noise_digest(lanes);
    return pqlab_q3329_checksum_of_binomial2(lanes);
}

/* Returns the noise's checksum. In e1, only a fault in the last two rounds changes so little. */
PQLAB_TEMPLATE int32_t add_checked_noise(pqlab_mlkem_workspace *space,
                                         pqlab_mlkem_decision *decision, size_t i) {
    uint32_t *state = space->sponge.state;
    const size_t k = space->set->k;
    if (i == k) {
        pqlab_mlkem_hash_noise(state, &space->noise_seed, k + i);
        return add_lanes(space->sum, state, decision);
    }
    const uint32_t digest = pqlab_mlkem_hash_noise_with_digest(
        state, PQLAB_MLKEM_SPARE_STATE(decision), &space->noise_seed, k + i);
    const int32_t checksum = add_lanes(space->sum, state, decision);
    pqlab_comparison_enter(&decision->comparisons[0], digest ^ decision->last_digest, 0);
    return checksum;
}

/* This is apart from the loop, where a skip could have had e2 taken for e1, with another nonce. */
static void confirm_e2(pqlab_mlkem_decision *decision) {
    pqlab_comparison_enter(&decision->comparisons[0], decision->e2_digest ^ decision->last_digest,
                           0);
}

#endif

/* A fault that spoils one coefficient could match a forged one. So a checksum follows the part from
 * the NTT domain, and each comparison rounds for itself. This is not inlined, which spares the
 * stack of the products. */
__attribute__((noinline)) static void compare_part(pqlab_mlkem_workspace *space,
                                                   pqlab_mlkem_decision *decision, size_t i) {
    const pqlab_mlkem_parameters *set = space->set;
    int32_t balance = pqlab_q3329_checksum_of_inverse(space->sum);
    PQLAB_STAGE(INVERSE_NTT);
    pqlab_q3329_inverse(space->sum);
    PQLAB_STAGE(SAMPLE_SECRET);
    balance += add_checked_noise(space, decision, i);
    PQLAB_STAGE(PACK);
    if (i == set->k) {
        pqlab_q3329_add_message(space->sum, space->message);
    }
    PQLAB_STAGE(COMPARE);
    if (i == set->k) {
        balance += pqlab_q3329_checksum_of_message(space->message);
    }
    balance -= pqlab_q3329_checksum(space->sum);
    pqlab_comparison_enter(&decision->comparisons[0],
                           pqlab_q3329_canonical(balance, PQLAB_Q3329_ONE), 0);

    const size_t offset = offset_of_part(set, i);
    const unsigned d = width_of_part(set, i);
    const size_t bytes = pqlab_mlkem_compressed_bytes(d);
    pqlab_comparison_enter(&decision->comparisons[0],
                           pqlab_q3329_mismatch(decision->ciphertext + offset, space->sum, d),
                           bytes);
    pqlab_comparison_enter(&decision->comparisons[1],
                           pqlab_q3329_mismatch(decision->ciphertext + offset, space->sum, d),
                           bytes);
    pqlab_forget_addresses();
}

void pqlab_mlkem_pke_encrypt(pqlab_mlkem_workspace *space, uint8_t *ciphertext,
                             pqlab_mlkem_decision *decision) {
    const pqlab_mlkem_parameters *set = space->set;
    if (decision) {
        foresee_e2(space, decision);
    }
    pqlab_mlkem_expect_noise(space, set->k, set->k + 1);
    sample_vector(space);
    pqlab_mlkem_take_matrix_seed(space);
    pqlab_mlkem_expect_matrix(space, PQLAB_MLKEM_COLUMN);
    /* u = A^T y + e1, and then v = t y + e2 + mu */
    for (size_t i = 0; i <= set->k; i++) {
        if (i < set->k) {
            pqlab_mlkem_times_matrix(space, PQLAB_MLKEM_COLUMN, i);
        } else {
            pqlab_mlkem_times_packed(space);
        }
        if (decision) {
            compare_part(space, decision, i);
        } else {
            finish_sum(space, i);
            pqlab_q3329_compress(ciphertext + offset_of_part(set, i), space->sum,
                                 width_of_part(set, i));
        }
    }
    if (decision) {
        confirm_e2(decision);
    }
}

void pqlab_mlkem_pke_decrypt(pqlab_mlkem_workspace *space, const pqlab_input_address *ciphertext) {
    const pqlab_mlkem_parameters *set = space->set;
    PQLAB_STAGE(NTT_PUBLIC);
    for (size_t i = 0; i < set->k; i++) {
        pqlab_q3329_decompress(pqlab_mlkem_element(space, i),
                               pqlab_input_at(ciphertext, offset_of_part(set, i)), set->du);
        pqlab_forget_addresses();
        pqlab_q3329_forward(pqlab_mlkem_element(space, i));
    }
    pqlab_mlkem_vector_is_ready(space);
    pqlab_mlkem_times_packed(space);
    PQLAB_STAGE(INVERSE_NTT);
    pqlab_q3329_inverse(space->sum);
    PQLAB_STAGE(PACK);
    pqlab_q3329_decode(space->message, space->sum, set->dv,
                       *ciphertext + offset_of_part(set, set->k));
    pqlab_forget_addresses();
}

#include "masked/mlkem/linear.h"

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "kernels/q3329_checksum.h"
#include "kernels/q3329_pack.h"

enum { N = PQLAB_MLKEM_N };

static int16_t *sum(pqlab_masked_mlkem_workspace *space, size_t share) {
    return (int16_t *)space->sum.share[share].coefficient;
}

void pqlab_masked_mlkem_transform(pqlab_masked_mlkem_workspace *space) {
    PQLAB_STAGE(NTT_SECRET);
    PQLAB_EACH_SHARE(i, pqlab_q3329_forward(sum(space, i)));
}

PQLAB_PHASE void copy_share(int16_t *out, const pqlab_share *in) {
    pqlab_planes_copy((uint32_t *)out, in->pair, PQLAB_SHARE_PLANES);
}

void pqlab_masked_mlkem_keep(pqlab_masked_mlkem_workspace *space, size_t index) {
    PQLAB_EACH_SHARE(i, copy_share(space->vector[i] + index * N, &space->sum.share[i]));
}

/* The kernels take any values in `wide`, and small ones in `narrow`. */
static inline void multiply(int16_t *out, const int16_t *narrow, const int16_t *wide,
                            int32_t weight, size_t count) {
    if (count == 1) {
        pqlab_q3329_multiply(out, narrow, wide, weight, 0, N);
    } else {
        pqlab_q3329_dot(out, narrow, wide, weight, count);
    }
}

static size_t batch(const pqlab_masked_mlkem_workspace *space) {
    (void)space;
    return PQLAB_MASKED_MLKEM_BATCH(space->set->k);
}

/* It finds its own pointers, so that no skip in the caller can misdirect both shares unnoticed. */
PQLAB_PHASE void multiply_share(pqlab_masked_mlkem_workspace *space, size_t share, size_t first,
                                int32_t weight, bool vector_is_narrow) {
    const int16_t *elements = space->vector[share] + first * N;
    const int16_t *narrow = vector_is_narrow ? elements : space->operand;
    const int16_t *wide = vector_is_narrow ? space->operand : elements;
    multiply(sum(space, share), narrow, wide, weight, batch(space));
}

/* Multiplies the operand by the vector from element `first` on. The operand is the narrow one,
 * unless the vector comes from a key. */
static void add_batch(pqlab_masked_mlkem_workspace *space, size_t first, int32_t first_weight,
                      bool vector_is_narrow) {
    const int32_t weight = first == 0 ? first_weight : PQLAB_Q3329_ADD_SCALED;
    /* Key generation's sum starts as e, which the audit follows into each batch. */
    const bool holds_noise = first_weight == PQLAB_Q3329_ADD_PLAIN;
    PQLAB_STAGE(BASE_MUL);
    if (holds_noise && weight != PQLAB_Q3329_DISCARD) {
        pqlab_audit_used(space->masks, sum(space, 0));
    }
    PQLAB_EACH_SHARE(i, multiply_share(space, i, first, weight, vector_is_narrow));
    if (holds_noise && first + batch(space) < space->set->k) {
        pqlab_audit_made(space->masks, sum(space, 0), 1);
    }
    for (size_t j = first; j < first + batch(space); j++) {
        pqlab_audit_used(space->masks, space->vector[0] + j * N);
    }
}

/* Not inlined, so that its state does not add to the gadgets' buffers. */
__attribute__((noinline)) void pqlab_masked_mlkem_times_matrix(pqlab_masked_mlkem_workspace *space,
                                                               const uint8_t *seed,
                                                               pqlab_mlkem_line line,
                                                               size_t index) {
    const bool is_row = line == PQLAB_MLKEM_ADD_ROW;
    uint32_t state[PQLAB_KECCAK_WORDS];
    pqlab_mlkem_seed lanes;
    pqlab_mlkem_seed_from_bytes(&lanes, seed);
    for (size_t first = 0; first < space->set->k; first += batch(space)) {
        PQLAB_STAGE(SAMPLE_MATRIX);
        for (size_t j = first; j < first + batch(space); j++) {
            pqlab_mlkem_sample_entry(space->operand + (j - first) * N, state, &lanes,
                                     is_row ? index : j, is_row ? j : index);
        }
        add_batch(space, first, is_row ? PQLAB_Q3329_ADD_PLAIN : PQLAB_Q3329_DISCARD, false);
    }
}

void pqlab_masked_mlkem_times_packed(pqlab_masked_mlkem_workspace *space, const uint8_t *packed) {
    pqlab_input_address key = packed;
    for (size_t first = 0; first < space->set->k; first += batch(space)) {
        PQLAB_STAGE(UNPACK);
        pqlab_q3329_unpack(space->operand, key + first * PQLAB_MLKEM_POLY_BYTES, batch(space) * N);
        add_batch(space, first, PQLAB_Q3329_DISCARD, false);
    }
}

void pqlab_masked_mlkem_times_u(pqlab_masked_mlkem_workspace *space, const uint8_t *ciphertext) {
    for (size_t first = 0; first < space->set->k; first += batch(space)) {
        PQLAB_STAGE(NTT_PUBLIC);
        for (size_t j = 0; j < batch(space); j++) {
            pqlab_q3329_decompress(space->operand + j * N, ciphertext, space->set->du);
            pqlab_q3329_forward(space->operand + j * N);
            ciphertext += pqlab_mlkem_compressed_bytes(space->set->du);
        }
        add_batch(space, first, PQLAB_Q3329_DISCARD, true);
    }
}

void pqlab_masked_mlkem_scale(pqlab_masked_mlkem_workspace *space) {
    const int16_t *zero = space->operand;
    PQLAB_STAGE(BASE_MUL);
    pqlab_wipe(space->operand, N * sizeof *zero);
    PQLAB_EACH_SHARE(i,
                     pqlab_q3329_multiply(sum(space, i), zero, zero, PQLAB_Q3329_ADD_PLAIN, 0, N));
}

void pqlab_masked_mlkem_start_with_minus(pqlab_masked_mlkem_workspace *space,
                                         const uint8_t *packed) {
    PQLAB_STAGE(UNPACK);
    pqlab_wipe(&space->sum, sizeof space->sum);
    pqlab_q3329_unpack(space->operand, packed, N);
    pqlab_q3329_subtract(sum(space, 0), space->operand);
}

void pqlab_masked_mlkem_untransform(pqlab_masked_mlkem_workspace *space) {
    PQLAB_STAGE(INVERSE_NTT);
    PQLAB_EACH_SHARE(i, pqlab_q3329_inverse(sum(space, i)));
}

PQLAB_PHASE void invert_and_check(int16_t *share, uint64_t *digest) {
    const int32_t expected = pqlab_q3329_checksum_of_inverse(share);
    pqlab_q3329_inverse(share);
    *digest += (uint32_t)(pqlab_q3329_checksum(share) - expected);
}

void pqlab_masked_mlkem_untransform_checked(pqlab_masked_mlkem_workspace *space,
                                            pqlab_masked_digest *digest) {
    PQLAB_STAGE(INVERSE_NTT);
    PQLAB_EACH_SHARE(i, invert_and_check(sum(space, i), &digest->sum[i]));
}

void pqlab_masked_mlkem_subtract_v(pqlab_masked_mlkem_workspace *space, const uint8_t *ciphertext) {
    const pqlab_mlkem_parameters *set = space->set;
    PQLAB_STAGE(UNPACK);
    pqlab_q3329_decompress(space->operand,
                           ciphertext + set->k * pqlab_mlkem_compressed_bytes(set->du), set->dv);
    PQLAB_RUN(pqlab_q3329_subtract(sum(space, 0), space->operand));
}

void pqlab_masked_mlkem_reduce(pqlab_masked_mlkem_workspace *space, uint32_t factor) {
    PQLAB_STAGE(CONVERT);
    PQLAB_EACH_SHARE(i, pqlab_q3329_reduce(sum(space, i), factor));
}

void pqlab_masked_mlkem_read_key(pqlab_masked_mlkem_workspace *space, const pqlab_masked_kem *set,
                                 const uint8_t *key) {
    PQLAB_STAGE(UNPACK);
    PQLAB_EACH_SHARE(i, pqlab_q3329_unpack(space->vector[i], key + pqlab_masked_key_s(set, i, 0),
                                           set->rank * N));
}

/* It too finds its own pointers. */
PQLAB_PHASE void pack_share(uint8_t *key, const pqlab_masked_kem *set,
                            const pqlab_masked_mlkem_workspace *space, size_t share, size_t index) {
    pqlab_q3329_pack(key + pqlab_masked_key_s(set, share, index), space->vector[share] + index * N,
                     PQLAB_Q3329_ONE);
}

void pqlab_masked_mlkem_write_key(pqlab_masked_mlkem_workspace *space, const pqlab_masked_kem *set,
                                  uint8_t *key) {
    PQLAB_STAGE(PACK);
    for (size_t j = 0; j < set->rank; j++) {
        PQLAB_EACH_SHARE(i, pack_share(key, set, space, i, j));
        pqlab_audit_used(space->masks, space->vector[0] + j * N);
        pqlab_audit_filled(space->masks, key + pqlab_masked_key_s(set, 0, j), 1);
    }
}

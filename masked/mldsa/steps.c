#include "masked/mldsa/steps.h"

#include "kernels/ct.h"
#include "masked/gadgets/refresh.h"
#include "masked/gadgets/widen.h"
#include "schemes/mldsa/sample.h"

enum { N = PQLAB_MLDSA_N, MAX_SHORT_BYTES = 32 * 4 };

pqlab_status pqlab_masked_mldsa_start_stream(pqlab_masked_mldsa_seed *seed,
                                             pqlab_masked_sponge *sponge, size_t nonce,
                                             const pqlab_random *masks) {
    const uint8_t tail[2] = {(uint8_t)nonce, (uint8_t)(nonce >> 8)};
    return pqlab_masked_hash_start_many(sponge, PQLAB_HASH_SHAKE256, seed->half, 2, tail,
                                        sizeof tail, masks);
}

pqlab_status pqlab_masked_mldsa_copy_short(const pqlab_masked_mldsa_job *job,
                                           pqlab_input_address key, pqlab_masked_wide out,
                                           size_t index) {
    const pqlab_mldsa_parameters *p = job->p;
    _Alignas(uint32_t) uint8_t copy[2][MAX_SHORT_BYTES];
    PQLAB_STAGE(REFRESH);
    for (size_t i = 0; i < 2; i++) {
        pqlab_masked_copy_from(copy[i], &key, pqlab_masked_mldsa_short_at(p, i, index),
                               p->short_bytes);
    }
    pqlab_status status = pqlab_masked_refresh_bytes(copy[0], copy[1], p->short_bytes, job->masks);
    if (status == PQLAB_OK) {
        PQLAB_STAGE(CONVERT);
        pqlab_audit_mark(job->masks, out.share[0]);
        status = pqlab_masked_widen(out, copy[0], copy[1], p->short_bytes / 32U, job->masks);
        /* Without its adders the result is a constant. Their number is read again for this. */
        pqlab_audit_count(job->masks, 0U - *(const volatile uint16_t *)&p->short_bytes / 32U);
        pqlab_audit_debit(job->masks, copy[0], copy[1], p->short_bytes);
        pqlab_audit_made(job->masks, out.share[0], 1);
    }
    pqlab_wipe(copy, sizeof copy);
    return status;
}

void pqlab_masked_mldsa_transform(pqlab_masked_wide poly) {
    PQLAB_STAGE(NTT_SECRET);
    PQLAB_EACH_SHARE(i, pqlab_ntt23_forward(poly.share[i]));
}

void pqlab_masked_mldsa_untransform(pqlab_masked_wide poly) {
    PQLAB_STAGE(INVERSE_NTT);
    PQLAB_EACH_SHARE(i, pqlab_ntt23_inverse(poly.share[i]));
}

/* Not inlined, so that its sponge does not add to the gadgets' buffers. */
__attribute__((noinline)) static void sample_entry(const pqlab_masked_mldsa_job *job, int32_t *out,
                                                   size_t row, size_t column) {
    pqlab_sponge sponge;
    PQLAB_STAGE(SAMPLE_MATRIX);
    /* Read here, so that the key's address is not left where the sponge's belongs. */
    pqlab_mldsa_expand_a(&sponge, out, *(const pqlab_input_address *)&job->key, row, column);
}

void pqlab_masked_mldsa_keep_matrix(pqlab_masked_mldsa_workspace *space) {
    const pqlab_mldsa_parameters *p = space->job.p;
    for (size_t row = 0; space->matrix && row < p->k; row++) {
        for (size_t column = 0; column < p->l; column++) {
            sample_entry(&space->job, space->matrix + (row * p->l + column) * N, row, column);
        }
    }
}

void pqlab_masked_mldsa_times_row(pqlab_masked_mldsa_workspace *space, pqlab_masked_wide out,
                                  size_t row) {
    const size_t l = space->job.p->l;
    if (space->matrix) {
        PQLAB_STAGE(BASE_MUL);
        PQLAB_EACH_SHARE(
            i, pqlab_ntt23_dot(out.share[i], space->matrix + row * l * N, space->polys[i], l));
    }
    for (size_t column = 0; !space->matrix && column < l; column++) {
        const pqlab_masked_wide element = pqlab_masked_mldsa_element(space, column);
        sample_entry(&space->job, space->public, row, column);
        PQLAB_STAGE(BASE_MUL);
        if (column == 0) {
            PQLAB_EACH_SHARE(i, pqlab_ntt23_dot(out.share[i], space->public, element.share[i], 1));
        } else {
            PQLAB_EACH_SHARE(
                i, pqlab_ntt23_multiply_add(out.share[i], space->public, element.share[i]));
        }
        pqlab_audit_used(space->job.masks, element.share[0]);
    }
    pqlab_masked_mldsa_untransform(out);
}

void pqlab_masked_mldsa_times_row_public(pqlab_masked_mldsa_workspace *space, pqlab_mldsa_poly out,
                                         size_t row) {
    const size_t l = space->job.p->l;
    if (space->matrix) {
        PQLAB_STAGE(BASE_MUL);
        pqlab_ntt23_dot(out, space->matrix + row * l * N, space->polys[0], l);
        return;
    }
    pqlab_wipe(out, sizeof(pqlab_mldsa_poly));
    for (size_t column = 0; column < l; column++) {
        sample_entry(&space->job, space->public, row, column);
        PQLAB_STAGE(BASE_MUL);
        pqlab_ntt23_multiply_add(out, space->public, space->polys[0] + column * N);
    }
}

pqlab_status pqlab_masked_mldsa_release(pqlab_release tag, pqlab_masked_wide poly,
                                        const pqlab_random *masks) {
    PQLAB_STAGE(RELEASE);
    return pqlab_masked_release(tag, poly.share[0], poly.share[0], poly.share[1],
                                sizeof(pqlab_mldsa_poly), PQLAB_MLDSA_Q, masks);
}

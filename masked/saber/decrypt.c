#include "kernels/ct.h"
#include "masked/gadgets/convert.h"
#include "masked/gadgets/modular.h"
#include "masked/gadgets/refresh.h"
#include "masked/saber/inner_product.h"
#include "masked/saber/pke.h"
#include "masked/saber/product.h"

enum { P_BITS = PQLAB_SABER_P_BITS, P = 1 << P_BITS };

/* Adds h2 - c 2^(10 - eT). */
PQLAB_PHASE void subtract_c(pqlab_share *share, const pqlab_share *c, unsigned t_bits) {
    const uint32_t h2 = P / 4 - (P / 2 >> t_bits) + PQLAB_MASKED_SABER_H1;
#pragma GCC unroll 4
    for (size_t i = 0; i < PQLAB_SHARE_PAIRS; i++) {
        const uint32_t addend = (P + h2) * PQLAB_BOTH - (c->pair[i] << (P_BITS - t_bits));
        share->pair[i] = (share->pair[i] + addend) & (P - 1) * PQLAB_BOTH;
    }
}

/* Not inlined, so that its buffer does not add to the inner product's. */
__attribute__((noinline)) static pqlab_status
decode(pqlab_masked_secret *message, pqlab_masked_poly *v, const pqlab_masked_job *job) {
    const pqlab_saber_parameters *set = pqlab_saber_parameters_of(job->set->kem);
    pqlab_share c;
    PQLAB_STAGE(CONVERT);
    pqlab_share_unpack(&c, job->ciphertext + set->l * PQLAB_SABER_POLY_P_BYTES, set->t_bits);
    PQLAB_RUN(subtract_c(&v->share[0], &c, set->t_bits));
    /* A hostile b' could leave the coefficients with few masks between them, or none. */
    PQLAB_TRY(pqlab_masked_refresh(v, P, job->masks));
    PQLAB_TRY(pqlab_masked_truncate(v, P_BITS, 1, job->masks));
    PQLAB_STAGE(PACK);
    pqlab_masked_pack_planes((uint8_t *)message->share[0], (uint8_t *)message->share[1], v, 1);
    return PQLAB_OK;
}

/* Not inlined even across files, so that its buffer never adds to those of re-encryption. */
__attribute__((noinline)) pqlab_status pqlab_masked_saber_pke_decrypt(pqlab_masked_secret *message,
                                                                      const pqlab_masked_job *job) {
    pqlab_masked_poly v;
    pqlab_masked_saber_operands operands;
    operands.ciphertext = job->ciphertext;
    pqlab_masked_key_locate(&operands.share[0], job, pqlab_masked_key_s(job->set, 0, 0));
    pqlab_masked_key_locate(&operands.share[1], job, pqlab_masked_key_s(job->set, 1, 0));
    pqlab_masked_saber_inner_product_at(job->set->kem, v.share[0].coefficient,
                                        v.share[1].coefficient, &operands);
    const pqlab_status status = decode(message, &v, job);
    pqlab_wipe(&v, sizeof v);
    return status;
}

/* The product is linear in the key, so each share goes through it alone. A share is not small, but
 * only the result mod 2^10 counts: with both operands centred mod 2^10, the integer result is at
 * most 2^28, and one 30-bit prime holds it exactly. */
#include "masked/saber/inner_product.h"

#include <pqlab/lab.h>

#include "kernels/ct.h"
#include "kernels/ntt32.h"
#include "schemes/saber/pack.h"

typedef struct {
    int32_t b_prime[PQLAB_SABER_MAX_L][PQLAB_SABER_N]; /* transformed */
    int32_t share[PQLAB_SABER_N];
    int32_t sum[PQLAB_SABER_N];
} workspace;

PQLAB_PHASE void unpack_share(int32_t *out, const pqlab_input_address *share, size_t index) {
    pqlab_saber_unpack_q_mod_p(out, *share + index * PQLAB_SABER_POLY_Q_BYTES);
}

PQLAB_PHASE void reduce_share(uint16_t *share) {
    pqlab_saber_reduce_p(share);
}

/* Takes `work->sum` zeroed, and leaves it so. */
static void multiply_share(uint16_t out[PQLAB_SABER_N], const pqlab_input_address *share, size_t l,
                           workspace *work) {
    for (size_t j = 0; j < l; j++) {
        PQLAB_STAGE(NTT_SECRET);
        PQLAB_RUN(unpack_share(work->share, share, j));
        PQLAB_RUN_KERNEL(pqlab_ntt30_forward(work->share));
        PQLAB_STAGE(BASE_MUL);
        PQLAB_RUN_KERNEL(pqlab_ntt30_multiply_add(work->sum, work->b_prime[j], work->share));
    }
    PQLAB_STAGE(INVERSE_NTT);
    PQLAB_RUN_KERNEL(pqlab_ntt30_inverse(out, work->sum));
    PQLAB_RUN(reduce_share(out));
    PQLAB_STAGE(WIPE);
    pqlab_wipe(work->share, sizeof work->share);
    pqlab_wipe(work->sum, sizeof work->sum);
}

/* Not inlined, so that it leaves the ciphertext's address in no saved register. */
__attribute__((noinline)) static void
transform_b_prime(workspace *work, const pqlab_input_address *ciphertext, size_t l) {
    for (size_t j = 0; j < l; j++) {
        pqlab_saber_unpack_p(work->b_prime[j], *ciphertext + j * PQLAB_SABER_POLY_P_BYTES);
        pqlab_ntt30_forward(work->b_prime[j]);
    }
}

void pqlab_masked_saber_inner_product_at(const pqlab_kem *kem, uint16_t out0[PQLAB_SABER_N],
                                         uint16_t out1[PQLAB_SABER_N],
                                         const pqlab_masked_saber_operands *operands) {
    const size_t l = pqlab_saber_parameters_of(kem)->l;
    workspace work;

    PQLAB_STAGE(NTT_PUBLIC);
    transform_b_prime(&work, &operands->ciphertext, l);
    pqlab_wipe(work.sum, sizeof work.sum);
    pqlab_masked_clear_stack(PQLAB_LEAVE_STACK_BYTES); /* of addresses that callees have saved */

    multiply_share(out0, &operands->share[0], l, &work);
    multiply_share(out1, &operands->share[1], l, &work);
}

void pqlab_masked_saber_inner_product(const pqlab_kem *kem, uint16_t out0[PQLAB_SABER_N],
                                      uint16_t out1[PQLAB_SABER_N], const uint8_t *share0,
                                      const uint8_t *share1, const uint8_t *ciphertext) {
    const pqlab_masked_saber_operands operands = {{share0, share1}, ciphertext};
    pqlab_masked_saber_inner_product_at(kem, out0, out1, &operands);
}

#include "schemes/saber/inner_product.h"

#include <pqlab/lab.h>

#include "kernels/ct.h"
#include "kernels/ntt32.h"
#include "schemes/saber/factor.h"
#include "schemes/saber/pack.h"

void pqlab_saber_inner_product_using(const pqlab_kem *kem, uint16_t out[PQLAB_SABER_N],
                                     const pqlab_input_address *packed_secret,
                                     const pqlab_input_address *ciphertext,
                                     int32_t spare[PQLAB_SABER_N]) {
    pqlab_saber_factor secret;
    int32_t sum[PQLAB_SABER_N];
    pqlab_wipe(sum, sizeof sum);
    for (size_t j = 0; j < pqlab_saber_parameters_of(kem)->l; j++) {
        PQLAB_STAGE(NTT_SECRET);
        int32_t *coefficients = pqlab_saber_factor_input(&secret, spare);
        pqlab_saber_unpack_q(coefficients,
                             pqlab_input_at(packed_secret, j * PQLAB_SABER_POLY_Q_BYTES));
        pqlab_forget_addresses();
        pqlab_saber_factor_set(&secret, coefficients);
        PQLAB_STAGE(NTT_PUBLIC);
        pqlab_saber_unpack_p(spare, pqlab_input_at(ciphertext, j * PQLAB_SABER_POLY_P_BYTES));
        pqlab_forget_addresses();
        pqlab_ntt25_forward(spare);
        pqlab_saber_add_product(sum, spare, &secret);
    }
    PQLAB_STAGE(INVERSE_NTT);
    pqlab_ntt25_inverse(out, sum);
    PQLAB_STAGE(WIPE);
    pqlab_wipe(&secret, sizeof secret);
    pqlab_wipe(sum, sizeof sum);
    pqlab_wipe_stack_bytes(PQLAB_SABER_CALLEE_STACK_BYTES);
}

void pqlab_saber_inner_product(const pqlab_kem *kem, uint16_t out[PQLAB_SABER_N],
                               const uint8_t *packed_secret, const uint8_t *ciphertext) {
    int32_t spare[PQLAB_SABER_N];
    const pqlab_input_address inputs[2] = {packed_secret, ciphertext};
    pqlab_saber_inner_product_using(kem, out, &inputs[0], &inputs[1], spare);
    pqlab_saber_reduce_p(out);
}

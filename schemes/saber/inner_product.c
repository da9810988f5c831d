#include "schemes/saber/inner_product.h"

#include <pqlab/lab.h>

#include "kernels/ct.h"
#include "kernels/ntt32.h"
#include "schemes/saber/pack.h"

/* Not inlined even across files, so that its buffers never add to those of re-encryption. */
__attribute__((noinline)) void pqlab_saber_inner_product(const pqlab_kem *kem,
                                                         uint16_t out[PQLAB_SABER_N],
                                                         const uint8_t *packed_secret,
                                                         const uint8_t *ciphertext) {
    int32_t b_prime[PQLAB_SABER_N];
    int32_t secret[PQLAB_SABER_N];
    int32_t sum[PQLAB_SABER_N];
    pqlab_wipe(sum, sizeof sum);
    for (size_t j = 0; j < pqlab_saber_parameters_of(kem)->l; j++) {
        PQLAB_STAGE(NTT_PUBLIC);
        pqlab_saber_unpack_p(b_prime, ciphertext + j * PQLAB_SABER_POLY_P_BYTES);
        pqlab_ntt25_forward(b_prime);
        PQLAB_STAGE(NTT_SECRET);
        pqlab_saber_unpack_q(secret, packed_secret + j * PQLAB_SABER_POLY_Q_BYTES);
        pqlab_ntt25_forward(secret);
        PQLAB_STAGE(BASE_MUL);
        pqlab_ntt25_multiply_add(sum, b_prime, secret);
    }
    PQLAB_STAGE(INVERSE_NTT);
    pqlab_ntt25_inverse(out, sum);
    pqlab_saber_reduce_p(out);
    PQLAB_STAGE(WIPE);
    pqlab_wipe(secret, sizeof secret);
    pqlab_wipe(sum, sizeof sum);
    pqlab_wipe_stack();
}

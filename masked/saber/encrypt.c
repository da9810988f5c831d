#include "kernels/ct.h"
#include "masked/saber/pke.h"
#include "masked/saber/product.h"
#include "masked/saber/sample.h"

/* The public key's b is one more row below the matrix. Not inlined, so that its sponge does not add
 * to the sampler's buffers. */
__attribute__((noinline)) static pqlab_status multiply(pqlab_masked_saber_workspace *space) {
    const size_t l = space->set->l;
    pqlab_masked_poly32 *sum = &space->sum;
    pqlab_sponge matrix;
    pqlab_masked_saber_start_matrix(space, &matrix);
    for (size_t row = 0; row <= l; row++) {
        /* Twice: a skip can make a wipe fill with a constant, which moves only four coefficients.
         */
        pqlab_wipe(sum, sizeof *sum);
        pqlab_wipe(sum, sizeof *sum);
        for (size_t j = 0; j < l; j++) {
            const pqlab_masked_poly32 *factor;
            PQLAB_TRY(pqlab_masked_saber_factor_at(space, &factor, j));
            if (row < l) {
                pqlab_masked_saber_add_entry(space, sum, factor, &matrix);
            } else {
                pqlab_masked_saber_add_packed(space, sum, factor, j);
            }
        }
        PQLAB_TRY(row < l ? pqlab_masked_saber_put_rounded(space, sum)
                          : pqlab_masked_saber_put_message(space, sum));
    }
    return PQLAB_OK;
}

pqlab_status pqlab_masked_saber_pke_encrypt(pqlab_masked_saber_workspace *space) {
    PQLAB_TRY(pqlab_masked_saber_sample_vector(space));
    return multiply(space);
}

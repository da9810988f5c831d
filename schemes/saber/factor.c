#include "schemes/saber/factor.h"

#include <pqlab/lab.h>

#include "kernels/ntt32.h"
#include "schemes/saber/secret.h"

#ifdef PQLAB_PROFILE_STACK

void pqlab_saber_factor_set(pqlab_saber_factor *factor, int32_t input[PQLAB_SABER_N]) {
    pqlab_saber_to_nibbles(factor->nibbles, input);
}

/* Not inlined, so that the quarter shares its place with the sponge's frames. The caller's wipe of
 * the stack takes it too. */
__attribute__((noinline)) void pqlab_saber_add_product(int32_t sum[PQLAB_SABER_N],
                                                       const int32_t entry[PQLAB_SABER_N],
                                                       const pqlab_saber_factor *factor) {
    enum { QUARTER = PQLAB_SABER_N / 4 };
    int32_t part[QUARTER];
    for (size_t quarter = 0; quarter < 4; quarter++, sum += QUARTER, entry += QUARTER) {
        PQLAB_STAGE(NTT_SECRET);
        pqlab_ntt25_forward_quarter(part, factor->nibbles, quarter);
        PQLAB_STAGE(BASE_MUL);
        pqlab_ntt25_multiply_add_quarter(sum, entry, part, quarter);
    }
}

#elif PQLAB_ASYMMETRIC

void pqlab_saber_factor_set(pqlab_saber_factor *factor, int32_t input[PQLAB_SABER_N]) {
    pqlab_ntt25_forward(input);
    pqlab_ntt25_twist(factor->twisted, input);
}

void pqlab_saber_add_product(int32_t sum[PQLAB_SABER_N], const int32_t entry[PQLAB_SABER_N],
                             const pqlab_saber_factor *factor) {
    PQLAB_STAGE(BASE_MUL);
    pqlab_ntt25_multiply_add_twisted(sum, entry, factor->transform, factor->twisted);
}

#else

void pqlab_saber_factor_set(pqlab_saber_factor *factor, int32_t input[PQLAB_SABER_N]) {
    (void)factor;
    pqlab_ntt25_forward(input);
}

void pqlab_saber_add_product(int32_t sum[PQLAB_SABER_N], const int32_t entry[PQLAB_SABER_N],
                             const pqlab_saber_factor *factor) {
    PQLAB_STAGE(BASE_MUL);
    pqlab_ntt25_multiply_add(sum, entry, factor->transform);
}

#endif

/* The method is that of bound.c, with u = a_0 + most, v = -a_1 and L = 2 most + 1. */
#include "masked/gadgets/small.h"

#include "kernels/ct.h"
#include "masked/gadgets/convert.h"
#include "masked/gadgets/modular.h"

enum {
    BITS = 13,
    WRAPPED = BITS, /* the plane of the third term */
    CARRY = PQLAB_SHARE_PLANES - 1,
};

/* u, and above it the carry's first value. */
PQLAB_PHASE void take_u(pqlab_share *out, const pqlab_share *share0, uint32_t most,
                        uint32_t modulus) {
    for (size_t i = 0; i < PQLAB_SHARE_PAIRS; i++) {
        const uint32_t u = pqlab_pair_reduce(share0->pair[i] + most * PQLAB_BOTH, modulus);
        out->pair[i] = u | PQLAB_BOTH << CARRY;
    }
}

/* The complement of (v + offset) mod m, and above it whether that wrapped. */
PQLAB_PHASE void take_v(pqlab_share *out, const pqlab_share *share1, uint32_t offset,
                        uint32_t modulus) {
    for (size_t i = 0; i < PQLAB_SHARE_PAIRS; i++) {
        const uint32_t v = pqlab_pair_reduce(modulus * PQLAB_BOTH - share1->pair[i], modulus);
        const uint32_t sum = v + offset * PQLAB_BOTH;
        const uint32_t wrapped = (sum + (0x8000 - modulus) * PQLAB_BOTH) >> 15 & PQLAB_BOTH;
        const uint32_t complement = ((1U << BITS) - 1) * PQLAB_BOTH - (sum - modulus * wrapped);
        out->pair[i] = complement | wrapped << WRAPPED;
    }
}

PQLAB_PHASE void to_planes(pqlab_share *share) {
    pqlab_share_to_planes(share, PQLAB_SHARE_PLANES);
}

PQLAB_PHASE void add_terms(uint32_t *verdict, const pqlab_share *sum) {
    for (size_t i = 0; i < PQLAB_PLANE_WORDS; i++) {
        verdict[i] ^= sum->plane[CARRY][i] ^ sum->plane[WRAPPED][i];
    }
}

/* One bit for each coefficient. Not inlined, so that its buffer does not add to the AND's. */
__attribute__((noinline)) static pqlab_status check_each(pqlab_masked_equality *verdict,
                                                         const pqlab_masked_poly *poly,
                                                         uint32_t most, uint32_t modulus,
                                                         const pqlab_random *masks) {
    pqlab_masked_poly work;
    pqlab_status status = PQLAB_OK;
    pqlab_wipe(verdict, sizeof *verdict);
    for (uint32_t chain = 0; chain < 2 && status == PQLAB_OK; chain++) {
        PQLAB_RUN(take_u(&work.share[0], &poly->share[0], most, modulus));
        PQLAB_RUN(take_v(&work.share[1], &poly->share[1], chain * (2 * most + 1), modulus));
        PQLAB_EACH_SHARE(i, to_planes(&work.share[i]));
        status = pqlab_masked_ripple(&work, BITS, work.share[0].plane[CARRY], masks);
        PQLAB_EACH_SHARE(i, add_terms(verdict->share[i], &work.share[i]));
    }
    pqlab_wipe(&work, sizeof work);
    return status;
}

pqlab_status pqlab_masked_require_small(pqlab_masked_equality *equal, const pqlab_masked_poly *poly,
                                        uint32_t most, uint32_t modulus,
                                        const pqlab_random *masks) {
    pqlab_masked_equality verdict;
    pqlab_status status = check_each(&verdict, poly, most, modulus, masks);
    if (status == PQLAB_OK) {
        status = pqlab_masked_require(equal, &verdict, masks);
    }
    pqlab_wipe(&verdict, sizeof verdict);
    return status;
}

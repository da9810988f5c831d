/* Any function of four bits is a XOR of their products. Plane m takes the product of the bits that
 * m names, which is eleven gates; the rest is linear. */
#include "masked/gadgets/short.h"

#include "kernels/ct.h"
#include "masked/gadgets/audit.h"
#include "masked/gadgets/gates.h"

enum { BITS = 4, VALUES = 1 << BITS, GATES = VALUES - 1 - BITS, REJECTED = BITS };

/* Bit j of terms[m] tells whether output bit j has the product m. No output has a constant. */
static void find_terms(uint8_t terms[VALUES], unsigned eta) {
    for (unsigned v = 0; v < VALUES; v++) {
        const unsigned field = eta == 4 ? v : v - 5 * (v >= 5) - 5 * (v >= 10);
        terms[v] = (uint8_t)(field | (unsigned)(v >= (eta == 4 ? 9 : 15)) << REJECTED);
    }
    for (unsigned bit = 1; bit < VALUES; bit *= 2) {
        for (unsigned m = bit; m < VALUES; m = (m + 1) | bit) {
            terms[m] ^= terms[m ^ bit];
        }
    }
}

PQLAB_PHASE void load(pqlab_share *products, const uint8_t *in) {
    pqlab_share_unpack(products, in, BITS);
    pqlab_share_to_planes(products, BITS);
    for (size_t bit = BITS; bit-- > 0;) {
        pqlab_planes_copy(products->plane[1 << bit], products->plane[bit], 1);
    }
}

PQLAB_PHASE void copy_plane(pqlab_share *products, size_t to, size_t from) {
    pqlab_planes_copy(products->plane[to], products->plane[from], 1);
}

PQLAB_PHASE void combine(pqlab_share *fields, uint32_t *rejected, pqlab_share *products,
                         const uint8_t *terms) {
    pqlab_wipe(fields->plane, (REJECTED + 1) * sizeof(pqlab_plane));
    for (size_t m = 1; m < VALUES; m++) {
        for (unsigned rest = terms[m]; rest != 0; rest &= rest - 1) {
            uint32_t *sum = fields->plane[__builtin_ctz(rest)];
#pragma GCC unroll 8
            for (size_t i = 0; i < PQLAB_PLANE_WORDS; i++) {
                sum[i] ^= products->plane[m][i];
            }
        }
    }
    pqlab_planes_copy(products->pair, fields->plane[REJECTED], 1);
    pqlab_share_from_planes(products, 1);
    pqlab_share_pack((uint8_t *)rejected, products, 1);
    pqlab_share_from_planes(fields, BITS);
}

pqlab_status pqlab_masked_short(pqlab_masked_poly *fields, pqlab_masked_secret *rejected,
                                const uint8_t *in0, const uint8_t *in1, unsigned eta,
                                const pqlab_random *masks) {
    pqlab_masked_poly products;
    pqlab_plane fresh[GATES];
    uint8_t terms[VALUES];
    const pqlab_status status = pqlab_masked_draw(fresh, sizeof fresh, masks);
    if (status == PQLAB_OK) {
        pqlab_plane *plane = products.share[0].plane;
        find_terms(terms, eta);
        PQLAB_RUN(load(&products.share[0], in0));
        PQLAB_RUN(load(&products.share[1], in1));
        for (size_t m = 1, gate = 0; m < VALUES; m++) {
            const size_t higher = m & (m - 1);
            if (higher != 0) {
                PQLAB_EACH_SHARE(i, copy_plane(&products.share[i], m, higher));
                pqlab_masked_and(plane[m], plane[m - higher], fresh[gate++]);
            }
        }
        PQLAB_EACH_SHARE(i,
                         combine(&fields->share[i], rejected->share[i], &products.share[i], terms));
        pqlab_audit_debit(masks, in0, in1, PQLAB_SHORT_INPUT_BYTES);
    }
    pqlab_wipe(&products, sizeof products);
    pqlab_wipe(fresh, sizeof fresh);
    return status;
}

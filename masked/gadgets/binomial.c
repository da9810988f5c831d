/* With its negative half complemented, a sample is the count of its 2 eta bits, less eta.
 *
 * A tree of full adders counts them in planes, and takes in one bit of a random k-bit number r at
 * each of its k levels: count + r = a + 2^k b. The low bits a are uniform, so their shares may be
 * joined. That leaves count = a - r + 2^k b, with a in share 0, r in share 1 and only the bit b in
 * Boolean shares: a single lift, whatever eta is. */
#include "masked/gadgets/binomial.h"

#include "kernels/ct.h"
#include "masked/gadgets/audit.h"
#include "masked/gadgets/gates.h"
#include "masked/gadgets/lift.h"

enum {
    MAX_LEVELS = 4,
    MAX_ADDERS = 5 + 3 + 2 + 1,
    ZERO = 2 * PQLAB_BINOMIAL_MAX_ETA, /* a plane of zeros, which makes a half adder */
    SUMS = ZERO + 1,                   /* one plane for each level: first r, then a */
};

PQLAB_PHASE void load_share0(pqlab_share *share, const uint8_t *in, unsigned eta, size_t levels) {
    pqlab_share_unpack_planes(share, in, 2 * eta);
    for (pqlab_plane *plane = share->plane + eta; plane < share->plane + (size_t)2 * eta; plane++) {
#pragma GCC unroll 8
        for (size_t i = 0; i < PQLAB_PLANE_WORDS; i++) {
            (*plane)[i] = ~(*plane)[i];
        }
    }
    pqlab_wipe(share->plane + ZERO, (1 + levels) * sizeof(pqlab_plane));
}

PQLAB_PHASE void load_share1(pqlab_share *share, const uint8_t *in, unsigned eta, const uint32_t *r,
                             size_t levels) {
    pqlab_share_unpack_planes(share, in, 2 * eta);
    pqlab_wipe(share->plane + ZERO, sizeof(pqlab_plane));
    pqlab_planes_copy(share->plane[SUMS], r, levels);
}

/* All of share 0, and share 1 of the sums, in which each bit is hidden by one of r. */
PQLAB_PHASE void join_sums(pqlab_share *share0, const pqlab_share *share1, size_t levels) {
    for (size_t level = 0; level < levels; level++) {
#pragma GCC unroll 8
        for (size_t i = 0; i < PQLAB_PLANE_WORDS; i++) {
            share0->plane[1 + level][i] =
                share0->plane[SUMS + level][i] ^ share1->plane[SUMS + level][i];
        }
    }
    pqlab_share_from_planes(share0, (unsigned)(1 + levels));
}

PQLAB_PHASE void keep_r(pqlab_share *share1, const uint32_t *r, size_t levels) {
    pqlab_planes_copy(share1->plane[1], r, levels);
    pqlab_share_from_planes(share1, (unsigned)(1 + levels));
}

/* A level adds the planes `stride` apart in pairs, and each carry replaces the first of its pair.
 * So b ends in plane 0. */
static void add_up(pqlab_plane *plane, size_t inputs, pqlab_plane *fresh) {
    for (size_t stride = 1, sum = SUMS; stride < inputs; stride *= 2, sum++) {
        for (size_t first = 0; first < inputs; first += 2 * stride) {
            const size_t second = first + stride < inputs ? first + stride : ZERO;
            pqlab_masked_add(plane[sum], plane[first], plane[second], *fresh++);
        }
    }
}

/* Not inlined, so that its buffer does not add to the lift's. */
__attribute__((noinline)) pqlab_status pqlab_masked_binomial_count(pqlab_masked_poly *poly,
                                                                   const uint8_t *in0,
                                                                   const uint8_t *in1, unsigned eta,
                                                                   const pqlab_random *masks) {
    /* A skipped push in a callee changes the registers that it restores, and a count that has lost
     * eta or its levels can be a constant. So they must still agree with this at the end. */
    const volatile unsigned eta_at_first = eta;
    const size_t levels = pqlab_binomial_levels(eta);
    size_t adders = 0;
    for (size_t level = 0; level < levels; level++) {
        adders += ((eta - 1) >> level) + 1;
    }
    pqlab_plane random[MAX_LEVELS + MAX_ADDERS]; /* r, then a plane for each adder */
    const size_t random_bytes = (levels + adders) * sizeof *random;
    pqlab_status status = pqlab_masked_draw(random, random_bytes, masks);
    if (status == PQLAB_OK) {
        PQLAB_RUN(load_share0(&poly->share[0], in0, eta, levels));
        PQLAB_RUN(load_share1(&poly->share[1], in1, eta, random[0], levels));
        add_up(poly->share[0].plane, (size_t)2 * eta, random + levels);
        pqlab_audit_filled(masks, poly->share[0].plane + SUMS, 0);
        PQLAB_RUN(join_sums(&poly->share[0], &poly->share[1], levels));
        PQLAB_RUN(keep_r(&poly->share[1], random[0], levels));
        pqlab_audit_debit(masks, in0, in1, (size_t)64 * eta);
        pqlab_audit_filled(masks, poly->share, 1);
        if (eta != eta_at_first || levels != pqlab_binomial_levels(eta_at_first)) {
            status = PQLAB_ERROR_FAULT;
        }
    }
    pqlab_wipe(random, random_bytes);
    return status;
}

pqlab_status pqlab_masked_binomial(pqlab_masked_poly *out, const uint8_t *in0, const uint8_t *in1,
                                   unsigned eta, uint32_t modulus, const pqlab_random *masks) {
    PQLAB_TRY(pqlab_masked_binomial_count(out, in0, in1, eta, masks));
    pqlab_audit_used(masks, out->share);
    PQLAB_TRY(pqlab_masked_lift(out, 1U << pqlab_binomial_levels(eta), eta, modulus, masks));
    pqlab_audit_made(masks, out->share, 1);
    return PQLAB_OK;
}

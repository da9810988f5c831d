/* With a mask r, and s = 3 + 2 b_1,
 *
 *     factor (b_0 ^ b_1) = (4 factor b_0 - s (factor b_0 + r)) + (factor b_1 + s r).
 *
 * Multiplying by s permutes 0..m-1, so s (factor b_0 + r) is uniform whatever the bits are. It may
 * join either share in a phase, as long as r stays away.
 *
 * A sign in the place of s would do as well at first order. But a sign, or a mask that chooses, is
 * a word of all ones or all zeros, from which one trace gives the share. 3 and 5 weigh the same. */
#include "masked/gadgets/lift.h"

#include "kernels/ct.h"
#include "kernels/q3329.h"
#include "masked/gadgets/lift_phases.h"
#include "masked/gadgets/modular.h"

pqlab_status pqlab_masked_lift(pqlab_masked_poly *poly, uint32_t factor, uint32_t offset,
                               uint32_t modulus, const pqlab_random *masks) {
    const uint32_t reciprocal =
        modulus == PQLAB_Q3329 ? UINT32_MAX / PQLAB_Q3329 + 1 : pqlab_reciprocal(modulus, 32);
    pqlab_lift_constants c = {modulus, factor, offset, reciprocal, 0, 0};
    c.fourfold = pqlab_lift_reduce(4 * factor, &c);
    pqlab_share mask;
    pqlab_share hidden;
    const pqlab_status status = pqlab_masked_draw(&mask, sizeof mask, masks);
    if (status == PQLAB_OK) {
        PQLAB_RUN_KERNEL(pqlab_lift_hide(&hidden, &mask, &poly->share[0], &c));
        PQLAB_RUN_KERNEL(pqlab_lift_scale(&hidden, &poly->share[1], &c));
        PQLAB_RUN_KERNEL(pqlab_lift_finish_share0(&poly->share[0], &hidden, &c));
        PQLAB_RUN_KERNEL(pqlab_lift_finish_share1(&poly->share[1], &mask, &c));
    }
    pqlab_wipe(&mask, sizeof mask);
    pqlab_wipe(&hidden, sizeof hidden);
    return status;
}

/* Calls whose arguments lie within one buffer, and inline functions. */
#include "masked/gadgets/gates.h"
#include "masked/gadgets/modular.h"
#include "masked/gadgets/release.h"

typedef void (*three_planes)(uint32_t *, const uint32_t *, const uint32_t *);
typedef void (*four_planes)(uint32_t *, uint32_t *, const uint32_t *, const uint32_t *);

/* Calls a gate on the first planes of `poly`. */
void support_gate(uintptr_t gate, size_t operands, pqlab_masked_poly *poly, const uint32_t *fresh) {
    pqlab_plane *plane = poly->share[0].plane;
#ifdef __thumb__
    gate |= 1;
#endif
    if (operands == 2) {
        ((three_planes)gate)(plane[0], plane[1], fresh);
    } else {
        ((four_planes)gate)(plane[0], plane[1], plane[2], fresh);
    }
}

pqlab_status support_release(uint8_t *out, uint8_t *shares, size_t length, uint32_t modulus,
                             const pqlab_random *masks) {
    return pqlab_masked_release(PQLAB_RELEASE_EXPORT, out, shares, shares + length, length, modulus,
                                masks);
}

uint32_t support_pair_mask(uint32_t random, uint32_t modulus) {
    return pqlab_pair_mask(random, modulus);
}

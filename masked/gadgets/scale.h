/* The first step of ML-KEM's compression (convert.h), on one share and within a phase.
 *
 * What may leak: the constants. What may alias: `addend` may be `upper`.
 */
#ifndef PQLAB_MASKED_GADGETS_SCALE_H
#define PQLAB_MASKED_GADGETS_SCALE_H

#include "masked/gadgets/poly.h"

typedef struct {
    int32_t factor;
    int32_t offset;
    uint32_t wanted; /* a mask, in both halves */
} pqlab_scaling;

/* Takes each signed coefficient a of share + addend to offset + floor(factor a / 2^16). The lower
 * 16 bits go to `share`, and the wanted ones of the rest to `upper`. */
PQLAB_KERNEL(void, pqlab_share_scale,
             (pqlab_share * share, pqlab_share *upper, const pqlab_share *addend,
              const pqlab_scaling *scaling));
#define pqlab_share_scale PQLAB_CHOOSE(pqlab_share_scale)

#endif

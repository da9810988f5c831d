#include "masked/gadgets/scale.h"

#ifdef PQLAB_LAB

void pqlab_share_scale_portable(pqlab_share *share, pqlab_share *upper, const pqlab_share *addend,
                                const pqlab_scaling *scaling) {
    for (size_t i = 0; i < (size_t)2 * PQLAB_SHARE_PAIRS; i++) {
        const int16_t sum = (int16_t)(share->coefficient[i] + addend->coefficient[i]);
        const uint32_t scaled =
            (uint32_t)(((int64_t)scaling->factor * sum >> 16) + scaling->offset);
        share->coefficient[i] = (uint16_t)scaled;
        upper->coefficient[i] = (uint16_t)(scaled >> 16 & scaling->wanted);
    }
}

#endif

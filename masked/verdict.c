#include "masked/verdict.h"

#include "kernels/public.h"
#include "masked/gadgets/release.h"

PQLAB_PHASE void add_share(uint32_t *out, const uint32_t *a, const uint32_t *b, uint32_t constant) {
    for (size_t i = 0; i < PQLAB_KEM_SHARED_SECRET_BYTES / 4; i++) {
        out[i] = a[i] ^ b[i] ^ constant;
    }
}

void pqlab_masked_compare_secrets(pqlab_masked_equality *equal, const pqlab_masked_secret *a,
                                  const pqlab_masked_secret *b) {
    PQLAB_EACH_SHARE(i,
                     add_share(equal->share[i], a->share[i], b->share[i], i == 0 ? UINT32_MAX : 0));
}

pqlab_status pqlab_masked_key_verdict(pqlab_masked_equality *equal, const pqlab_random *masks) {
    uint32_t sound = 0;
    PQLAB_STAGE(COMPARE);
    PQLAB_TRY(pqlab_masked_fold(equal, masks));
    PQLAB_STAGE(RELEASE);
    PQLAB_TRY(pqlab_masked_release(PQLAB_RELEASE_KEY_CHECK, &sound, equal->share[0],
                                   equal->share[1], sizeof sound, 0, masks));
    return PQLAB_PUBLIC_WORD(KEY_FORMAT, sound) == UINT32_MAX ? PQLAB_OK : PQLAB_ERROR_KEY;
}

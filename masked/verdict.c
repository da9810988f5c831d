#include "masked/verdict.h"

#include "kernels/public.h"
#include "masked/gadgets/release.h"

pqlab_status pqlab_masked_key_verdict(pqlab_masked_equality *equal, const pqlab_random *masks) {
    uint32_t sound = 0;
    PQLAB_STAGE(COMPARE);
    PQLAB_TRY(pqlab_masked_fold(equal, masks));
    PQLAB_STAGE(RELEASE);
    PQLAB_TRY(pqlab_masked_release(PQLAB_RELEASE_KEY_CHECK, &sound, equal->share[0],
                                   equal->share[1], sizeof sound, 0, masks));
    return PQLAB_PUBLIC_WORD(KEY_FORMAT, sound) == UINT32_MAX ? PQLAB_OK : PQLAB_ERROR_KEY;
}

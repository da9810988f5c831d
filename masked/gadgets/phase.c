#include "masked/gadgets/phase.h"

pqlab_status pqlab_masked_draw(void *out, size_t length, const pqlab_random *source) {
    int failed;
    PQLAB_RUN(failed = source->fill(source->context, out, length));
    return failed ? PQLAB_ERROR_RANDOM : PQLAB_OK;
}

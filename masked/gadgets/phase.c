#include "masked/gadgets/phase.h"

/* A phase of its own, since link-time optimisation could inline the source. */
PQLAB_PHASE int fill(void *out, size_t length, const pqlab_random *source) {
    return source->fill(source->context, out, length);
}

pqlab_status pqlab_masked_draw(void *out, size_t length, const pqlab_random *source) {
    int failed;
    PQLAB_RUN(failed = fill(out, length, source));
    return failed ? PQLAB_ERROR_RANDOM : PQLAB_OK;
}

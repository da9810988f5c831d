#include "masked/sink.h"

#include <pqlab/lab.h>

#include "kernels/ct.h"
#include "masked/gadgets/audit.h"
#include "masked/gadgets/tape.h"

enum { MAX_PACKED_BYTES = 32 * 11 };

/* Not inlined, so that its buffers do not add to the comparison's. */
__attribute__((noinline)) static pqlab_status release_planes(pqlab_release tag, uint8_t *out,
                                                             pqlab_masked_poly *poly,
                                                             unsigned width,
                                                             const pqlab_random *masks) {
    _Alignas(uint32_t) uint8_t packed[2][MAX_PACKED_BYTES];
    pqlab_masked_pack_planes(packed[0], packed[1], poly, width);
    const pqlab_status status =
        pqlab_masked_release(tag, out, packed[0], packed[1], (size_t)32 * width, 0, masks);
    pqlab_audit_credit_public(masks, out, (size_t)32 * width);
    pqlab_wipe(packed, sizeof packed);
    return status;
}

static pqlab_status put_once(pqlab_masked_sink *sink, const pqlab_masked_recipe *recipe,
                             const pqlab_random *recipe_masks, const pqlab_random *masks) {
    const size_t bytes = (size_t)32 * recipe->width;
    PQLAB_TRY(recipe->make(recipe, recipe_masks));
    if (sink->out) {
        PQLAB_STAGE(RELEASE);
        sink->out += bytes;
        return release_planes(sink->tag, sink->out - bytes, recipe->poly, recipe->width, masks);
    }
    PQLAB_STAGE(COMPARE);
    sink->expected += bytes;
    return pqlab_masked_compare(sink->equal, recipe->poly, sink->expected - bytes, recipe->width,
                                masks);
}

static pqlab_status put_again(pqlab_masked_digest *digest, const pqlab_masked_recipe *recipe,
                              const pqlab_random *masks) {
    pqlab_wipe(recipe->poly, sizeof *recipe->poly);
    PQLAB_TRY(recipe->make(recipe, masks));
    PQLAB_STAGE(COMPARE);
    pqlab_masked_digest_add(digest, recipe->poly, recipe->width);
    return PQLAB_OK;
}

#ifdef PQLAB_PROFILE_STACK

static pqlab_status put_twice(pqlab_masked_sink *sink, const pqlab_masked_recipe *recipe,
                              const pqlab_random *masks) {
    PQLAB_TRY(put_once(sink, recipe, masks, masks));
    return put_again(sink->digest, recipe, masks);
}

#else

enum { TAPE_PLANES = 55 }; /* the masks of ML-KEM's v, which takes the most */

/* Not inlined, so that only decapsulation pays for the tape. */
__attribute__((noinline)) static pqlab_status
put_twice(pqlab_masked_sink *sink, const pqlab_masked_recipe *recipe, const pqlab_random *masks) {
    pqlab_plane planes[TAPE_PLANES];
    pqlab_mask_tape tape;
    pqlab_mask_tape_start(&tape, planes, TAPE_PLANES, masks);
    pqlab_status status = put_once(sink, recipe, &tape.masks, masks);
    if (status == PQLAB_OK) {
        pqlab_mask_tape_rewind(&tape);
        status = put_again(sink->digest, recipe, &tape.masks);
    }
    pqlab_mask_tape_wipe(&tape);
    return status;
}

#endif

pqlab_status pqlab_masked_sink_put(pqlab_masked_sink *sink, const pqlab_masked_recipe *recipe,
                                   const pqlab_random *masks) {
    const pqlab_status status =
        sink->digest ? put_twice(sink, recipe, masks) : put_once(sink, recipe, masks, masks);
    pqlab_wipe(recipe->poly, sizeof *recipe->poly);
    return status;
}

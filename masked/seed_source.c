#include "masked/seed_source.h"

#include <pqlab/lab.h>
#include <pqlab/masked_seed.h>

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "kernels/public.h"
#include "masked/arguments.h"
#include "masked/gadgets/audit.h"

enum { PART_BYTES = 32 };

/* Runs as a phase, like any source. */
static int serve(void *context, uint8_t *out, size_t length) {
    pqlab_masked_seed *seed = context;
    const uint8_t *share = (const uint8_t *)seed->share[seed->draws % 2];
    pqlab_copy(out, share + seed->draws / 2 * PART_BYTES, length);
    seed->draws++;
    return 0;
}

bool pqlab_masked_is_seed(const pqlab_random *coins) {
    return coins->fill == serve;
}

/* A stored share is the same in every call, so it is loaded once and never stored unmasked.
 * `blank` has a bit for "all zeros" and one for "all ones", and keeps those that hold. */
PQLAB_PHASE void add_mask(uint32_t *out, const uint32_t *mask, const uint8_t *in, size_t bytes,
                          uint32_t *blank) {
    uint32_t ones = 0;
    uint32_t zeros = 0;
    for (size_t i = 0; i < bytes / 4; i++) {
        const uint32_t word = pqlab_load32(in + 4 * i);
        out[i] = mask[i] ^ word;
        ones |= word;
        zeros |= ~word;
    }
    *blank &= ~((pqlab_ct_nonzero(ones) & 1) | (pqlab_ct_nonzero(zeros) & 2));
}

/* Each share is read whole, in one phase. Read in parts, an unaligned share 1 would end on the word
 * where share 0 goes on, and the two would meet on a bus that is not cleared (phase.h). */
pqlab_status pqlab_masked_seed_read(pqlab_masked_seed *seed, const uint8_t *in0, const uint8_t *in1,
                                    size_t bytes, const pqlab_random *masks) {
    seed->coins.fill = serve;
    seed->coins.context = seed;
    seed->draws = 0;
    PQLAB_STAGE(REFRESH);
    PQLAB_TRY(pqlab_masked_draw(seed->share[1], bytes, masks));
    uint32_t blank = 3;
    PQLAB_RUN(add_mask(seed->share[0], seed->share[1], in0, bytes, &blank));
    PQLAB_RUN(add_mask(seed->share[1], seed->share[1], in1, bytes, &blank));
    blank = PQLAB_PUBLIC_WORD(KEY_FORMAT, blank);
    pqlab_audit_count(masks, blank - pqlab_masked_seed_receipt(in0, in1));
    if (blank != 0) {
        return PQLAB_ERROR_KEY;
    }
    pqlab_audit_credit(masks, seed->share[0], seed->share[1], bytes);
    return PQLAB_OK;
}

pqlab_status pqlab_masked_seed_refresh(uint8_t *seed0, uint8_t *seed1, size_t seed_bytes,
                                       const pqlab_random *masks) {
    if (!pqlab_are_seed_shares(seed0, seed1, seed_bytes) || seed_bytes == 0 ||
        seed_bytes % PART_BYTES != 0 || seed_bytes > PQLAB_MASKED_MAX_SEED_BYTES ||
        !pqlab_is_source(masks)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_mask_watch watch;
    PQLAB_TRY(pqlab_mask_watch_start(&watch, masks));
    pqlab_masked_seed seed;
    const pqlab_status status =
        pqlab_masked_seed_read(&seed, seed0, seed1, seed_bytes, &watch.masks);
    if (status == PQLAB_OK) {
        pqlab_masked_copy(seed0, seed.share[0], seed_bytes);
        pqlab_masked_copy(seed1, seed.share[1], seed_bytes);
    }
    pqlab_wipe(&seed, sizeof seed);
    return pqlab_mask_watch_end(&watch, status);
}

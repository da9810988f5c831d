#include "masked/gadgets/renew.h"

#include <pqlab/lab.h>

#include "kernels/bits.h"
#include "kernels/ct.h"
#include "kernels/public.h"
#include "masked/gadgets/poly.h"

enum { MOST_WORDS = 8 * 13, BLOCK_WORDS = 8 };

void pqlab_remask_bits(pqlab_key_word *out, const pqlab_key_word *in, const uint32_t *random,
                       size_t bytes, uint32_t share) {
    (void)share;
    for (size_t i = 0; i < bytes / 4; i++) {
        out[i] = in[i] ^ random[i];
    }
}

static uint32_t differ(const pqlab_key_word *a, const pqlab_key_word *b, size_t bytes) {
    uint32_t found = 0;
    for (const pqlab_key_word *end = a + bytes / 4; a < end; a += BLOCK_WORDS, b += BLOCK_WORDS) {
        PQLAB_UNROLLED
        for (size_t i = 0; i < BLOCK_WORDS; i++) {
            found |= a[i] ^ b[i];
        }
    }
    return pqlab_ct_nonzero(found);
}

typedef struct {
    pqlab_key_part part[2];
    size_t planes; /* in each share of the part */
    uint8_t *volatile key[2];
    uint32_t random[PQLAB_SHARE_PAIRS];
    uint32_t next[2][MOST_WORDS];
    uint32_t again[MOST_WORDS];
} workspace;

/* Each step finds its own arguments, so a wrong one spoils that step alone. */

PQLAB_PHASE void remask(uint32_t *out, const workspace *work, size_t pass, uint32_t share) {
    const pqlab_key_part *part = &work->part[pass];
    part->remask(out, (const pqlab_key_word *)part->share[share], work->random, part->bytes, share);
}

PQLAB_PHASE uint32_t passes_differ(workspace *work, size_t share) {
    const size_t bytes = work->part[1].bytes;
    const uint32_t found = differ(work->again, work->next[share], bytes);
    pqlab_wipe(work->again, bytes);
    return found;
}

/* The arguments are loaded into registers that a phase has cleared. So without one of them the copy
 * is empty, wrong or a crash, but never too long. */
PQLAB_TEMPLATE void write_share(const volatile workspace *work, size_t share) {
    PQLAB_RUN_KERNEL(pqlab_planes_copy((pqlab_key_word *)work->part[0].share[share],
                                       (const uint32_t *)work->next[share], work->planes));
}

PQLAB_PHASE uint32_t was_miswritten(const workspace *work, size_t share) {
    const pqlab_key_part *part = &work->part[1];
    /* Not a tail call: skipped, that would run on into the next function with the key at hand. */
    return pqlab_ct_barrier(
        differ((const pqlab_key_word *)part->share[share], work->next[share], part->bytes));
}

PQLAB_TEMPLATE bool is_spoilt(workspace *work, uint32_t share) {
    uint32_t found;
    PQLAB_RUN(remask(work->next[share], work, 0, share));
    PQLAB_RUN(remask(work->again, work, 1, share));
    PQLAB_RUN(found = passes_differ(work, share));
    return PQLAB_PUBLIC_WORD(FAULT, found) != 0;
}

/* Nothing returns early between the two shares. */
PQLAB_TEMPLATE void commit(const workspace *work) {
    uint32_t found[2];
    write_share(work, 0);
    write_share(work, 1);
    PQLAB_RUN(found[0] = was_miswritten(work, 0));
    PQLAB_RUN(found[1] = was_miswritten(work, 1));
    if (PQLAB_PUBLIC_WORD(FAULT, found[0] | found[1])) {
        write_share(work, 0);
        write_share(work, 1);
    }
}

__attribute__((noinline)) static pqlab_status renew_part(workspace *work,
                                                         const pqlab_random *masks) {
    const pqlab_key_part *part = work->part;
    work->planes = part[0].bytes / sizeof(pqlab_plane);
    if (pqlab_ct_differ((const uint8_t *)&part[0], (const uint8_t *)&part[1], sizeof *part) ||
        work->planes * sizeof(pqlab_plane) != part[1].bytes) {
        return PQLAB_ERROR_FAULT;
    }
    PQLAB_TRY(pqlab_masked_draw(work->random, part->random_bytes, masks));
    if (is_spoilt(work, 0) || is_spoilt(work, 1)) {
        return PQLAB_ERROR_FAULT;
    }
    commit(work);
    return PQLAB_OK;
}

pqlab_status pqlab_masked_renew(pqlab_key_parts *parts, const void *set, uint8_t *key,
                                const pqlab_random *masks) {
    workspace work;
    pqlab_status status = PQLAB_OK;
    work.key[0] = key;
    work.key[1] = key;
    PQLAB_STAGE(REFRESH);
    for (size_t index = 0; status == PQLAB_OK; index++) {
        pqlab_wipe(work.part, sizeof work.part);
        parts(&work.part[0], set, work.key[0], index);
        parts(&work.part[1], set, work.key[1], index);
        if (work.part[0].bytes == 0 && work.part[1].bytes == 0) {
            break;
        }
        status = renew_part(&work, masks);
    }
    pqlab_wipe(&work, sizeof work);
    return status;
}

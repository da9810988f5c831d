/* What the library needs of its caller in `pqlab fault`, which enters a public function directly.
 * No fault strikes a function whose name starts with caller_. */
#include <pqlab/lab.h>
#include <pqlab/random.h>
#include <pqlab/sig.h>

#include "kernels/bytes.h"

/* The host seeds these. A word depends on how many came before it, and never on time. */
uint32_t caller_coins_state;
uint32_t caller_masks_state;

/* MurmurHash3's finaliser of a Weyl sequence, so no word repeats. checks/faults/caller.py has the
 * same. */
static int caller_fill(void *context, uint8_t *out, size_t length) {
    uint32_t *state = context;
    uint32_t count = *state;
    for (size_t at = 0; at < length; at += 4) {
        uint32_t word = count += 0x9e3779b9;
        word = (word ^ word >> 16) * 0x85ebca6b;
        word = (word ^ word >> 13) * 0xc2b2ae35;
        word ^= word >> 16;
        if (length - at >= 4) {
            pqlab_store32(out + at, word);
            continue;
        }
        for (size_t i = at; i < length; i++, word >>= 8) {
            out[i] = (uint8_t)word;
        }
    }
    *state = count;
    return 0;
}

/* So many draws succeed, and all later ones fail without writing. */
uint32_t caller_sound_draws;

static int caller_fill_until_failure(void *context, uint8_t *out, size_t length) {
    if (caller_sound_draws == 0) {
        return 1;
    }
    caller_sound_draws--;
    return caller_fill(context, out, length);
}

/* So many draws are sound, and all later ones are the same. */
static int caller_fill_until_stuck(void *context, uint8_t *out, size_t length) {
    if (caller_sound_draws > 0) {
        return caller_fill_until_failure(context, out, length);
    }
    uint32_t stuck = 0;
    return caller_fill(&stuck, out, length);
}

const pqlab_random caller_stuck_coins = {caller_fill_until_stuck, &caller_coins_state};
const pqlab_random caller_failing_coins = {caller_fill_until_failure, &caller_coins_state};
const pqlab_random caller_coins = {caller_fill, &caller_coins_state};
const pqlab_random caller_masks = {caller_fill, &caller_masks_state};

/* Verifies a message in two pieces, and gives the first error. */
pqlab_status caller_verify_in_pieces(const pqlab_sig *sig, const uint8_t *signature,
                                     size_t signature_bytes, const uint8_t *first,
                                     size_t first_bytes, const uint8_t *second, size_t second_bytes,
                                     const uint8_t *key, size_t key_bytes) {
    pqlab_sig_hash hash;
    uint8_t mu[PQLAB_SIG_MU_BYTES];
    pqlab_status status = pqlab_sig_hash_start(sig, &hash, NULL, 0, key, key_bytes);
    if (status == PQLAB_OK) {
        status = pqlab_sig_hash_update(&hash, first, first_bytes);
    }
    if (status == PQLAB_OK) {
        status = pqlab_sig_hash_update(&hash, second, second_bytes);
    }
    if (status == PQLAB_OK) {
        status = pqlab_sig_hash_finish(&hash, mu);
    }
    if (status == PQLAB_OK) {
        status = pqlab_sig_verify_mu(sig, signature, signature_bytes, mu, key, key_bytes);
    }
    return status;
}

/* checks/faults/forgeries.py puts this in the place of a comparison. It finds no difference, and
 * keeps the computed polynomial: `origin` plus four times the received part's address says where.
 */
struct {
    uintptr_t origin;
    size_t words;
} caller_records;

uint32_t caller_record(const uint8_t *received, const uint32_t *computed) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    uint32_t *record = (uint32_t *)(caller_records.origin + 4 * (uintptr_t)received);
    for (size_t i = 0; i < caller_records.words; i++) {
        record[i] = computed[i];
    }
    return 0;
}

#ifdef PQLAB_LAB
/* A second build has the markers. It is never faulted, and only tells where the stages begin. */
#define NAME(identifier, name) name " "
const char caller_stage_names[] = PQLAB_STAGES(NAME);
volatile uint32_t caller_stage;

void pqlab_lab_stage(pqlab_stage stage) {
    caller_stage = stage;
}
#endif

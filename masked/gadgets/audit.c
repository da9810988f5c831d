/* A checksum is the XOR of all words. It is linear, so each share is summed in a phase of its own,
 * and the two sums are equal again once every secret has been debited. */
#include "masked/gadgets/audit.h"

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "kernels/proof.h"
#include "kernels/public.h"

enum {
    GLIMPSE_WORDS = PQLAB_AUDIT_GLIMPSE_WORDS,
    LANE_BYTES = 8,
    UNCLOSED = 1 << 20, /* more than any operation credits */
};

/* A share's words, whatever type it was written as. Volatile, so that they are read upwards. */
typedef const volatile uint32_t __attribute__((may_alias)) share_word;

/* An audit begins with its watch. */
__attribute__((always_inline)) static inline pqlab_audit *audit_of(const pqlab_random *masks) {
    if (masks->fill != pqlab_mask_watch_fill) {
        return NULL;
    }
    const pqlab_mask_watch *watch = masks->context;
    return watch->role == PQLAB_MASK_WATCH_AUDITED ? masks->context : NULL;
}

static inline uint32_t rotate(uint32_t word, size_t bits) {
    return word << bits % 32 | word >> (32 - bits) % 32;
}

bool pqlab_audit_start(pqlab_audit *audit, const pqlab_random *source) {
    pqlab_wipe(audit, sizeof *audit);
    audit->open = UNCLOSED;
    const pqlab_status status = pqlab_mask_watch_start(&audit->watch, source);
    audit->watch.role = PQLAB_MASK_WATCH_AUDITED;
    return status == PQLAB_OK;
}

void pqlab_audit_count(const pqlab_random *masks, uint32_t amount) {
    pqlab_audit *audit = audit_of(masks);
    if (audit) {
        audit->open += amount;
    }
}

void pqlab_audit_close(const pqlab_random *masks) {
    pqlab_audit_count(masks, 0U - UNCLOSED);
}

/* Enters the checksum once for each set bit of `turns`, rotated by that bit's number. */
PQLAB_PHASE void enter_share(uint32_t *sum, share_word *share, size_t bytes, uint32_t turns) {
    uint32_t checksum = 0;
    for (size_t left = bytes / 16; left > 0; left--, share += 4) {
        checksum ^= share[0];
        checksum ^= share[1];
        checksum ^= share[2];
        checksum ^= share[3];
    }
    for (; turns != 0; turns &= turns - 1) {
        *sum ^= rotate(checksum, (size_t)__builtin_ctz(turns));
    }
}

static void enter(const pqlab_random *masks, const void *share0, const void *share1, size_t bytes,
                  uint32_t amount) {
    pqlab_audit *audit = audit_of(masks);
    if (audit) {
        PQLAB_RUN(enter_share(&audit->secret[0], share0, bytes, 1));
        PQLAB_RUN(enter_share(&audit->secret[1], share1, bytes, 1));
        audit->open += amount;
    }
}

void pqlab_audit_credit(const pqlab_random *masks, const void *share0, const void *share1,
                        size_t bytes) {
    enter(masks, share0, share1, bytes, (uint32_t)bytes);
}

void pqlab_audit_debit(const pqlab_random *masks, const void *share0, const void *share1,
                       size_t bytes) {
    enter(masks, share0, share1, bytes, 0U - (uint32_t)bytes);
}

static void enter_public(const pqlab_random *masks, const uint8_t *value, size_t bytes,
                         uint32_t amount) {
    pqlab_audit *audit = audit_of(masks);
    if (audit) {
        uint32_t checksum = 0;
        uint32_t any = 0;
        for (size_t left = bytes / 16; left > 0; left--, value += 16) {
            const uint32_t first = pqlab_load32(value);
            any |= first;
            checksum ^= first ^ pqlab_load32(value + 4) ^ pqlab_load32(value + 8) ^
                        pqlab_load32(value + 12);
        }
        audit->published ^= checksum;
        audit->flaws |= ~pqlab_ct_nonzero(any | checksum);
        audit->open += amount;
    }
}

void pqlab_audit_credit_public(const pqlab_random *masks, const uint8_t *value, size_t bytes) {
    enter_public(masks, value, bytes, (uint32_t)bytes);
}

void pqlab_audit_debit_public(const pqlab_random *masks, const uint8_t *value, size_t bytes) {
    enter_public(masks, value, bytes, 0U - (uint32_t)bytes);
}

void pqlab_audit_plan_nonces(const pqlab_random *masks, const pqlab_masked_secret *seed,
                             size_t count, size_t nonces) {
    pqlab_audit *audit = audit_of(masks);
    if (!audit) {
        return;
    }
    /* The credit that the seed has already is that of nonce 0. */
    const uint32_t turns = UINT32_MAX >> (32 - nonces) & ~1U;
    for (size_t part = 0; part < count; part++) {
        PQLAB_EACH_SHARE(
            i, enter_share(&audit->secret[i], seed[part].share[i], sizeof *seed->share, turns));
        audit->open += (uint32_t)((nonces - 1) * sizeof *seed->share);
    }
    audit->has_nonces = true;
}

PQLAB_PHASE void remember(pqlab_audit *audit, share_word *share0, uint32_t uses) {
    uint32_t checksum = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < GLIMPSE_WORDS; i++) {
        const uint32_t word = share0[i];
        audit->mark[i] = word;
        checksum ^= word;
    }
    audit->glimpses -= uses * checksum;
    audit->open -= uses;
}

PQLAB_PHASE void inspect(pqlab_audit *audit, share_word *share0, uint32_t uses, bool ignores_mark) {
    uint32_t checksum = 0;
    uint32_t any = 0;
    uint32_t change = ignores_mark;
#pragma GCC unroll 16
    for (size_t i = 0; i < GLIMPSE_WORDS; i++) {
        const uint32_t word = share0[i];
        checksum ^= word;
        any |= word;
        change |= word ^ audit->mark[i];
    }
    audit->flaws |= ~(pqlab_ct_nonzero(any) & pqlab_ct_nonzero(change));
    audit->glimpses += uses * checksum;
    audit->open += uses;
}

void pqlab_audit_mark(const pqlab_random *masks, const void *share0) {
    pqlab_audit *audit = audit_of(masks);
    if (audit) {
        PQLAB_RUN(remember(audit, share0, 0));
    }
}

void pqlab_audit_used(const pqlab_random *masks, const void *share0) {
    pqlab_audit *audit = audit_of(masks);
    if (audit) {
        PQLAB_RUN(remember(audit, share0, 1));
    }
}

void pqlab_audit_made(const pqlab_random *masks, const void *share0, size_t uses) {
    pqlab_audit *audit = audit_of(masks);
    if (audit) {
        PQLAB_RUN(inspect(audit, share0, (uint32_t)uses, false));
    }
}

void pqlab_audit_filled(const pqlab_random *masks, const void *share0, size_t uses) {
    pqlab_audit *audit = audit_of(masks);
    if (audit) {
        PQLAB_RUN(inspect(audit, share0, (uint32_t)uses, true));
    }
}

void pqlab_audit_stored(const pqlab_random *masks, pqlab_share *scratch, const uint8_t *packed,
                        unsigned width) {
    PQLAB_RUN(pqlab_share_unpack(scratch, packed, width));
    pqlab_audit_used(masks, scratch);
}

/* The state's bits are in another order, but the same in every lane. */
PQLAB_PHASE void enter_lanes(uint32_t *sum, const uint32_t *lanes, size_t bytes, size_t turn) {
    uint32_t lane[2] = {0, 0};
    uint32_t words[2];
    for (size_t left = bytes / LANE_BYTES; left > 0; left--, lanes += 2) {
        lane[0] ^= lanes[0];
        lane[1] ^= lanes[1];
    }
    pqlab_keccak_extract_lanes((uint8_t *)words, lane, 1);
    *sum ^= rotate(words[0] ^ words[1], turn);
}

/* Remembers share 0 of a state. Gives zero if that is as it was last time. */
static inline uint32_t follow_state(pqlab_audit *audit, share_word *share0) {
    uint32_t change = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < PQLAB_AUDIT_STATE_WORDS; i++) {
        const uint32_t word = share0[i];
        change |= word ^ audit->state[i];
        audit->state[i] = word;
    }
    return change;
}

/* With a nonce it also enters the byte after the seed, which share 0 must cancel. */
PQLAB_PHASE void enter_absorbed(pqlab_audit *audit, const pqlab_masked_keccak *state, size_t share,
                                size_t bytes, const uint8_t *nonce) {
    enter_lanes(&audit->secret[share], state->share[share], bytes, nonce ? *nonce : 0);
    if (nonce) {
        _Alignas(uint32_t) uint8_t tail[LANE_BYTES];
        pqlab_keccak_extract_lanes(tail, state->share[share] + bytes / 4, 1);
        audit->secret[share] ^= share == 0 ? tail[0] ^ *nonce : tail[0];
    }
    if (share == 0) {
        follow_state(audit, state->share[0]);
    }
}

void pqlab_audit_absorbed(const pqlab_random *masks, const pqlab_masked_sponge *sponge,
                          size_t bytes, const uint8_t *tail, size_t tail_bytes) {
    pqlab_audit *audit = audit_of(masks);
    if (audit) {
        const bool has_nonce = audit->has_nonces && (tail_bytes == 1 || tail_bytes == 2);
        PQLAB_EACH_SHARE(i,
                         enter_absorbed(audit, &sponge->state, i, bytes, has_nonce ? tail : NULL));
        audit->open += (uint32_t)(sponge->position - sponge->rate - bytes);
        audit->sponge = sponge;
    }
}

/* A run that starts a block comes after a permutation, which has changed the state. */
PQLAB_PHASE void enter_squeezed(pqlab_audit *audit, const uint32_t *share0, size_t at, size_t run) {
    if (at == 0) {
        audit->flaws |= ~pqlab_ct_nonzero(follow_state(audit, share0));
    }
    enter_lanes(&audit->secret[0], share0 + at / 4, run, 0);
}

void pqlab_audit_squeeze(const pqlab_random *masks, pqlab_masked_sponge *sponge, uint8_t *out0,
                         uint8_t *out1, size_t bytes) {
    pqlab_audit *audit = audit_of(masks);
    if (!audit) {
        pqlab_masked_sponge_squeeze(sponge, out0, out1, bytes);
        return;
    }
    audit->open += (uint32_t)(sponge != audit->sponge);
    for (size_t done = 0, run; done < bytes; done += run) {
        const size_t at = sponge->position == sponge->rate ? 0 : sponge->position;
        run = bytes - done < sponge->rate - at ? bytes - done : sponge->rate - at;
        pqlab_masked_sponge_squeeze(sponge, out0 + done, out1 + done, run);
        PQLAB_RUN(enter_squeezed(audit, sponge->state.share[0], at, run));
        PQLAB_RUN(enter_lanes(&audit->secret[1], sponge->state.share[1] + at / 4, run, 0));
        audit->open += (uint32_t)(sponge->position - at);
    }
}

/* Without a fault this is zero whatever the secrets are, so the join releases nothing. */
PQLAB_PHASE uint32_t is_unbalanced(const pqlab_audit *audit) {
    return pqlab_ct_nonzero((audit->secret[0] ^ audit->secret[1]) | audit->published |
                            audit->glimpses | audit->flaws);
}

/* A skipped call leaves any word as the status, and its low byte may be that of PQLAB_OK. */
static inline uint32_t verdict_of(uint32_t status, uint32_t flaw) {
    return status - 1 < PQLAB_ERROR_FAULT ? status
                                          : pqlab_ct_nonzero(status | flaw) & PQLAB_ERROR_FAULT;
}

pqlab_status pqlab_audit_end(pqlab_audit *audit, pqlab_status status, void *secret_out,
                             size_t secret_bytes, void *public_out, size_t public_bytes) {
    /* After a failure the books hold a checksum of secrets, which must stay in its shares. */
    volatile uint32_t reported = status;
    volatile uint32_t flaw = audit->open;
    if ((reported | flaw) == 0) {
        uint32_t found;
        PQLAB_RUN(found = is_unbalanced(audit));
        flaw |= PQLAB_PUBLIC_WORD(FAULT, found);
    }
    pqlab_wipe(audit, sizeof *audit);
    if ((reported | flaw) != 0) {
        flaw = 1; /* in case a skipped branch has led here */
        pqlab_wipe(secret_out, secret_bytes);
        pqlab_wipe(public_out, public_bytes);
    }
    const uint32_t first = verdict_of(reported, flaw);
    return pqlab_proof_join(first, verdict_of(reported, flaw));
}

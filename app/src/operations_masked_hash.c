/* The masked SHAKE256 and KMAC256 of pqlab/masked_hash.h, through their public functions. */
#ifndef PQLAB_WITHOUT_MASKED
#include <pqlab/masked_hash.h>

#include "app/src/gadget_rows.h"
#include "masked/gadgets/phase.h"

enum { SECRET_BYTES = 32, KEYS_BYTES = 64, TAG_BYTES = 31, MOST_CUTS = 8 };

SIZE(4)
SIZE(16)
SIZE(31)
SIZE(32)
SIZE(36)
SIZE(64)

static operation_scheme scheme_at(size_t index) {
    return (operation_scheme){index == 0 ? "keccak" : NULL, NULL};
}

static pqlab_input shares_at(const operation_call *call, size_t first) {
    return pqlab_input_shares(call->buffer[first], call->buffer[first + 1], call->bytes[first]);
}

static pqlab_input public_at(const operation_call *call, size_t number) {
    return pqlab_input_public(call->buffer[number], call->bytes[number]);
}

static pqlab_status shake256(const operation_call *call) {
    enum { SECRET, CONTEXT = 2, OUT0, OUT1 };
    const pqlab_input inputs[] = {shares_at(call, SECRET), public_at(call, CONTEXT)};
    return pqlab_masked_shake256(call->buffer[OUT0], call->buffer[OUT1], KEYS_BYTES, inputs, 2,
                                 &call->masks);
}

static pqlab_status kmac256(const operation_call *call) {
    enum { SECRET, CONTEXT = 2, LABEL, OUT0, OUT1 };
    return pqlab_masked_kmac256(call->buffer[OUT0], call->buffer[OUT1], KEYS_BYTES,
                                shares_at(call, SECRET), public_at(call, CONTEXT),
                                call->buffer[LABEL], call->bytes[LABEL], &call->masks);
}

/* The classical secret comes last, as it is one buffer or two. */
enum { HYBRID_SECRET, HYBRID_CONTEXT = 2, HYBRID_CLASSICAL };

static pqlab_status combine(const operation_call *call, pqlab_input classical, size_t out) {
    const pqlab_input inputs[] = {shares_at(call, HYBRID_SECRET), classical,
                                  public_at(call, HYBRID_CONTEXT)};
    return pqlab_masked_one_step_kdf(call->buffer[out], call->buffer[out + 1], KEYS_BYTES,
                                     pqlab_input_public(NULL, 0), inputs, 3, &call->masks);
}

static pqlab_status hybrid(const operation_call *call) {
    return combine(call, shares_at(call, HYBRID_CLASSICAL), HYBRID_CLASSICAL + 2);
}

static pqlab_status hybrid_unshared(const operation_call *call) {
    return combine(call, pqlab_input_unshared(call->buffer[HYBRID_CLASSICAL], SECRET_BYTES),
                   HYBRID_CLASSICAL + 1);
}

/* The tag ends in the middle of a word, whose last byte must stay in shares. */
static pqlab_status kmac256_tag(const operation_call *call) {
    enum { SECRET, CONTEXT = 2, TAG, OUT0, OUT1 };
    pqlab_masked_hash_state hash;
    PQLAB_TRY(pqlab_masked_kmac256_start(&hash, TAG_BYTES + SECRET_BYTES, shares_at(call, SECRET),
                                         NULL, 0, &call->masks));
    PQLAB_TRY(pqlab_masked_hash_absorb(&hash, public_at(call, CONTEXT), &call->masks));
    PQLAB_TRY(pqlab_masked_hash_export(&hash, call->buffer[TAG], TAG_BYTES, &call->masks));
    return pqlab_masked_hash_squeeze(&hash, call->buffer[OUT0], call->buffer[OUT1], SECRET_BYTES);
}

/* The rows on placement hash twice, and move every value in pieces of the lengths in `cuts`. In
 * between, each piece's two shares lie back to back in `packed`, from an odd address. */
typedef struct {
    pqlab_masked_hash_state hash;
    uint8_t packed[1 + 2 * SECRET_BYTES];
} workspace;

enum { CUT_SECRET0, CUT_SECRET1, CUT_OUT0, CUT_OUT1, CUT_WORK };

static size_t work_bytes(const void *parameters) {
    (void)parameters;
    return sizeof(workspace) + _Alignof(workspace);
}

static workspace *workspace_of(const operation_call *call) {
    uint8_t *start = call->buffer[CUT_WORK];
    return (workspace *)(start + (0 - (uintptr_t)start) % _Alignof(workspace));
}

/* A piece's shares: in two buffers, or without `second` back to back in one. */
static uint8_t *share_of(size_t share, uint8_t *first, uint8_t *second, size_t done, size_t size) {
    if (second) {
        return (share ? second : first) + done;
    }
    return first + 2 * done + share * size;
}

static pqlab_status hash_in_pieces(pqlab_masked_hash_state *hash, const uint8_t *cuts,
                                   uint8_t *out0, uint8_t *out1, uint8_t *in0, uint8_t *in1,
                                   const pqlab_random *masks) {
    PQLAB_TRY(pqlab_masked_shake256_start(hash, masks));
    for (size_t i = 0, done = 0; done < SECRET_BYTES; done += cuts[i++]) {
        const pqlab_input piece = pqlab_input_shares(share_of(0, in0, in1, done, cuts[i]),
                                                     share_of(1, in0, in1, done, cuts[i]), cuts[i]);
        PQLAB_TRY(pqlab_masked_hash_absorb(hash, piece, masks));
    }
    for (size_t i = 0, done = 0; done < SECRET_BYTES; done += cuts[i++]) {
        PQLAB_TRY(pqlab_masked_hash_squeeze(hash, share_of(0, out0, out1, done, cuts[i]),
                                            share_of(1, out0, out1, done, cuts[i]), cuts[i]));
    }
    pqlab_masked_hash_wipe(hash);
    return PQLAB_OK;
}

static pqlab_status hash_twice(const operation_call *call, pqlab_masked_hash_state *hash,
                               const uint8_t cuts[MOST_CUTS]) {
    uint8_t *packed = workspace_of(call)->packed + 1;
    PQLAB_TRY(hash_in_pieces(hash, cuts, packed, NULL, call->buffer[CUT_SECRET0],
                             call->buffer[CUT_SECRET1], &call->masks));
    return hash_in_pieces(hash, cuts, call->buffer[CUT_OUT0], call->buffer[CUT_OUT1], packed, NULL,
                          &call->masks);
}

/* The state is on the stack, so the buffers' bus may have no quiet word. */
static pqlab_status unaligned(const operation_call *call) {
    static const uint8_t cuts[MOST_CUTS] = {9, 8, 15};
    pqlab_masked_hash_state hash;
    return hash_twice(call, &hash, cuts);
}

static pqlab_status short_pieces(const operation_call *call) {
    static const uint8_t cuts[MOST_CUTS] = {4, 5, 4, 7, 6, 6};
    return hash_twice(call, &workspace_of(call)->hash, cuts);
}

static pqlab_status one_word(const operation_call *call) {
    static const uint8_t cuts[MOST_CUTS] = {1, 3, 3, 2, 1, 2, 3, 17};
    return hash_twice(call, &workspace_of(call)->hash, cuts);
}

/* clang-format off */
#define HASH_ROW(row_name, function, ...)                                                          \
    {.name = (row_name), .flags = OPERATION_MASKED | OPERATION_LAB, .run = (function),             \
     .buffers = {__VA_ARGS__}}
#define SECRET_AND_CONTEXT SHARED("secret", BUFFER_INPUT, 32), {"context", BUFFER_INPUT, bytes_32}
#define KEYS SHARED("output", BUFFER_OUTPUT, 64), REPLAY_BUFFERS(bytes_4)
#define PLACED                                                                                     \
    SHARED("secret", BUFFER_INPUT, 32), SHARED("output", BUFFER_OUTPUT, 32),                       \
    {"work", 0, work_bytes}, REPLAY_BUFFERS(bytes_4)
/* clang-format on */

static const operation_row rows[] = {
    HASH_ROW("shake256", shake256, SECRET_AND_CONTEXT, KEYS),
    HASH_ROW("kmac256", kmac256, SECRET_AND_CONTEXT, {"label", BUFFER_INPUT, bytes_16}, KEYS),
    HASH_ROW("hybrid", hybrid, SECRET_AND_CONTEXT, SHARED("classical", BUFFER_INPUT, 32), KEYS),
    HASH_ROW("hybrid-unshared", hybrid_unshared, SECRET_AND_CONTEXT,
             {"classical", BUFFER_INPUT, bytes_32}, KEYS),
    HASH_ROW("kmac256-tag", kmac256_tag, SECRET_AND_CONTEXT, {"tag", BUFFER_OUTPUT, bytes_31},
             SHARED("output", BUFFER_OUTPUT, 32), REPLAY_BUFFERS(bytes_36)),
    HASH_ROW("shares-unaligned", unaligned, PLACED),
    HASH_ROW("shares-short", short_pieces, PLACED),
    HASH_ROW("shares-in-a-word", one_word, PLACED),
};

const operation_group masked_hash_operations = {scheme_at, rows, sizeof rows / sizeof rows[0]};
#endif

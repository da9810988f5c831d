#include "masked/gadgets/sha3.h"

#include <pqlab/lab.h>

#include "kernels/ct.h"
#include "masked/gadgets/phase.h"

enum { SHA3_512_BYTES = 64, LANE_BYTES = 8, PIECE_BYTES = 32 };

/* Moves on to a new block if this one is used up, and marks `stage` again if it does. */
#define NEXT_BLOCK_IF_FULL(sponge, stage)                                                          \
    do {                                                                                           \
        if ((sponge)->position == (sponge)->rate) {                                                \
            PQLAB_STAGE(PERMUTE);                                                                  \
            pqlab_masked_keccak_f1600(&(sponge)->state);                                           \
            (sponge)->position = 0;                                                                \
            PQLAB_STAGE(stage);                                                                    \
        }                                                                                          \
    } while (0)

/* How many of `length` bytes fit in this block. */
static size_t fitting(const pqlab_masked_sponge *sponge, size_t length) {
    const size_t room = sponge->rate - sponge->position;
    return length < room ? length : room;
}

/* Without `in1` the input is public. */
static void absorb(pqlab_masked_sponge *sponge, const uint8_t *in0, const uint8_t *in1,
                   size_t length) {
    for (size_t done = 0; done < length;) {
        const size_t run = fitting(sponge, length - done);
        if (in1) {
            pqlab_masked_keccak_xor(&sponge->state, sponge->position, in0 + done, in1 + done, run);
        } else {
            pqlab_masked_keccak_xor_public(&sponge->state, sponge->position, in0 + done, run);
        }
        sponge->position += run;
        done += run;
        NEXT_BLOCK_IF_FULL(sponge, ABSORB);
    }
}

static void squeeze(pqlab_masked_sponge *sponge, uint8_t *out0, uint8_t *out1, size_t length) {
    for (size_t done = 0; done < length;) {
        NEXT_BLOCK_IF_FULL(sponge, SQUEEZE);
        const size_t run = fitting(sponge, length - done);
        pqlab_masked_keccak_extract(out0 + done, out1 + done, &sponge->state, sponge->position,
                                    run);
        sponge->position += run;
        done += run;
    }
}

/* A block's end can cut a run so short that both shares of one word would follow each other on the
 * bus of the caller's buffer, which no phase can clear. So whatever is not whole lanes passes
 * through the stack, in pieces that are never that short. */
static bool is_whole_lanes(const pqlab_masked_sponge *sponge, size_t length) {
    return (sponge->position | length) % LANE_BYTES == 0;
}

static size_t next_piece(size_t left) {
    return left < PIECE_BYTES + LANE_BYTES ? left : PIECE_BYTES;
}

/* These two are not inlined, so that whole lanes do without their buffers. */
__attribute__((noinline)) static void absorb_pieces(pqlab_masked_sponge *sponge, const uint8_t *in0,
                                                    const uint8_t *in1, size_t length) {
    _Alignas(uint32_t) uint8_t piece[2][PIECE_BYTES + LANE_BYTES];
    for (size_t done = 0, size; done < length; done += size) {
        size = next_piece(length - done);
        pqlab_masked_copy(piece[0], in0 + done, size);
        pqlab_masked_copy(piece[1], in1 + done, size);
        absorb(sponge, piece[0], piece[1], size);
    }
    pqlab_wipe(piece, sizeof piece);
}

__attribute__((noinline)) static void squeeze_pieces(pqlab_masked_sponge *sponge, uint8_t *out0,
                                                     uint8_t *out1, size_t length) {
    _Alignas(uint32_t) uint8_t piece[2][PIECE_BYTES + LANE_BYTES];
    for (size_t done = 0, size; done < length; done += size) {
        size = next_piece(length - done);
        squeeze(sponge, piece[0], piece[1], size);
        pqlab_masked_copy(out0 + done, piece[0], size);
        pqlab_masked_copy(out1 + done, piece[1], size);
    }
    pqlab_wipe(piece, sizeof piece);
}

pqlab_status pqlab_masked_sponge_init(pqlab_masked_sponge *sponge, size_t rate,
                                      const pqlab_random *masks) {
    PQLAB_STAGE(SHARE_STATE);
    sponge->rate = rate;
    sponge->position = 0;
    return pqlab_masked_keccak_init(&sponge->state, masks);
}

void pqlab_masked_sponge_absorb(pqlab_masked_sponge *sponge, const uint8_t *in0, const uint8_t *in1,
                                size_t length) {
    PQLAB_STAGE(ABSORB);
    (is_whole_lanes(sponge, length) ? absorb : absorb_pieces)(sponge, in0, in1, length);
}

void pqlab_masked_sponge_absorb_public(pqlab_masked_sponge *sponge, const uint8_t *in,
                                       size_t length) {
    PQLAB_STAGE(ABSORB);
    absorb(sponge, in, NULL, length);
}

void pqlab_masked_sponge_end_block(pqlab_masked_sponge *sponge) {
    if (sponge->position > 0) {
        sponge->position = sponge->rate;
        NEXT_BLOCK_IF_FULL(sponge, ABSORB);
    }
}

void pqlab_masked_sponge_finish(pqlab_masked_sponge *sponge, uint8_t suffix) {
    pqlab_masked_keccak_pad(&sponge->state, sponge->position, suffix, sponge->rate);
    sponge->position = sponge->rate; /* the first squeeze permutes */
}

void pqlab_masked_sponge_squeeze(pqlab_masked_sponge *sponge, uint8_t *out0, uint8_t *out1,
                                 size_t length) {
    if (sponge->position < sponge->rate) {
        PQLAB_STAGE(SQUEEZE);
    }
    (is_whole_lanes(sponge, length) ? squeeze : squeeze_pieces)(sponge, out0, out1, length);
}

void pqlab_masked_sponge_wipe(pqlab_masked_sponge *sponge) {
    PQLAB_STAGE(WIPE);
    pqlab_wipe(sponge, sizeof *sponge);
}

pqlab_status pqlab_masked_sha3_512(uint8_t out0[64], uint8_t out1[64], const uint8_t *in0,
                                   const uint8_t *in1, size_t length, const pqlab_random *masks) {
    if (!out0 || !out1 || (length > 0 && (!in0 || !in1)) || !masks || !masks->fill) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_masked_sponge sponge;
    const pqlab_status status = pqlab_masked_sponge_init(&sponge, PQLAB_SHA3_512_RATE, masks);
    if (status != PQLAB_OK) {
        pqlab_wipe(out0, SHA3_512_BYTES);
        pqlab_wipe(out1, SHA3_512_BYTES);
        return status;
    }
    pqlab_masked_sponge_absorb(&sponge, in0, in1, length);
    pqlab_masked_sponge_finish(&sponge, PQLAB_SHA3_SUFFIX);
    pqlab_masked_sponge_squeeze(&sponge, out0, out1, SHA3_512_BYTES);
    pqlab_masked_sponge_wipe(&sponge);
    return PQLAB_OK;
}

#include "kernels/sha3.h"

#include "kernels/bytes.h"
#include "kernels/ct.h"

enum { LANE_BYTES = 8 };

static size_t minimum(size_t a, size_t b) {
    return a < b ? a : b;
}

static uint32_t *lane_at(pqlab_sponge *sponge, size_t position) {
    return sponge->state + 2 * (position / LANE_BYTES);
}

/* XORs bytes that lie within one lane into the state. */
static void xor_part(pqlab_sponge *sponge, size_t position, const uint8_t *in, size_t length) {
    uint8_t lane[LANE_BYTES] = {0};
    pqlab_copy(lane + position % LANE_BYTES, in, length);
    pqlab_keccak_xor_lanes(lane_at(sponge, position), lane, 1);
    pqlab_wipe(lane, sizeof lane);
}

static void extract_part(pqlab_sponge *sponge, uint8_t *out, size_t length) {
    uint8_t lane[LANE_BYTES];
    pqlab_keccak_extract_lanes(lane, lane_at(sponge, sponge->position), 1);
    pqlab_copy(out, lane + sponge->position % LANE_BYTES, length);
    pqlab_wipe(lane, sizeof lane);
}

/* How many of `length` bytes to move next: whole lanes of this block, or a part of one lane. */
static size_t next_piece(const pqlab_sponge *sponge, size_t length) {
    const size_t offset = sponge->position % LANE_BYTES;
    if (offset != 0 || length < LANE_BYTES) {
        return minimum(length, LANE_BYTES - offset);
    }
    return minimum(length - length % LANE_BYTES, sponge->rate - sponge->position);
}

static void permute_if_full(pqlab_sponge *sponge) {
    if (sponge->position == sponge->rate) {
        pqlab_keccak_f1600(sponge->state);
        sponge->position = 0;
    }
}

void pqlab_sponge_init(pqlab_sponge *sponge, size_t rate) {
    pqlab_wipe(sponge->state, sizeof sponge->state);
    sponge->rate = rate;
    sponge->position = 0;
}

void pqlab_sponge_absorb(pqlab_sponge *sponge, const uint8_t *in, size_t length) {
    while (length > 0) {
        const size_t piece = next_piece(sponge, length);
        if (piece < LANE_BYTES) {
            xor_part(sponge, sponge->position, in, piece);
        } else {
            pqlab_keccak_xor_lanes(lane_at(sponge, sponge->position), in, piece / LANE_BYTES);
        }
        sponge->position += piece;
        in += piece;
        length -= piece;
        permute_if_full(sponge);
    }
}

void pqlab_sponge_finish(pqlab_sponge *sponge, uint8_t suffix) {
    xor_part(sponge, sponge->position, &suffix, 1);
    /* The padding ends in bit 63 of the block's last lane: the top bit of its odd word. */
    lane_at(sponge, sponge->rate - 1)[1] ^= UINT32_C(1) << 31;
    sponge->position = sponge->rate;
}

void pqlab_sponge_squeeze(pqlab_sponge *sponge, uint8_t *out, size_t length) {
    while (length > 0) {
        permute_if_full(sponge);
        const size_t piece = next_piece(sponge, length);
        if (piece < LANE_BYTES) {
            extract_part(sponge, out, piece);
        } else {
            pqlab_keccak_extract_lanes(out, lane_at(sponge, sponge->position), piece / LANE_BYTES);
        }
        sponge->position += piece;
        out += piece;
        length -= piece;
    }
}

void pqlab_shake128_start(pqlab_sponge *sponge, const uint8_t *in, size_t length) {
    pqlab_sponge_init(sponge, PQLAB_SHAKE128_RATE);
    pqlab_sponge_absorb(sponge, in, length);
    pqlab_sponge_finish(sponge, PQLAB_SHAKE_SUFFIX);
}

static void hash(uint8_t *out, size_t out_length, const uint8_t *in, size_t length, size_t rate,
                 uint8_t suffix) {
    pqlab_sponge sponge;
    pqlab_sponge_init(&sponge, rate);
    pqlab_sponge_absorb(&sponge, in, length);
    pqlab_sponge_finish(&sponge, suffix);
    pqlab_sponge_squeeze(&sponge, out, out_length);
    pqlab_wipe(&sponge, sizeof sponge);
}

void pqlab_sha3_256(uint8_t out[32], const uint8_t *in, size_t length) {
    hash(out, 32, in, length, PQLAB_SHA3_256_RATE, PQLAB_SHA3_SUFFIX);
}

void pqlab_sha3_512(uint8_t out[64], const uint8_t *in, size_t length) {
    hash(out, 64, in, length, PQLAB_SHA3_512_RATE, PQLAB_SHA3_SUFFIX);
}

void pqlab_shake128(uint8_t *out, size_t out_length, const uint8_t *in, size_t length) {
    hash(out, out_length, in, length, PQLAB_SHAKE128_RATE, PQLAB_SHAKE_SUFFIX);
}

void pqlab_shake256(uint8_t *out, size_t out_length, const uint8_t *in, size_t length) {
    hash(out, out_length, in, length, PQLAB_SHAKE256_RATE, PQLAB_SHAKE_SUFFIX);
}

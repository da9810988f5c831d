/* Any run of bytes into or out of a Keccak state. `offset` and `length` count bytes in the
 * standard's order, and stay within the state.
 *
 * What may leak: offsets and lengths. No branch or address depends on the data.
 * What may alias: nothing. Byte buffers need no alignment.
 */
#ifndef PQLAB_KERNELS_KECCAK_BYTES_H
#define PQLAB_KERNELS_KECCAK_BYTES_H

#include "kernels/bits.h"
#include "kernels/keccak.h"

enum { PQLAB_KECCAK_LANE_BYTES = 8 };

/* A part of a lane passes through one of these. */
typedef union {
    uint8_t bytes[PQLAB_KECCAK_LANE_BYTES];
    volatile uint32_t words[2];
} pqlab_keccak_lane;

PQLAB_TEMPLATE void pqlab_keccak_wipe_lane(pqlab_keccak_lane *lane) {
    lane->words[0] = 0;
    lane->words[1] = 0;
}

/* How many of `length` bytes at `offset` to move at once: whole lanes, or a part of one lane. */
PQLAB_TEMPLATE size_t pqlab_keccak_next_run(size_t offset, size_t length) {
    const size_t room = PQLAB_KECCAK_LANE_BYTES - offset % PQLAB_KECCAK_LANE_BYTES;
    if (length < room) {
        return length;
    }
    return room < PQLAB_KECCAK_LANE_BYTES ? room : length - length % PQLAB_KECCAK_LANE_BYTES;
}

/* XORs the next run into the state, and returns its length. `length` is at least 1. */
PQLAB_TEMPLATE size_t pqlab_keccak_xor_run(uint32_t state[PQLAB_KECCAK_WORDS], size_t offset,
                                           const uint8_t *in, size_t length) {
    const size_t run = pqlab_keccak_next_run(offset, length);
    uint32_t *words = state + 2 * (offset / PQLAB_KECCAK_LANE_BYTES);
    if (run < PQLAB_KECCAK_LANE_BYTES) {
        pqlab_keccak_lane lane;
        pqlab_keccak_wipe_lane(&lane);
        pqlab_copy(lane.bytes + offset % PQLAB_KECCAK_LANE_BYTES, in, run);
        pqlab_keccak_xor_lanes(words, lane.bytes, 1);
        pqlab_keccak_wipe_lane(&lane);
    } else {
        pqlab_keccak_xor_lanes(words, in, run / PQLAB_KECCAK_LANE_BYTES);
    }
    return run;
}

/* Writes the next run of the state, and returns its length. `length` is at least 1. */
PQLAB_TEMPLATE size_t pqlab_keccak_extract_run(uint8_t *out,
                                               const uint32_t state[PQLAB_KECCAK_WORDS],
                                               size_t offset, size_t length) {
    const size_t run = pqlab_keccak_next_run(offset, length);
    const uint32_t *words = state + 2 * (offset / PQLAB_KECCAK_LANE_BYTES);
    if (run < PQLAB_KECCAK_LANE_BYTES) {
        pqlab_keccak_lane lane;
        pqlab_keccak_extract_lanes(lane.bytes, words, 1);
        pqlab_copy(out, lane.bytes + offset % PQLAB_KECCAK_LANE_BYTES, run);
        pqlab_keccak_wipe_lane(&lane);
    } else {
        pqlab_keccak_extract_lanes(out, words, run / PQLAB_KECCAK_LANE_BYTES);
    }
    return run;
}

#endif

#include "app/src/randomness.h"

#include <pqlab/lab.h>

#include "app/src/port.h"
#include "kernels/bytes.h"
#include "kernels/ct.h"

static struct {
    uint32_t bytes_drawn;
    uint32_t mask_bits;
    int trng_result;
    /* Shared coins serve the draws in turn: share 0 of a seed, then its share 1. */
    const uint8_t *coins[2];
    size_t coins_left[2];
    size_t turn;
    bool coins_are_shared;
    bool coins_ran_out;
    bool needs_trng;
} state;

static int draw_trng(uint8_t *out, size_t length, uint32_t keep) {
    state.trng_result = port_random(out, length, keep);
    return state.trng_result;
}

/* Masks on and off run the same instructions, and no random word passes through C. */
static int fill_masks(void *context, uint8_t *out, size_t length) {
    (void)context;
    state.bytes_drawn += (uint32_t)length;
    return draw_trng(out, length, state.mask_bits) | (int)(~state.mask_bits & PQLAB_LAB_MASKS_OFF);
}

static int fill_trng_coins(void *context, uint8_t *out, size_t length) {
    (void)context;
    state.bytes_drawn += (uint32_t)length;
    return draw_trng(out, length, UINT32_MAX);
}

static int fill_injected_coins(void *context, uint8_t *out, size_t length) {
    (void)context;
    if (length > state.coins_left[state.turn]) {
        state.coins_ran_out = true;
        return 1;
    }
    pqlab_copy(out, state.coins[state.turn], length);
    state.coins[state.turn] += length;
    state.coins_left[state.turn] -= length;
    state.turn ^= state.coins_are_shared;
    state.bytes_drawn += (uint32_t)length;
    return 0;
}

void randomness_prepare(const operation_row *row, operation_call *call, uint32_t options) {
    const bool trng_coins = (options & OPTION_TRNG_COINS) != 0;
    pqlab_wipe(&state, sizeof state);
    state.mask_bits = (options & OPTION_MASKS_OFF) != 0 ? 0 : UINT32_MAX;
    state.needs_trng = (row->flags & OPERATION_MASKED) != 0;
    call->deterministic = (options & OPTION_DETERMINISTIC) != 0;
    const size_t coins = operation_buffer_with(row, BUFFER_COINS);
    if (coins < MAX_BUFFERS && !call->deterministic) {
        state.needs_trng |= trng_coins;
        state.coins_are_shared =
            coins + 1 < MAX_BUFFERS && (row->buffers[coins + 1].flags & BUFFER_COINS) != 0;
        for (size_t share = 0; share <= state.coins_are_shared; share++) {
            state.coins[share] = call->buffer[coins + share];
            state.coins_left[share] = trng_coins ? 0 : call->bytes[coins + share];
        }
    }
    call->coins.fill = trng_coins ? fill_trng_coins : fill_injected_coins;
    call->masks.fill = fill_masks;
    port_random_restart();
}

bool randomness_begin(void) {
    uint32_t zero;
    return !state.needs_trng || draw_trng((uint8_t *)&zero, sizeof zero, 0) == 0;
}

server_status randomness_status_of(int result) {
    return result == PORT_RANDOM_LATE      ? STATUS_RANDOM_LATE
           : result == PORT_RANDOM_FLAGGED ? STATUS_RANDOM_FLAGGED
                                           : STATUS_RANDOM;
}

server_status randomness_failure(void) {
    return state.coins_ran_out ? STATUS_COINS : randomness_status_of(state.trng_result);
}

uint32_t randomness_bytes_drawn(void) {
    return state.bytes_drawn;
}

bool randomness_coins_left(void) {
    return state.coins_left[0] + state.coins_left[1] > 0;
}

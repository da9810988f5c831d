#include "schemes/mlkem/supply.h"

#include <pqlab/lab.h>

#include "kernels/ct.h"
#include "kernels/keccak_pair.h"

#if PQLAB_MLKEM_DRAWS_AHEAD

/* With eta = 3 the noise takes seven lanes of a second block. */
enum { N = PQLAB_MLKEM_N, BLOCK_BYTES = PQLAB_SHAKE256_RATE, WIDE_BYTES = 192 };

typedef uint32_t keccak_state[PQLAB_KECCAK_WORDS];

static void permute_each(keccak_state *states, size_t count) {
    for (; count >= 2; count -= 2, states += 2) {
        pqlab_keccak_f1600_pair(states[0], states[1]);
    }
    if (count > 0) {
        pqlab_keccak_f1600(states[0]);
    }
}

/* Puts the second block's lanes after the first's. Only k = 2 has eta = 3, so `count` is even. */
static void widen(keccak_state *noise, size_t count) {
    keccak_state next[2];
    for (; count > 0; count -= 2, noise += 2) {
        __builtin_memcpy(next, noise, sizeof next);
        permute_each(next, 2);
        for (size_t i = 0; i < 2; i++) {
            __builtin_memcpy((uint8_t *)noise[i] + BLOCK_BYTES, next[i], WIDE_BYTES - BLOCK_BYTES);
        }
    }
    pqlab_wipe(next, sizeof next);
}

void pqlab_mlkem_expect_noise(pqlab_mlkem_workspace *space, size_t taken, size_t added) {
    PQLAB_STAGE(SAMPLE_SECRET);
    for (size_t nonce = 0; nonce < taken + added; nonce++) {
        pqlab_mlkem_start_noise(space->noise[nonce], &space->noise_seed, nonce);
    }
    permute_each(space->noise, taken + added);
    if (space->set->eta1 == 3) {
        widen(space->noise, taken);
    }
}

void pqlab_mlkem_take_noise(pqlab_mlkem_workspace *space, int16_t *out, size_t nonce) {
    if (space->set->eta1 == 2) {
        pqlab_q3329_binomial2(out, space->noise[nonce]);
    } else {
        __builtin_memcpy((uint8_t *)(out + N) - WIDE_BYTES, space->noise[nonce], WIDE_BYTES);
        pqlab_q3329_binomial3(out);
    }
}

void pqlab_mlkem_add_noise_to_sum(pqlab_mlkem_workspace *space, size_t nonce) {
    pqlab_q3329_add_binomial2(space->sum, space->noise[nonce]);
}

static size_t accept_block(void *out, size_t done, const uint32_t *state, int32_t groups) {
    return pqlab_q3329_accept((int16_t *)out + done, N - done, state, (size_t)groups);
}

/* Samples two neighbouring entries. The second waits aside, out of reach of the first's slack. */
static void sample_pair(int16_t *out, keccak_state states[2]) {
    int16_t second[N + PQLAB_MLKEM_ENTRY_SLACK];
    void *const entries[2] = {out, second};
    uint32_t *const streams[2] = {states[0], states[1]};
    pqlab_keccak_sample_pair(entries, streams, N, accept_block, PQLAB_Q3329_BLOCK_GROUPS);
    __builtin_memcpy(out + N, second, N * sizeof *out);
}

void pqlab_mlkem_expect_matrix(pqlab_mlkem_workspace *space, pqlab_mlkem_line line) {
    const size_t k = space->set->k;
    const bool is_row = line == PQLAB_MLKEM_ADD_ROW;
    keccak_state states[2];
    size_t count = 0;
    PQLAB_STAGE(SAMPLE_MATRIX);
    for (size_t index = 0; index < k; index++) {
        for (size_t j = 0; j < k; j++) {
            pqlab_mlkem_start_entry(states[count++ % 2], &space->matrix_seed, is_row ? index : j,
                                    is_row ? j : index);
            if (count % 2 == 0) {
                sample_pair(pqlab_mlkem_element(space, k + count - 2), states);
            }
        }
    }
    if (count % 2 != 0) {
        pqlab_mlkem_sample_entry(pqlab_mlkem_element(space, k + count - 1), states[0],
                                 &space->matrix_seed, k - 1, k - 1);
    }
}

#endif

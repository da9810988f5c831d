#include "schemes/mlkem/product.h"

#include <pqlab/lab.h>

#include "kernels/ct.h"
#include "kernels/q3329_pack.h"

enum { N = PQLAB_MLKEM_N };

static int32_t first_weight(pqlab_mlkem_line line) {
    return line == PQLAB_MLKEM_ADD_ROW ? PQLAB_Q3329_ADD_PLAIN : PQLAB_Q3329_DISCARD;
}

PQLAB_TEMPLATE void read_matrix_seed(pqlab_mlkem_seed *seed, const pqlab_mlkem_workspace *space) {
    pqlab_wipe(seed, sizeof *seed);
    pqlab_keccak_xor_lanes(seed->words,
                           pqlab_input_at(&space->key, pqlab_mlkem_vector_bytes(space->set)),
                           PQLAB_MLKEM_SEED_WORDS / 2);
    pqlab_forget_addresses();
}

PQLAB_TEMPLATE void read_packed(int16_t *out, const pqlab_mlkem_workspace *space, size_t first,
                                size_t length) {
    pqlab_q3329_unpack(out, pqlab_input_at(&space->key, first / 2 * 3), length);
    pqlab_forget_addresses();
}

#ifndef PQLAB_PROFILE_STACK

void pqlab_mlkem_take_matrix_seed(pqlab_mlkem_workspace *space) {
    read_matrix_seed(&space->matrix_seed, space);
}

#if PQLAB_MLKEM_TWISTS
#define TIMES_VECTOR(space, a, weight)                                                             \
    pqlab_q3329_dot_twisted((space)->sum, a, (space)->vector, (space)->twisted, weight,            \
                            (space)->set->k)
#else
#define TIMES_VECTOR(space, a, weight)                                                             \
    pqlab_q3329_dot((space)->sum, a, (space)->vector, weight, (space)->set->k)
#endif

void pqlab_mlkem_times_matrix(pqlab_mlkem_workspace *space, pqlab_mlkem_line line, size_t index) {
#if PQLAB_MLKEM_DRAWS_AHEAD
    const int16_t *entries = pqlab_mlkem_element(space, space->set->k * (1 + index));
#else
    const bool is_row = line == PQLAB_MLKEM_ADD_ROW;
    int16_t *entries = pqlab_mlkem_element(space, space->set->k);
    PQLAB_STAGE(SAMPLE_MATRIX);
    for (size_t j = 0; j < space->set->k; j++) {
        pqlab_mlkem_sample_entry(entries + j * N, space->sponge.state, &space->matrix_seed,
                                 is_row ? index : j, is_row ? j : index);
    }
#endif
    PQLAB_STAGE(BASE_MUL);
    TIMES_VECTOR(space, entries, first_weight(line));
}

void pqlab_mlkem_times_packed(pqlab_mlkem_workspace *space) {
    int16_t *operand = pqlab_mlkem_element(space, space->set->k);
    PQLAB_STAGE(UNPACK);
    read_packed(operand, space, 0, space->set->k * N);
    PQLAB_STAGE(BASE_MUL);
    TIMES_VECTOR(space, operand, PQLAB_Q3329_DISCARD);
}

#else

void pqlab_mlkem_times_matrix(pqlab_mlkem_workspace *space, pqlab_mlkem_line line, size_t index) {
    const bool is_row = line == PQLAB_MLKEM_ADD_ROW;
    pqlab_q3329_progress progress;
    progress.weight = first_weight(line);
    PQLAB_STAGE(BASE_MUL);
    for (size_t j = 0; j < space->set->k; j++) {
        pqlab_mlkem_seed *seed = (pqlab_mlkem_seed *)space->sponge.state;
        read_matrix_seed(seed, space);
        pqlab_mlkem_start_entry(space->sponge.state, seed, is_row ? index : j, is_row ? j : index);
        for (progress.count = 0; progress.count < N;) {
            pqlab_keccak_f1600(space->sponge.state);
            pqlab_q3329_multiply_block(space->sum, space->sponge.state,
                                       pqlab_mlkem_element(space, j), &progress);
        }
        progress.weight = PQLAB_Q3329_ADD_SCALED;
    }
}

void pqlab_mlkem_times_packed(pqlab_mlkem_workspace *space) {
    enum { PIECE = sizeof space->piece / sizeof space->piece[0] };
    PQLAB_STAGE(BASE_MUL);
    for (size_t i = 0; i < space->set->k * N; i += PIECE) {
        read_packed(space->piece, space, i, PIECE);
        pqlab_q3329_multiply(space->sum, space->piece, pqlab_mlkem_element(space, i / N),
                             i < N ? PQLAB_Q3329_DISCARD : PQLAB_Q3329_ADD_SCALED, i % N, PIECE);
    }
}

#endif

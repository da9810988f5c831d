#include "schemes/mlkem/product.h"

#include <pqlab/lab.h>

#include "kernels/bytes.h"
#include "kernels/q3329_pack.h"

enum { N = PQLAB_MLKEM_N };

static int32_t first_weight(pqlab_mlkem_line line) {
    return line == PQLAB_MLKEM_ADD_ROW ? PQLAB_Q3329_ADD_PLAIN : PQLAB_Q3329_DISCARD;
}

#ifndef PQLAB_PROFILE_STACK

void pqlab_mlkem_times_matrix(pqlab_mlkem_workspace *space, pqlab_mlkem_line line, size_t index) {
    const bool is_row = line == PQLAB_MLKEM_ADD_ROW;
    int16_t *entries = pqlab_mlkem_operand(space);
    PQLAB_STAGE(SAMPLE_MATRIX);
    for (size_t j = 0; j < space->set->k; j++) {
        pqlab_mlkem_sample_entry(entries + j * N, space->sponge.state, &space->matrix_seed,
                                 is_row ? index : j, is_row ? j : index);
    }
    PQLAB_STAGE(BASE_MUL);
    pqlab_q3329_dot(space->sum, entries, space->vector, first_weight(line), space->set->k);
}

void pqlab_mlkem_times_packed(pqlab_mlkem_workspace *space, const uint8_t *packed) {
    int16_t *operand = pqlab_mlkem_operand(space);
    PQLAB_STAGE(UNPACK);
    pqlab_q3329_unpack(operand, packed, space->set->k * N);
    PQLAB_STAGE(BASE_MUL);
    pqlab_q3329_dot(space->sum, operand, space->vector, PQLAB_Q3329_DISCARD, space->set->k);
}

#else

enum { PIECE = PQLAB_MLKEM_PIECE, PIECE_GROUPS = PIECE / PQLAB_Q3329_GROUP_CANDIDATES };

/* Multiplies `element` by the entry that the state has absorbed, half a block at a time. Products
 * go by fours, so up to three coefficients wait at the start of the piece for the next half. */
static void times_entry(pqlab_mlkem_workspace *space, const int16_t *element, int32_t weight) {
    int16_t *piece = pqlab_mlkem_operand(space);
    size_t sampled = 0;
    for (bool fresh = true; sampled < N; fresh = !fresh) {
        const uint32_t *lanes =
            space->sponge.state + (size_t)PIECE_GROUPS * PQLAB_Q3329_GROUP_WORDS;
        size_t groups = PQLAB_MLKEM_BLOCK_GROUPS - PIECE_GROUPS;
        if (fresh) {
            pqlab_keccak_f1600(space->sponge.state);
            lanes = space->sponge.state;
            groups = PIECE_GROUPS;
        }
        const size_t done = sampled - sampled % 4;
        sampled += pqlab_q3329_accept(piece + sampled % 4, N - sampled, lanes, groups);
        const size_t length = (sampled < N ? sampled - sampled % 4 : N) - done;
        if (length > 0) {
            pqlab_q3329_multiply(space->sum, piece, element, weight, done, length);
            pqlab_store32((uint8_t *)piece, pqlab_load32((uint8_t *)(piece + length)));
            piece[2] = piece[length + 2];
        }
    }
}

void pqlab_mlkem_times_matrix(pqlab_mlkem_workspace *space, pqlab_mlkem_line line, size_t index) {
    const bool is_row = line == PQLAB_MLKEM_ADD_ROW;
    PQLAB_STAGE(BASE_MUL);
    for (size_t j = 0; j < space->set->k; j++) {
        pqlab_mlkem_start_entry(space->sponge.state, &space->matrix_seed, is_row ? index : j,
                                is_row ? j : index);
        times_entry(space, pqlab_mlkem_element(space, j),
                    j == 0 ? first_weight(line) : PQLAB_Q3329_ADD_SCALED);
    }
}

void pqlab_mlkem_times_packed(pqlab_mlkem_workspace *space, const uint8_t *packed) {
    int16_t *piece = pqlab_mlkem_operand(space);
    PQLAB_STAGE(BASE_MUL);
    for (size_t i = 0; i < space->set->k * N; i += PIECE) {
        pqlab_q3329_unpack(piece, packed + i / 2 * 3, PIECE);
        pqlab_q3329_multiply(space->sum, piece, pqlab_mlkem_element(space, i / N),
                             i < N ? PQLAB_Q3329_DISCARD : PQLAB_Q3329_ADD_SCALED, i % N, PIECE);
    }
}

#endif

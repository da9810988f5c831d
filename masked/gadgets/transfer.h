/* Boolean shares on their way from and to a caller's buffers, which may lie anywhere.
 *
 * The end of a phase clears the bus of the stack's memory alone. A caller's word may be on the
 * other bus, and at either end of a share it may hold bytes of the other share. So each access to
 * such a word stands between accesses to quiet words, which are zero: one on the stack, a `spare`
 * one that the caller supplies, and for a load one in flash.
 *
 * If none of them is on the buffers' bus, order does the job: share 1, share 0, and the first byte
 * of share 1 again, each upwards. From PQLAB_TRANSFER_LEAST_BYTES on, no two words in turn then
 * hold the shares of one byte. Nor do they from one transfer to the next, as each starts and ends
 * on share 1. Both are always done, so a campaign that moves memory to another bus tests the code
 * that would run there.
 *
 * What may leak: lengths, addresses, and anything at second order. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_GADGETS_TRANSFER_H
#define PQLAB_MASKED_GADGETS_TRANSFER_H

#include "masked/gadgets/masks.h"

enum { PQLAB_TRANSFER_LEAST_BYTES = 8, PQLAB_PIECE_BYTES = 72 };

/* Shares in transit. It lies on the stack, and its owner wipes it. */
typedef struct {
    _Alignas(uint32_t) uint8_t share[2][PQLAB_PIECE_BYTES];
} pqlab_masked_piece;

/* How many of the bytes that are `left` go into the next piece. It never leaves too few. */
static inline size_t pqlab_masked_next_piece(size_t left) {
    return left <= PQLAB_PIECE_BYTES ? left : PQLAB_PIECE_BYTES - PQLAB_TRANSFER_LEAST_BYTES;
}

/* Whether these shares are apart, and can be moved without meeting on their bus. Only the
 * address of `spare` counts. */
bool pqlab_masked_can_read(const uint8_t *in0, const uint8_t *in1, size_t length, uint32_t *spare);
bool pqlab_masked_can_write(const uint8_t *out0, const uint8_t *out1, size_t length,
                            uint32_t *spare);

/* Reads 1 to PQLAB_PIECE_BYTES, and shares them afresh. Without `in1`, `in0` is the value itself.
 * Draws as many bytes, in whole blocks. */
pqlab_status pqlab_masked_read(pqlab_masked_piece *piece, const uint8_t *in0, const uint8_t *in1,
                               size_t length, const uint32_t *spare, const pqlab_random *masks);

/* Writes 1 to PQLAB_PIECE_BYTES. */
void pqlab_masked_write(uint8_t *out0, uint8_t *out1, const pqlab_masked_piece *piece,
                        size_t length, uint32_t *spare);

#endif

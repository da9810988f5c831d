/* Rejection sampling from two Keccak streams at once, for back ends that permute two states in
 * little more time than one.
 *
 * What may leak: how many values each block gives.
 * What may alias: nothing.
 */
#ifndef PQLAB_KERNELS_KECCAK_PAIR_H
#define PQLAB_KERNELS_KECCAK_PAIR_H

#include "kernels/bits.h"
#include "kernels/keccak.h"

#if PQLAB_KECCAK_WAYS > 1

/* Appends what it accepts of the block in `state` to the `done` values at `out`, and returns how
 * many that is. The total does not pass the number that its caller wants. */
typedef size_t pqlab_block_sampler(void *out, size_t done, const uint32_t *state,
                                   int32_t parameter);

/* Gives each output `wanted` values from its state, which is one permutation before its first
 * block. Once one output is full, the other's stream goes on alone. */
PQLAB_TEMPLATE void pqlab_keccak_sample_pair(void *const out[2], uint32_t *const states[2],
                                             size_t wanted, pqlab_block_sampler *sample,
                                             int32_t parameter) {
    size_t done[2] = {0, 0};
    while (done[0] < wanted || done[1] < wanted) {
        if (done[0] < wanted && done[1] < wanted) {
            pqlab_keccak_f1600_pair(states[0], states[1]);
        } else {
            pqlab_keccak_f1600(states[done[0] < wanted ? 0 : 1]);
        }
        for (size_t i = 0; i < 2; i++) {
            if (done[i] < wanted) {
                done[i] += sample(out[i], done[i], states[i], parameter);
            }
        }
    }
}

#endif

#endif

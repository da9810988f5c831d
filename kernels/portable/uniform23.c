#include "kernels/uniform23.h"

#include "kernels/ntt23.h"

size_t pqlab_uniform23_portable(int32_t out[], size_t wanted,
                                const uint32_t state[PQLAB_KECCAK_WORDS]) {
    uint8_t block[3 * PQLAB_UNIFORM23_CANDIDATES];
    pqlab_keccak_extract_lanes(block, state, sizeof block / 8);
    size_t count = 0;
    for (size_t i = 0; i < sizeof block && count < wanted; i += 3) {
        const int32_t candidate = block[i] | block[i + 1] << 8 | (block[i + 2] & 0x7f) << 16;
        if (candidate < PQLAB_NTT23_Q) {
            out[count++] = candidate;
        }
    }
    return count;
}

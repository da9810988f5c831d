#include "kernels/short23.h"

#include "kernels/ct.h"
#include "kernels/public.h"

size_t pqlab_short23_portable(int32_t out[], size_t wanted,
                              const uint32_t state[PQLAB_KECCAK_WORDS], int32_t eta) {
    uint8_t lane[8];
    size_t count = 0;
    for (size_t i = 0; i < PQLAB_SHORT23_CANDIDATES && count < wanted; i++) {
        if (i % 16 == 0) {
            pqlab_keccak_extract_lanes(lane, state + i / 8, 1);
        }
        const int32_t nibble = lane[i % 16 / 2] >> 4 * (i % 2) & 15;
        if (PQLAB_PUBLIC_WORD(SHORT_SAMPLE, (uint32_t)(nibble - (eta == 2 ? 15 : 9)) >> 31)) {
            const int32_t fifth = 13 * nibble >> 6;
            out[count++] = eta - nibble + (eta == 2 ? 5 * fifth : 0);
        }
    }
    pqlab_wipe(lane, sizeof lane);
    return count;
}

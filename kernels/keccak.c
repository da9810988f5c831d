#include "kernels/keccak.h"

#include <pqlab/lab.h>

#include "kernels/ct.h"

void pqlab_keccak_f1600_bytes(uint8_t out[PQLAB_KECCAK_BYTES],
                              const uint8_t in[PQLAB_KECCAK_BYTES]) {
    uint32_t state[PQLAB_KECCAK_WORDS];
    PQLAB_STAGE(ABSORB);
    pqlab_wipe(state, sizeof state);
    pqlab_keccak_xor_lanes(state, in, PQLAB_KECCAK_LANES);
    PQLAB_STAGE(PERMUTE);
    pqlab_keccak_f1600(state);
    PQLAB_STAGE(SQUEEZE);
    pqlab_keccak_extract_lanes(out, state, PQLAB_KECCAK_LANES);
    PQLAB_STAGE(WIPE);
    pqlab_wipe(state, sizeof state);
}

#include "kernels/sum23.h"

#include "kernels/bytes.h"
#include "kernels/ntt23.h"
#include "kernels/uniform23.h"

enum { GROUP = 8, GROUP_LANES = 3 }; /* so many candidates fill so many lanes */

size_t pqlab_sum23_add_uniform_portable(uint8_t sum[], const int32_t b[], size_t wanted,
                                        const uint32_t state[PQLAB_KECCAK_WORDS]) {
    uint8_t bytes[3 * GROUP + 1]; /* the last word that is read has a byte to spare */
    bytes[sizeof bytes - 1] = 0;
    size_t count = 0;
    for (size_t group = 0; group < PQLAB_UNIFORM23_CANDIDATES / GROUP; group++) {
        pqlab_keccak_extract_lanes(bytes, state + group * 2 * GROUP_LANES, GROUP_LANES);
        for (const uint8_t *in = bytes; in < bytes + sizeof bytes - 1; in += 3) {
            const int32_t a = (int32_t)(pqlab_load32(in) & 0x7fffff);
            if (a >= PQLAB_NTT23_Q) {
                continue;
            }
            pqlab_sum23_subtract(sum + count * PQLAB_SUM23_WIDTH,
                                 pqlab_ntt23_montgomery(pqlab_multiply_long(a, b[count])));
            if (++count == wanted) {
                return count;
            }
        }
    }
    return count;
}

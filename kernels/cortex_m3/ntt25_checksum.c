#include "kernels/ntt25_checksum.h"

#include "kernels/bits.h"

#ifdef PQLAB_BACKEND_CORTEX_M3

/* A word has a residue mod SMALL in its low half and one mod LARGE in its high half. In a sum of
 * four products each is at most twice its modulus. */
enum { SMALL = 3329, LARGE = 7681, BLOCK = 4, BLOCKS = 64, AT_ONCE = 4 };
enum { CRT_STEP = 6438 }; /* -2^32 / SMALL mod LARGE */

/* Plantard's reduction: -x / 2^32 mod q, centred, for |x| < 2^30. `inverse` is 1 / q mod 2^32. */
PQLAB_TEMPLATE int32_t reduced(int32_t x, int32_t q, uint32_t inverse) {
    return (((int32_t)((uint32_t)x * inverse) >> 16) * q + 0x8000) >> 16;
}

#define MOD_SMALL(x) reduced(x, SMALL, 0x6ba8f301)
#define MOD_LARGE(x) reduced(x, LARGE, 0x8b83e201)

int32_t pqlab_ntt25_checksum_of_inverse_m3(const int32_t sum[256]) {
    int32_t small = 0;
    int32_t large = 0;
    for (size_t first = 0; first < BLOCKS; first += AT_ONCE) {
        int32_t low = 0;
        int32_t high = 0;
        PQLAB_UNROLLED
        for (size_t i = 0; i < AT_ONCE; i++, sum += BLOCK) {
            const uint32_t lows =
                (uint32_t)sum[0] + (uint32_t)sum[1] + (uint32_t)sum[2] + (uint32_t)sum[3];
            const int32_t highs = (sum[0] >> 16) + (sum[1] >> 16) + (sum[2] >> 16) + (sum[3] >> 16);
            low += (int16_t)lows * pqlab_ntt25_residue_weights[first + i];
            high += highs * pqlab_ntt25_residue_weights[BLOCKS + first + i];
        }
        small += MOD_SMALL(low);
        large += MOD_LARGE(high);
    }
    /* The weights have undone both reductions. The result is u + SMALL v. */
    const int32_t u = MOD_SMALL(small);
    return u + SMALL * MOD_LARGE((MOD_LARGE(large) - u) * CRT_STEP);
}

#endif

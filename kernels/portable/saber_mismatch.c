#include "kernels/saber_mismatch.h"

#include "kernels/ct.h"

uint32_t pqlab_saber_mismatch_portable(const uint8_t packed[], const int32_t a[256], unsigned width,
                                       const uint8_t message[32]) {
    const unsigned dropped = width == 10 ? 3 : 10 - width;
    uint32_t differs = 0;
    uint32_t pending = 0;
    unsigned bits = 0;
    for (size_t i = 0; i < 256; i++, bits -= width, pending >>= width) {
        for (; bits < width; bits += 8) {
            pending |= (uint32_t)*packed++ << bits;
        }
        const uint32_t flip = width == 10 ? 0 : (uint32_t)message[i / 8] >> i % 8 << 9;
        differs = pqlab_ct_barrier(differs | (pending ^ ((uint32_t)a[i] + 4 + flip) >> dropped));
    }
    return differs & ((1U << width) - 1);
}

#include "kernels/rejection.h"

#include "kernels/bytes.h"

/* The barrier on memory keeps both calls, even with link-time optimisation. */
__attribute__((noinline)) void pqlab_reject(uint8_t out[PQLAB_REJECTION_BYTES],
                                            const uint8_t secret[PQLAB_REJECTION_BYTES],
                                            const uint8_t rejection[PQLAB_REJECTION_BYTES],
                                            const pqlab_comparison *comparison) {
    __asm__ volatile("" : : : "memory");
    const uint32_t mask = pqlab_ct_nonzero(comparison->differs | (comparison->left != 0));
    for (size_t i = 0; i < PQLAB_REJECTION_BYTES; i += 4) {
        const uint32_t word = pqlab_load32(secret + i);
        pqlab_store32(out + i, word ^ ((word ^ pqlab_load32(rejection + i)) & mask));
    }
}

#include "kernels/rejection.h"

#include "kernels/bytes.h"

enum { STEP_BYTES = 16 };

/* The barriers on memory keep both calls of each function, even with link-time optimisation. */

__attribute__((noinline)) void pqlab_compare(pqlab_comparison *comparison, const uint8_t *a,
                                             const uint8_t *b, size_t length) {
    uint32_t differs = comparison->differs;
    __asm__ volatile("" : : : "memory");
    for (const uint8_t *end = a + length; a < end; a += STEP_BYTES, b += STEP_BYTES) {
#pragma GCC unroll 4
        for (size_t i = 0; i < STEP_BYTES; i += 4) {
            differs = pqlab_ct_barrier(differs | (pqlab_load32(a + i) ^ pqlab_load32(b + i)));
        }
    }
    comparison->differs = differs;
    comparison->left -= length;
}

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

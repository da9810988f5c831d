#include "kernels/ct.h"

#include "kernels/bytes.h"

uint32_t pqlab_ct_differ(const uint8_t *a, const uint8_t *b, size_t length) {
    uint32_t difference = 0;
    for (; length >= 4; length -= 4, a += 4, b += 4) {
        difference = pqlab_ct_barrier(difference | (pqlab_load32(a) ^ pqlab_load32(b)));
    }
    for (size_t i = 0; i < length; i++) {
        difference = pqlab_ct_barrier(difference | (uint32_t)(a[i] ^ b[i]));
    }
    return pqlab_ct_nonzero(difference);
}

void pqlab_ct_copy_if(uint8_t *out, const uint8_t *in, size_t length, uint32_t mask) {
    mask = pqlab_ct_barrier(mask);
    for (size_t i = 0; i < length; i++) {
        out[i] ^= (uint8_t)((out[i] ^ in[i]) & mask);
    }
}

void pqlab_ct_zero_if(uint8_t *out, size_t length, uint32_t mask) {
    mask = pqlab_ct_barrier(mask);
    for (size_t i = 0; i < length; i++) {
        out[i] &= (uint8_t)~mask;
    }
}

void pqlab_wipe_portable(void *memory, size_t length) {
    enum { BLOCK_BYTES = 64 };
    uint8_t *out = memory;
    /* The barriers keep the stores, and keep them from becoming a call to a bytewise memset. */
    for (; length >= BLOCK_BYTES; length -= BLOCK_BYTES, out += BLOCK_BYTES) {
#pragma GCC unroll 16
        for (size_t i = 0; i < BLOCK_BYTES; i += 4) {
            pqlab_store32(out + i, 0);
        }
        __asm__ volatile("" : : "r"(out) : "memory");
    }
    for (; length >= 4; length -= 4, out += 4) {
        pqlab_store32(out, 0);
        __asm__ volatile("" : : "r"(out) : "memory");
    }
    for (size_t i = 0; i < length; i++) {
        ((volatile uint8_t *)out)[i] = 0;
    }
}

__attribute__((noinline)) void pqlab_wipe_frames_portable(size_t bytes) {
    (void)bytes;
    uint32_t frames[PQLAB_WIPE_STACK_BYTES / 4];
    pqlab_wipe(frames, sizeof frames);
}

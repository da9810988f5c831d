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

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'

/* With only eight registers, SHA-512's compression alone has a frame of 944 bytes. */
#if __ARM_ARCH_ISA_THUMB == 1
#define PAIRS "160"
#else
#define PAIRS "64"
#endif

/* Pushes pairs of zero words. A frame in C would have padding that nothing overwrites. */
__attribute__((naked)) void pqlab_wipe_frames_portable(size_t bytes __attribute__((unused))) {
    __asm__(".syntax unified\n"
            "mov r3, sp\n"
            "movs r0, #" PAIRS "\n"
            "movs r1, #0\n"
            "movs r2, #0\n"
            "1: push {r1, r2}\n"
            "subs r0, #1\n"
            "bne 1b\n"
            "mov sp, r3\n"
            "bx lr");
}
_Static_assert(PQLAB_WIPE_STACK_BYTES == 64 * 8, "PAIRS must cover it");

#else

__attribute__((noinline)) void pqlab_wipe_frames_portable(size_t bytes) {
    (void)bytes;
    uint32_t frames[PQLAB_WIPE_STACK_BYTES / 4];
    pqlab_wipe(frames, sizeof frames);
}

#endif

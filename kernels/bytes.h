/* Little-endian words at any alignment, and copying without a C library. */
#ifndef PQLAB_KERNELS_BYTES_H
#define PQLAB_KERNELS_BYTES_H

#include <stddef.h>
#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "pqlab needs a little-endian target"
#endif

#if defined(__arm__) && !defined(__ARM_FEATURE_UNALIGNED)
/* Without unaligned accesses, as on the Cortex-M0+, GCC would call memcpy for every word. */
typedef struct __attribute__((packed, may_alias)) {
    uint32_t word;
} pqlab_unaligned;

static inline uint32_t pqlab_load32(const uint8_t *in) {
    return ((const pqlab_unaligned *)in)->word;
}

static inline void pqlab_store32(uint8_t *out, uint32_t word) {
    ((pqlab_unaligned *)out)->word = word;
}
#else
static inline uint32_t pqlab_load32(const uint8_t *in) {
    uint32_t word;
    __builtin_memcpy(&word, in, sizeof word);
    return word;
}

static inline void pqlab_store32(uint8_t *out, uint32_t word) {
    __builtin_memcpy(out, &word, sizeof word);
}
#endif

static inline void pqlab_copy(uint8_t *out, const uint8_t *in, size_t length) {
    for (; length >= 4; length -= 4, in += 4, out += 4) {
        pqlab_store32(out, pqlab_load32(in));
    }
    for (size_t i = 0; i < length; i++) {
        out[i] = in[i];
    }
}

#endif

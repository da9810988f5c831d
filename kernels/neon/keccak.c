#ifdef PQLAB_BACKEND_NEON
#include "kernels/keccak.h"

#include <arm_neon.h>

#if !defined(__ARM_FEATURE_SHA3) && defined(__linux__) && __STDC_HOSTED__
#include <sys/auxv.h>
#define ASKS_LINUX
#endif

void pqlab_keccak_f1600_pair_base(uint32_t *first, uint32_t *second);
void pqlab_keccak_f1600_pair_sha3(uint32_t *first, uint32_t *second);

/* The C library has the answer at hand, so none is kept here. */
static int has_sha3(void) {
#if defined(__ARM_FEATURE_SHA3)
    return 1;
#elif defined(ASKS_LINUX)
    enum { SHA3_CAPABILITY = 1 << 17 }; /* HWCAP_SHA3 */
    return (getauxval(AT_HWCAP) & SHA3_CAPABILITY) != 0;
#else
    return 0;
#endif
}

void pqlab_keccak_f1600_pair_neon(uint32_t first[PQLAB_KECCAK_WORDS],
                                  uint32_t second[PQLAB_KECCAK_WORDS]) {
    (has_sha3() ? pqlab_keccak_f1600_pair_sha3 : pqlab_keccak_f1600_pair_base)(first, second);
}

void pqlab_keccak_xor_lanes_neon(uint32_t words[], const uint8_t *in, size_t lanes) {
    for (; lanes >= 2; lanes -= 2, words += 4, in += 16) {
        vst1q_u32(words, vld1q_u32(words) ^ vreinterpretq_u32_u8(vld1q_u8(in)));
    }
    if (lanes > 0) {
        vst1_u32(words, vld1_u32(words) ^ vreinterpret_u32_u8(vld1_u8(in)));
    }
}

void pqlab_keccak_extract_lanes_neon(uint8_t out[], const uint32_t *words, size_t lanes) {
    for (; lanes >= 2; lanes -= 2, words += 4, out += 16) {
        vst1q_u8(out, vreinterpretq_u8_u32(vld1q_u32(words)));
    }
    if (lanes > 0) {
        vst1_u8(out, vreinterpret_u8_u32(vld1_u32(words)));
    }
}

#endif

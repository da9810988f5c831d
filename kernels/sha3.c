#include "kernels/sha3.h"

#include "kernels/keccak_bytes.h"
#include "kernels/keccak_layout.h"

/* How many of `length` bytes lie in the current block. */
PQLAB_TEMPLATE size_t within_block(const pqlab_sponge *sponge, size_t length) {
    const size_t room = sponge->rate - sponge->position;
    return length < room ? length : room;
}

PQLAB_TEMPLATE void permute_if_full(pqlab_sponge *sponge) {
    if (sponge->position == sponge->rate) {
        pqlab_keccak_f1600(sponge->state);
        sponge->position = 0;
    }
}

/* The stores are volatile, so this also wipes a sponge. */
__attribute__((noinline)) void pqlab_sponge_init(pqlab_sponge *sponge, size_t rate) {
    volatile uint32_t *words = sponge->state;
#ifndef PQLAB_PROFILE_SIZE
#pragma GCC unroll 50
#endif
    for (size_t i = 0; i < PQLAB_KECCAK_WORDS; i++) {
        words[i] = 0;
    }
    sponge->rate = rate;
    sponge->position = 0;
}

void pqlab_sponge_absorb(pqlab_sponge *sponge, const uint8_t *in, size_t length) {
    while (length > 0) {
        const size_t run =
            pqlab_keccak_xor_run(sponge->state, sponge->position, in, within_block(sponge, length));
        sponge->position += run;
        in += run;
        length -= run;
        permute_if_full(sponge);
    }
}

void pqlab_sponge_finish(pqlab_sponge *sponge, uint8_t suffix) {
    pqlab_keccak_xor_byte(sponge->state, sponge->position, suffix);
    /* The padding ends in bit 63 of the block's last lane: the top bit of its second word. */
    sponge->state[sponge->rate / 4 - 1] ^= UINT32_C(1) << 31;
    sponge->position = sponge->rate;
}

void pqlab_sponge_squeeze(pqlab_sponge *sponge, uint8_t *out, size_t length) {
    while (length > 0) {
        permute_if_full(sponge);
        const size_t run = pqlab_keccak_extract_run(out, sponge->state, sponge->position,
                                                    within_block(sponge, length));
        sponge->position += run;
        out += run;
        length -= run;
    }
}

void pqlab_shake128_start(pqlab_sponge *sponge, const uint8_t *in, size_t length) {
    pqlab_sponge_init(sponge, PQLAB_SHAKE128_RATE);
    pqlab_sponge_absorb(sponge, in, length);
    pqlab_sponge_finish(sponge, PQLAB_SHAKE_SUFFIX);
}

static void hash(uint8_t *out, size_t out_length, const uint8_t *in, size_t length, size_t rate,
                 uint8_t suffix) {
    pqlab_sponge sponge;
    pqlab_sponge_init(&sponge, rate);
    pqlab_sponge_absorb(&sponge, in, length);
    pqlab_sponge_finish(&sponge, suffix);
    pqlab_sponge_squeeze(&sponge, out, out_length);
    pqlab_sponge_init(&sponge, rate);
}

void pqlab_sha3_256(uint8_t out[32], const uint8_t *in, size_t length) {
    hash(out, 32, in, length, PQLAB_SHA3_256_RATE, PQLAB_SHA3_SUFFIX);
}

void pqlab_sha3_512(uint8_t out[64], const uint8_t *in, size_t length) {
    hash(out, 64, in, length, PQLAB_SHA3_512_RATE, PQLAB_SHA3_SUFFIX);
}

void pqlab_shake128(uint8_t *out, size_t out_length, const uint8_t *in, size_t length) {
    hash(out, out_length, in, length, PQLAB_SHAKE128_RATE, PQLAB_SHAKE_SUFFIX);
}

void pqlab_shake256(uint8_t *out, size_t out_length, const uint8_t *in, size_t length) {
    hash(out, out_length, in, length, PQLAB_SHAKE256_RATE, PQLAB_SHAKE_SUFFIX);
}

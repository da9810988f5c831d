/* The twins of the remasking kernels. They are for tests: see masked/backend.h. */
#include "kernels/bits.h"
#include "kernels/q3329.h"
#include "masked/gadgets/modular.h"
#include "masked/gadgets/renew.h"

#ifdef PQLAB_LAB

/* Eight coefficients fill three words. Share 0 gains the masks, and share 1 loses them. */
void pqlab_remask_mod_3329_portable(pqlab_key_word *out, const pqlab_key_word *in,
                                    const uint32_t *random, size_t bytes, uint32_t share) {
    const uint32_t flip = 0U - share;
    const uint32_t q = PQLAB_Q3329;
    const uint32_t offset = flip & (q * PQLAB_BOTH + 1);
    for (const pqlab_key_word *end = in + bytes / 4; in < end; in += 3, out += 3, random += 4) {
        const uint32_t old[3] = {in[0], in[1], in[2]};
        uint32_t word = 0;
        for (size_t i = 0; i < 4; i++) {
            const uint32_t fields = pqlab_bits_field(old, i, 24);
            const uint32_t pair = (fields & 0xfff) | (fields >> 12 & 0xfff) << 16;
            const uint32_t mask = (pqlab_pair_mask(random[i], q) ^ flip) + offset;
            const uint32_t sum = pqlab_pair_reduce(pair + mask, q);
            pqlab_bits_put((uint8_t *)out, &word, i, 24, (sum & 0xfff) | sum >> 16 << 12);
        }
    }
}

/* Adds whole words, with each field's top bit set aside so that no carry leaves a field. Share 1
 * loses the masks as the complement of (its complement plus the masks). */
void pqlab_remask_mod_8192_portable(pqlab_key_word *out, const pqlab_key_word *in,
                                    const uint32_t *random, size_t bytes, uint32_t share) {
    enum { WIDTH = 13 };
    const uint32_t flip = 0U - share;
    for (const pqlab_key_word *end = in + bytes / 4; in < end;
         in += WIDTH, out += WIDTH, random += WIDTH) {
        uint32_t carry = 0;
        for (size_t i = 0; i < WIDTH; i++) {
            const uint32_t tops = (1U | 1U << WIDTH | 1U << 2 * WIDTH)
                                  << (WIDTH - 1 - 32 * i % WIDTH);
            const uint32_t a = in[i] ^ flip;
            const uint64_t sum = (uint64_t)(a & ~tops) + (random[i] & ~tops) + carry;
            out[i] = (uint32_t)sum ^ ((a ^ random[i]) & tops) ^ flip;
            carry = (uint32_t)(sum >> 32);
        }
    }
}

#endif

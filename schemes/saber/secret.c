#include "schemes/saber/secret.h"

#include "kernels/bits.h"
#include "kernels/ct.h"
#include "kernels/fields.h"

/* Takes `group` coefficients at once, side by side in a word. */
PQLAB_TEMPLATE void binomial(int32_t *out, const uint8_t *in, unsigned mu, unsigned group) {
    const unsigned half = mu / 2;
    const size_t groups = PQLAB_BITS_RUN / group;
    uint32_t ones = 0; /* the lowest bit of each coefficient's field */
    PQLAB_UNROLLED
    for (unsigned k = 0; k < group; k++) {
        ones |= 1U << (k * mu);
    }
    const uint32_t low_halves = ones * ((1U << half) - 1);
    PQLAB_ROLLED
    for (size_t run = 0; run < PQLAB_BITS_RUNS; run++, in += (size_t)4 * mu) {
        uint32_t words[PQLAB_SABER_MAX_MU];
        pqlab_bits_load(words, in, mu);
        PQLAB_UNROLLED
        for (size_t i = 0; i < groups; i++) {
            const uint32_t bits = pqlab_bits_field(words, i, group * mu);
            uint32_t weights = 0;
            PQLAB_UNROLLED
            for (unsigned bit = 0; bit < half; bit++) {
                weights += (bits >> bit) & (ones | ones << half);
            }
            /* The top bit of each field stops borrows; the bits below it are the difference. */
            const uint32_t differences =
                ((weights & low_halves) | ones << (mu - 1)) - (weights >> half & low_halves);
            PQLAB_UNROLLED
            for (unsigned k = 0; k < group; k++) {
                *out++ = (int32_t)(differences << (33 - (k + 1) * mu)) >> (33 - mu);
            }
        }
    }
}

/* For mu = 8: with its high half inverted, a byte's weight is its coefficient plus 4. */
PQLAB_TEMPLATE void binomial_of_bytes(int32_t *out, const uint8_t *in) {
    enum { WORDS = 4 };
    PQLAB_ROLLED
    for (const int32_t *end = out + PQLAB_SABER_N; out < end; in += (size_t)4 * WORDS) {
        uint32_t words[WORDS];
        pqlab_bits_load(words, in, WORDS);
        PQLAB_UNROLLED
        for (size_t i = 0; i < WORDS; i++) {
            uint32_t weights = words[i] ^ 0xF0F0F0F0;
            weights -= pqlab_ct_barrier(weights & 0xAAAAAAAA) >> 1;
            weights -= 3 * (pqlab_ct_barrier(weights & 0xCCCCCCCC) >> 2);
            weights += (weights >> 4) + 0x0C0C0C0C; /* less 4, in each low nibble */
            PQLAB_UNROLLED
            for (unsigned k = 0; k < 4; k++) {
                *out++ = (int32_t)(weights << (28 - 8 * k)) >> 28;
            }
        }
    }
}

void pqlab_saber_binomial(int32_t out[PQLAB_SABER_N], const uint8_t *in, unsigned mu) {
#if PQLAB_VECTOR_FIELDS
    pqlab_fields_binomial(out, in, mu);
#else
    if (mu == 6) {
        binomial(out, in, 6, 4);
    } else if (mu == 8) {
        binomial_of_bytes(out, in);
    } else {
        binomial(out, in, 10, 2);
    }
#endif
}

/* Which coefficient is nibble `k` of word `i`. */
static inline size_t nibble_place(size_t i, size_t k) {
    return 2 * i + k / 4 + k % 4 * (PQLAB_SABER_N / 4);
}

void pqlab_saber_to_nibbles(uint32_t out[PQLAB_SABER_N / 8], const int32_t in[PQLAB_SABER_N]) {
    for (size_t i = 0; i < PQLAB_SABER_N / 8; i++) {
        uint32_t word = 0;
        PQLAB_UNROLLED
        for (size_t k = 0; k < 8; k++) {
            word = word >> 4 | (uint32_t)in[nibble_place(i, k)] << 28;
        }
        out[i] = word;
    }
}

void pqlab_saber_from_nibbles(int32_t out[PQLAB_SABER_N], const uint32_t in[PQLAB_SABER_N / 8]) {
    for (size_t i = 0; i < PQLAB_SABER_N / 8; i++) {
        const uint32_t word = in[i];
        PQLAB_UNROLLED
        for (size_t k = 0; k < 8; k++) {
            out[nibble_place(i, k)] = (int32_t)(word << (28 - 4 * k)) >> 28;
        }
    }
}

uint32_t pqlab_saber_secret_is_malformed(const pqlab_saber_parameters *set,
                                         const uint8_t *packed_secret) {
    enum { BELOW = 32 - PQLAB_SABER_Q_BITS };
    const uint32_t mu = set->mu;
    const uint32_t half = mu / 2 << BELOW;
    uint32_t borrows = 0;
    PQLAB_ROLLED
    for (size_t run = 0; run < set->l * PQLAB_BITS_RUNS; run++) {
        PQLAB_UNROLLED
        for (size_t i = 0; i < PQLAB_BITS_RUN; i++) {
            /* The field goes to the top of a word, where its sum wraps by itself. */
            const uint8_t *word = packed_secret + 4 * (i * PQLAB_SABER_Q_BITS / 32);
            const unsigned shift = i * PQLAB_SABER_Q_BITS % 32;
            const uint32_t raised =
                shift <= BELOW ? half + (pqlab_load32(word) << (BELOW - shift))
                               : pqlab_ct_barrier(half + (pqlab_load32(word) >> (shift - BELOW))) +
                                     (pqlab_load32(word + 4) << (32 + BELOW - shift));
            borrows = pqlab_ct_barrier(borrows | (mu - (raised >> BELOW)));
        }
        packed_secret += (size_t)4 * PQLAB_SABER_Q_BITS;
    }
    return pqlab_ct_nonzero(borrows >> 31);
}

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

void pqlab_saber_binomial(int32_t out[PQLAB_SABER_N], const uint8_t *in, unsigned mu) {
#if PQLAB_VECTOR_FIELDS
    pqlab_fields_binomial(out, in, mu);
#else
    if (mu == 6) {
        binomial(out, in, 6, 4);
    } else if (mu == 8) {
        binomial(out, in, 8, 4);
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
    const uint32_t mu = set->mu;
    uint32_t borrows = 0;
    PQLAB_ROLLED
    for (size_t run = 0; run < set->l * PQLAB_BITS_RUNS; run++) {
        uint32_t words[PQLAB_SABER_Q_BITS];
        pqlab_bits_load(words, packed_secret, PQLAB_SABER_Q_BITS);
        PQLAB_UNROLLED
        for (size_t i = 0; i < PQLAB_BITS_RUN; i++) {
            const uint32_t field = pqlab_bits_field(words, i, PQLAB_SABER_Q_BITS);
            const uint32_t raised = (field + mu / 2) & ((1U << PQLAB_SABER_Q_BITS) - 1);
            borrows = pqlab_ct_barrier(borrows | (mu - raised));
        }
        packed_secret += (size_t)4 * PQLAB_SABER_Q_BITS;
    }
    return pqlab_ct_nonzero(borrows >> 31);
}

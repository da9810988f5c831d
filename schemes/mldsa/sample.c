#include "schemes/mldsa/sample.h"

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "kernels/keccak_layout.h"
#include "kernels/short23.h"
#include "kernels/uniform23.h"

enum { N = PQLAB_MLDSA_N, LANE_BYTES = 8 };

/* Absorbs a seed of whole lanes, and pads but for the lane of the nonce and the suffix. */
static void start(pqlab_sponge *sponge, size_t rate, const uint8_t *seed, size_t lanes) {
    pqlab_sponge_init(sponge, rate);
    pqlab_keccak_xor_lanes(sponge->state, seed, lanes);
    sponge->state[rate / 4 - 1] = UINT32_C(1) << 31;
    sponge->position = rate;
}

/* pqlab_keccak_indices_word, for two bytes below 8. */
PQLAB_TEMPLATE uint32_t indices_word(size_t first, size_t second, unsigned word) {
    const uint32_t third_bits = (uint32_t)(first | second << 4) >> 1 & 0x22;
    return pqlab_keccak_indices_word(first, second, word) |
           (PQLAB_KECCAK_PLAIN || word == 1 ? 0 : third_bits);
}

void pqlab_mldsa_start_matrix(pqlab_sponge *sponge, const uint8_t rho[PQLAB_MLDSA_SEED_BYTES],
                              size_t row, size_t column) {
    enum { LANES = PQLAB_MLDSA_SEED_BYTES / LANE_BYTES };
    start(sponge, PQLAB_SHAKE128_RATE, rho, LANES);
    for (unsigned word = 0; word < 2; word++) {
        sponge->state[2 * LANES + word] = indices_word(column, row, word);
    }
}

void pqlab_mldsa_expand_a(pqlab_sponge *sponge, pqlab_mldsa_poly out,
                          const uint8_t rho[PQLAB_MLDSA_SEED_BYTES], size_t row, size_t column) {
    pqlab_mldsa_start_matrix(sponge, rho, row, column);
    for (size_t count = 0; count < N;) {
        pqlab_keccak_f1600(sponge->state);
        count += pqlab_uniform23(out + count, N - count, sponge->state);
    }
}

void pqlab_mldsa_start_secret(pqlab_sponge *sponge, const uint8_t seed[PQLAB_MLDSA_WIDE_SEED_BYTES],
                              size_t nonce) {
    enum { LANES = PQLAB_MLDSA_WIDE_SEED_BYTES / LANE_BYTES, WORDS = 2 * LANES };
    uint8_t last[LANE_BYTES];
    pqlab_store32(last, (uint32_t)nonce | PQLAB_SHAKE_SUFFIX << 16);
    pqlab_store32(last + 4, 0);
    start(sponge, PQLAB_SHAKE256_RATE, seed, LANES);
    pqlab_keccak_xor_lanes(sponge->state + WORDS, last, 1);
}

void pqlab_mldsa_expand_s(const pqlab_mldsa_parameters *p, pqlab_sponge *sponge,
                          pqlab_mldsa_poly out, const uint8_t seed[PQLAB_MLDSA_WIDE_SEED_BYTES],
                          size_t index) {
    pqlab_mldsa_start_secret(sponge, seed, index);
    for (size_t count = 0; count < N;) {
        pqlab_keccak_f1600(sponge->state);
        count += pqlab_short23(out + count, N - count, sponge->state, p->eta);
    }
}

void pqlab_mldsa_draw_challenge(const pqlab_mldsa_parameters *p, pqlab_sponge *sponge,
                                pqlab_mldsa_poly out) {
    uint8_t bytes[4 * LANE_BYTES];
    pqlab_sponge_squeeze(sponge, bytes, sizeof bytes);
    uint64_t signs = pqlab_load32(bytes) | (uint64_t)pqlab_load32(bytes + 4) << 32;
    pqlab_wipe(out, sizeof(pqlab_mldsa_poly));
    for (size_t i = N - p->tau, used = sizeof signs; i < N;) {
        if (used == sizeof bytes) {
            pqlab_sponge_squeeze(sponge, bytes, sizeof bytes);
            used = 0;
        }
        const size_t j = bytes[used++];
        if (j <= i) {
            out[i++] = out[j];
            out[j] = 1 - 2 * (int32_t)(signs & 1);
            signs >>= 1;
        }
    }
    pqlab_wipe(bytes, sizeof bytes);
}

void pqlab_mldsa_sample_in_ball(const pqlab_mldsa_parameters *p, pqlab_sponge *sponge,
                                pqlab_mldsa_poly out, const uint8_t *commitment) {
    pqlab_sponge_init(sponge, PQLAB_SHAKE256_RATE);
    pqlab_sponge_absorb(sponge, commitment, p->commitment_bytes);
    pqlab_sponge_finish(sponge, PQLAB_SHAKE_SUFFIX);
    pqlab_mldsa_draw_challenge(p, sponge, out);
}

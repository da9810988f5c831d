#include "schemes/mldsa/sample.h"

#include "kernels/bits.h"
#include "kernels/ct.h"
#include "kernels/public.h"
#include "kernels/uniform23.h"

enum { N = PQLAB_MLDSA_N, LANE_BYTES = 8, LANE_NIBBLES = 16 };

#define ONES UINT32_C(0x11111111)

/* Absorbs a seed of whole lanes and a 16-bit nonce, and pads. */
static void start(pqlab_sponge *sponge, size_t rate, const uint8_t *seed, size_t lanes,
                  size_t nonce) {
    uint8_t last[LANE_BYTES];
    pqlab_store32(last, (uint32_t)nonce | PQLAB_SHAKE_SUFFIX << 16);
    pqlab_store32(last + 4, 0);
    pqlab_sponge_init(sponge, rate);
    pqlab_keccak_xor_lanes(sponge->state, seed, lanes);
    pqlab_keccak_xor_lanes(sponge->state + 2 * lanes, last, 1);
    sponge->state[rate / 4 - 1] = UINT32_C(1) << 31;
    sponge->position = rate;
}

void pqlab_mldsa_start_matrix(pqlab_sponge *sponge, const uint8_t rho[PQLAB_MLDSA_SEED_BYTES],
                              size_t row, size_t column) {
    start(sponge, PQLAB_SHAKE128_RATE, rho, PQLAB_MLDSA_SEED_BYTES / LANE_BYTES, row << 8 | column);
}

void pqlab_mldsa_sample_matrix(pqlab_sponge *sponge, pqlab_mldsa_poly out,
                               const uint8_t rho[PQLAB_MLDSA_SEED_BYTES], size_t row,
                               size_t column) {
    pqlab_mldsa_start_matrix(sponge, rho, row, column);
    for (size_t count = 0; count < N;) {
        pqlab_keccak_f1600(sponge->state);
        count += pqlab_uniform23(out + count, N - count, sponge->state);
    }
}

void pqlab_mldsa_start_secret(pqlab_sponge *sponge, const uint8_t seed[PQLAB_MLDSA_WIDE_SEED_BYTES],
                              size_t nonce) {
    start(sponge, PQLAB_SHAKE256_RATE, seed, PQLAB_MLDSA_WIDE_SEED_BYTES / LANE_BYTES, nonce);
}

/* Swaps the odd `distance`-bit fields of words[0] with the even ones of words[1]. */
PQLAB_TEMPLATE void exchange(uint32_t words[2], unsigned distance, uint32_t mask) {
    const uint32_t difference = (words[1] ^ words[0] >> distance) & mask;
    words[1] ^= difference;
    words[0] ^= difference << distance;
}

/* 1 in each nibble that is at least `least`, which is 1 to 15. */
PQLAB_TEMPLATE uint32_t at_least(uint32_t nibbles, uint32_t least) {
    const uint32_t carried = (nibbles & 7 * ONES) + (16 - least) % 8 * ONES;
    return (least > 8 ? carried & nibbles : carried | nibbles) >> 3 & ONES;
}

/* Writes the coefficients that a lane gives (algorithm 15), and returns their end. It may write up
 * to LANE_NIBBLES words. Two exchanges turn a lane's even and odd bits into even and odd nibbles.
 */
PQLAB_TEMPLATE int32_t *sample_lane(int32_t *out, const uint32_t lane[2], int32_t eta) {
    uint32_t nibbles[2] = {lane[0], lane[1]};
    uint32_t kept[2];
    exchange(nibbles, 1, 0x55555555);
    exchange(nibbles, 2, 0x33333333);
    PQLAB_UNROLLED
    for (size_t i = 0; i < 2; i++) {
        kept[i] = PQLAB_PUBLIC_WORD(SHORT_SAMPLE, at_least(nibbles[i], eta == 2 ? 15 : 9) ^ ONES);
        if (eta == 2) {
            nibbles[i] -= 5 * (at_least(nibbles[i], 5) + at_least(nibbles[i], 10));
        }
    }
    PQLAB_UNROLLED
    for (size_t i = 0; i < LANE_NIBBLES; i++) {
        const size_t shift = 4 * (i / 2);
        *out = eta - (int32_t)(nibbles[i % 2] >> shift & 15);
        out += pqlab_ct_barrier(kept[i % 2] >> shift & 1); /* or it would become a slower branch */
    }
    return out;
}

/* Near the end, lanes go through `spill` so that nothing is written past `out`. */
PQLAB_TEMPLATE void sample_short(int32_t *out, uint32_t *state, int32_t spill[LANE_NIBBLES],
                                 int32_t eta) {
    const int32_t *end = out + N;
    for (;;) {
        pqlab_keccak_f1600(state);
        for (const uint32_t *lane = state; lane < state + PQLAB_SHAKE256_RATE / 4; lane += 2) {
            const bool fits = end - out > LANE_NIBBLES;
            int32_t *next = sample_lane(fits ? out : spill, lane, eta);
            if (fits) {
                out = next;
                continue;
            }
            for (const int32_t *value = spill; value < next; value++) {
                *out++ = *value;
                if (out == end) {
                    return;
                }
            }
        }
    }
}

void pqlab_mldsa_sample_short(const pqlab_mldsa_parameters *p, pqlab_sponge *sponge,
                              pqlab_mldsa_poly out, const uint8_t seed[PQLAB_MLDSA_WIDE_SEED_BYTES],
                              size_t index) {
    int32_t spill[LANE_NIBBLES];
    pqlab_mldsa_start_secret(sponge, seed, index);
    if (p->eta == 2) {
        sample_short(out, sponge->state, spill, 2);
    } else {
        sample_short(out, sponge->state, spill, 4);
    }
    pqlab_wipe(spill, sizeof spill);
}

void pqlab_mldsa_sample_challenge(const pqlab_mldsa_parameters *p, pqlab_sponge *sponge,
                                  pqlab_mldsa_poly out, const uint8_t *commitment) {
    uint8_t bytes[4 * LANE_BYTES];
    pqlab_sponge_init(sponge, PQLAB_SHAKE256_RATE);
    pqlab_sponge_absorb(sponge, commitment, p->commitment_bytes);
    pqlab_sponge_finish(sponge, PQLAB_SHAKE_SUFFIX);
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

/* The weights repeat after 16 coefficients, and w[i + 2] is 16 w[i] mod q within those. So a word
 * with every other coefficient in a nibble is their weighted sum already. */
#include "kernels/q3329_checksum.h"

#include "kernels/bits.h"
#include "kernels/ct.h"
#include "kernels/keccak.h"
#include "kernels/q3329_sample.h"

enum { PERIOD = 16, LANES = PQLAB_Q3329_N / PERIOD };

#if PQLAB_KECCAK_PLAIN

int32_t pqlab_q3329_checksum_of_binomial2(const uint32_t lanes[32]) {
    int16_t noise[PQLAB_Q3329_N];
    pqlab_q3329_binomial2(noise, lanes);
    const int32_t checksum = pqlab_q3329_checksum(noise);
    pqlab_wipe(noise, sizeof noise);
    return checksum;
}

#else

/* A coefficient owns two bits of each word of a lane. The lower counts up and the upper down: this
 * leaves their difference plus 1. The barriers here keep each shift in the next instruction. */
PQLAB_TEMPLATE uint32_t differences(uint32_t word) {
    const uint32_t ones = pqlab_ct_barrier(word ^ 0xAAAAAAAA);
    return ones - (pqlab_ct_barrier(ones & 0xAAAAAAAA) >> 1);
}

int32_t pqlab_q3329_checksum_of_binomial2(const uint32_t lanes[32]) {
    /* Of the even and of the odd coefficients, each plus 2: the sum of the words mod 2^32, and that
     * of their high halves. */
    uint32_t whole[2] = {0, 0};
    uint32_t high[2] = {0, 0};
    const uint32_t threes = pqlab_ct_barrier(0x33333333);
#ifndef PQLAB_PROFILE_SIZE
#pragma GCC unroll 16
#endif
    for (const uint32_t *lane = lanes; lane < lanes + (size_t)2 * LANES; lane += 2) {
        const uint32_t first = differences(lane[0]);
        const uint32_t second = differences(lane[1]);
        const uint32_t even = (first & threes) + (second & threes);
        const uint32_t odd = (first >> 2 & threes) + (second >> 2 & threes);
        whole[0] += even;
        whole[1] += odd;
        high[0] += even >> 16;
        high[1] += odd >> 16;
    }
    int32_t sum = 0;
    PQLAB_UNROLLED
    for (size_t i = 0; i < 2; i++) {
        const int32_t twos = 0x2222 * LANES;
        sum += ((int32_t)(whole[i] - (high[i] << 16)) - twos) * pqlab_q3329_weights[i] +
               ((int32_t)high[i] - twos) * pqlab_q3329_weights[PERIOD / 2 + i];
    }
    return pqlab_q3329_centred(sum, PQLAB_Q3329_SCALE);
}

#endif

/* Counts the ones in each of a word's 32 places, eight places at a time. */
int32_t pqlab_q3329_checksum_of_message(const uint8_t message[32]) {
    int32_t sum = 0;
    for (size_t first = 0; first < 4; first++) {
        uint32_t counts = 0;
        PQLAB_UNROLLED
        for (size_t i = 0; i < 32; i += 4) {
            counts += pqlab_load32(message + i) >> first & 0x11111111;
        }
        PQLAB_UNROLLED
        for (size_t i = 0; i < PERIOD; i += 4) {
            const uint32_t count = (counts >> i & 15) + (counts >> (PERIOD + i) & 15);
            sum += (int32_t)count * pqlab_q3329_weights[first + i];
        }
    }
    return pqlab_q3329_centred(sum * ((PQLAB_Q3329 + 1) / 2), PQLAB_Q3329_SCALE);
}

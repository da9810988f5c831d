#include "kernels/q3329_sample.h"

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "kernels/keccak_layout.h"
#include "kernels/q3329_pack.h"

size_t pqlab_q3329_accept_portable(int16_t out[], size_t wanted, const uint32_t *lanes,
                                   size_t groups) {
    size_t count = 0;
    do {
        uint8_t bytes[4 * PQLAB_Q3329_GROUP_WORDS];
        int16_t candidates[PQLAB_Q3329_GROUP_CANDIDATES];
        pqlab_keccak_extract_lanes(bytes, lanes, PQLAB_Q3329_GROUP_WORDS / 2);
        pqlab_q3329_unpack_portable(candidates, bytes, PQLAB_Q3329_GROUP_CANDIDATES);
        for (size_t i = 0; i < PQLAB_Q3329_GROUP_CANDIDATES; i++) {
            if (candidates[i] < PQLAB_Q3329) {
                out[count++] = candidates[i];
            }
        }
        lanes += PQLAB_Q3329_GROUP_WORDS;
    } while (--groups > 0 && count < wanted);
    return count;
}

void pqlab_q3329_multiply_block_portable(int16_t sum[256], const uint32_t lanes[42],
                                         const int16_t b[256], pqlab_q3329_progress *progress) {
    for (size_t group = 0; group < PQLAB_Q3329_BLOCK_GROUPS; group++) {
        int16_t values[PQLAB_Q3329_GROUP_CANDIDATES];
        const size_t count =
            pqlab_q3329_accept_portable(values, 1, lanes + group * PQLAB_Q3329_GROUP_WORDS, 1);
        for (size_t i = 0; i < count && progress->count < PQLAB_Q3329_N; i++) {
            progress->waiting[progress->count++ % 4] = values[i];
            if (progress->count % 4 == 0) {
                pqlab_q3329_multiply_portable(sum, progress->waiting, b, progress->weight,
                                              progress->count - 4, 4);
            }
        }
    }
}

static inline int16_t binomial(const uint32_t *lanes, size_t index, size_t eta) {
    int32_t value = 0;
    for (size_t i = 2 * eta * index; i < 2 * eta * index + eta; i++) {
        value += pqlab_keccak_bit(lanes, i) - pqlab_keccak_bit(lanes, i + eta);
    }
    return (int16_t)value;
}

void pqlab_q3329_binomial2_portable(int16_t out[256], const uint32_t lanes[32]) {
    for (size_t i = 0; i < PQLAB_Q3329_N; i++) {
        out[i] = binomial(lanes, i, 2);
    }
}

void pqlab_q3329_add_binomial2_portable(int16_t a[256], const uint32_t lanes[32]) {
    for (size_t i = 0; i < PQLAB_Q3329_N; i++) {
        a[i] = (int16_t)(a[i] + binomial(lanes, i, 2));
    }
}

void pqlab_q3329_binomial3_portable(int16_t a[256]) {
    enum { RUN = 32 }; /* coefficients in a group */
    uint32_t group[PQLAB_Q3329_GROUP_WORDS];
    const uint8_t *lanes = (const uint8_t *)(a + PQLAB_Q3329_N) - 192;
    for (size_t first = 0; first < PQLAB_Q3329_N; first += RUN, lanes += sizeof group) {
        pqlab_copy((uint8_t *)group, lanes, sizeof group);
        for (size_t i = 0; i < RUN; i++) {
            a[first + i] = binomial(group, i, 3);
        }
    }
    pqlab_wipe(group, sizeof group);
}

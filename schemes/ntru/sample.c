#include "schemes/ntru/sample.h"

#include <pqlab/lab.h>

#include "kernels/bytes.h"
#include "kernels/ct.h"

/* Sorting by 30 random bits shuffles the digits, which ride in the two bits below them. */
static void sample_fixed_weight(const pqlab_ntru_parameters *set, int8_t *restrict out,
                                int32_t *restrict words, const uint8_t *restrict seed) {
    const size_t count = set->n - 1; /* a multiple of 4 */
    for (size_t i = 0; i < count; i += 4, seed += 15) {
        const uint32_t first = pqlab_load32(seed);
        const uint32_t second = pqlab_load32(seed + 4);
        words[i] = (int32_t)(first << 2);
        words[i + 1] = (int32_t)((first >> 30 | second << 2) << 2);
        words[i + 2] = (int32_t)((second >> 28 | pqlab_load32(seed + 8) << 4) << 2);
        words[i + 3] = (int32_t)(pqlab_load32(seed + 11) & ~3U);
    }
    const size_t half = set->weight / 2;
    for (size_t i = 0; i < half; i++) {
        words[i] |= 1;
        words[half + i] |= 2;
    }
    PQLAB_STAGE(SORT);
    pqlab_sort(words, count);
    PQLAB_STAGE(SAMPLE_SECRET);
    pqlab_wipe(words + count, (PQLAB_SORT_LENGTH - count) * sizeof *words);
    for (size_t i = 0; i < PQLAB_SORT_LENGTH; i++) {
        out[i] = (int8_t)((words[i] & 1) - (words[i] >> 1 & 1));
    }
    pqlab_wipe(out + PQLAB_SORT_LENGTH, PQLAB_TRITS_LENGTH - PQLAB_SORT_LENGTH);
}

/* HRSS decrypts without fail only if neighbours in f and in g do not correlate negatively. */
static void make_correlation_positive(const pqlab_ntru_parameters *set, int8_t *v) {
    int32_t correlation = 0;
    for (size_t i = 0; i < set->n - 1; i++) {
        correlation += v[i] * v[i + 1];
    }
    const int32_t negative = (int32_t)pqlab_ct_barrier((uint32_t)(correlation >> 31));
    for (size_t i = 0; i < set->n; i += 2) {
        v[i] = (int8_t)((v[i] ^ negative) - negative);
    }
}

bool pqlab_ntru_sample_message(const pqlab_ntru_parameters *set, pqlab_ntru_trits pair[2],
                               pqlab_ntru_sampler *scratch, const pqlab_random *random) {
    const size_t count = set->n - 1;
    const size_t bytes = PQLAB_NTRU_SEED_BYTES(set->n, set->weight);
    if (random->fill(random->context, scratch->seed, bytes) != 0) {
        return false;
    }
    PQLAB_STAGE(SAMPLE_SECRET);
    pqlab_trits_from_bytes(pair[0].at, scratch->seed, count);
    if (pqlab_ntru_is_hps(set)) {
        sample_fixed_weight(set, pair[1].at, scratch->words, scratch->seed + count);
    } else {
        pqlab_trits_from_bytes(pair[1].at, scratch->seed + count, count);
    }
    return true;
}

bool pqlab_ntru_sample_key(const pqlab_ntru_parameters *set, pqlab_ntru_trits pair[2],
                           pqlab_ntru_sampler *scratch, const pqlab_random *random) {
    if (!pqlab_ntru_sample_message(set, pair, scratch, random)) {
        return false;
    }
    if (!pqlab_ntru_is_hps(set)) {
        make_correlation_positive(set, pair[0].at);
        make_correlation_positive(set, pair[1].at);
    }
    return true;
}

/* What the masked self-tests share. */
#ifndef PQLAB_MASKED_SELF_TEST_SHARED_H
#define PQLAB_MASKED_SELF_TEST_SHARED_H

#include <pqlab/masked_self_test.h>

#include <stdbool.h>

#include "masked/arguments.h"
#include "masked/gadgets/phase.h"
#include "schemes/self_test.h"

/* Fixed, public coins as masked code draws them: each seed in two calls, whose XOR it is. */
typedef struct {
    const uint8_t *next;
    size_t left;
    bool is_second;
} pqlab_test_coins;

/* The `fill` for pqlab_test_coins. Neither share is zero, so the test needs both. */
static inline int pqlab_test_coins_fill(void *context, uint8_t *out, size_t length) {
    pqlab_test_coins *coins = context;
    if (length > coins->left) {
        return -1;
    }
    for (size_t i = 0; i < length; i++) {
        out[i] = (uint8_t)((0x5a + 29 * i) ^ (coins->is_second ? coins->next[i] : 0U));
    }
    if (coins->is_second) {
        coins->next += length;
        coins->left -= length;
    }
    coins->is_second = !coins->is_second;
    return 0;
}

/* Checks a known-answer test's arguments; `needed` is 0 for a set without one. It zeroes the
 * memory, so that an operation that writes nothing cannot pass on an earlier run's outputs. */
static inline pqlab_status pqlab_masked_test_start(size_t needed, void *memory, size_t memory_bytes,
                                                   const pqlab_random *masks) {
    if (needed == 0 || !pqlab_is_aligned(memory) || memory_bytes < needed ||
        !pqlab_is_source(masks)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_wipe(memory, needed);
    return PQLAB_OK;
}

/* A test's status. Any error but those of its surroundings is a failure. */
static inline pqlab_status pqlab_masked_test_status(pqlab_status status) {
    const bool stands =
        status == PQLAB_OK || status == PQLAB_ERROR_RANDOM || status == PQLAB_ERROR_PRIVILEGE;
    return stands ? status : PQLAB_ERROR_SELF_TEST;
}

#endif

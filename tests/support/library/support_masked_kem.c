/* Coins for the masked KEMs: `support_coins` serves the bytes that it was given. */
#include <pqlab/random.h>

#include "kernels/bytes.h"

static struct {
    uint8_t bytes[192];
    size_t used;
    size_t length;
} coins;

/* A request for more than `length` bytes in all fails. */
void support_coins_start(const uint8_t *bytes, size_t length) {
    pqlab_copy(coins.bytes, bytes, length);
    coins.used = 0;
    coins.length = length;
}

size_t support_coins_left(void) {
    return coins.length - coins.used;
}

static int fill(void *context, uint8_t *out, size_t length) {
    (void)context;
    if (length > support_coins_left()) {
        return 1;
    }
    pqlab_copy(out, coins.bytes + coins.used, length);
    coins.used += length;
    return 0;
}

const pqlab_random support_coins = {fill, NULL};

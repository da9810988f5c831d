/* A seeded source of masks that can be told to fail. Tests pass the address of `support_masks`. */
#include <pqlab/random.h>

static struct {
    uint32_t state;
    uint32_t calls;
    uint32_t failing_call; /* counted from 1 */
} source;

/* A seed of 0 gives zeros: masks off. */
void support_masks_start(uint32_t seed, uint32_t failing_call) {
    source.state = seed;
    source.calls = 0;
    source.failing_call = failing_call;
}

uint32_t support_masks_calls(void) {
    return source.calls;
}

static int fill(void *context, uint8_t *out, size_t length) {
    (void)context;
    uint32_t state = source.state;
    for (size_t i = 0; i < length; i++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        out[i] = (uint8_t)(state >> 8);
    }
    source.state = state;
    return ++source.calls == source.failing_call;
}

const pqlab_random support_masks = {fill, NULL};

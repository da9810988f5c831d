/* A seeded source of masks that can be told to fail. Tests pass the address of `support_masks`. */
#include <pqlab/random.h>

#include <stdbool.h>

static struct {
    uint32_t state;
    uint32_t calls;
    uint32_t failing_call; /* counted from 1 */
    uint32_t bytes;
    uint32_t longest;
    bool counts;
} source;

/* Once broken, the source goes round a block of `period` bytes, and reports no failure. */
static struct {
    uint32_t sound_calls;
    uint32_t period;
    bool restarts; /* each call starts at the block's first byte */
} fault;

/* With a seed of 0 the words count up, which gives the least masks that the library accepts. */
void support_masks_start(uint32_t seed, uint32_t failing_call) {
    source.state = seed;
    source.counts = seed == 0;
    source.calls = source.bytes = source.longest = 0;
    source.failing_call = failing_call;
    fault.period = 0;
}

/* A block starts with a zero, so a period of 1 gives zeros. */
void support_masks_break(uint32_t sound_calls, uint32_t period, uint32_t restarts) {
    fault.sound_calls = sound_calls;
    fault.period = period;
    fault.restarts = restarts != 0;
}

uint32_t support_masks_calls(void) {
    return source.calls;
}

uint32_t support_masks_longest(void) {
    return source.longest;
}

static uint32_t next(uint32_t state) {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^ state << 5;
}

static void fill_broken(uint8_t *out, size_t length) {
    for (uint32_t i = 0; i < length; i++) {
        const uint32_t place = (i + (fault.restarts ? 0 : source.bytes)) % fault.period;
        out[i] = (uint8_t)(next(place * 0x9e3779b9) * 0x85ebca6b >> 24);
    }
}

static void fill_counting(uint8_t *out, size_t length) {
    for (size_t i = 0; i < length; i++) {
        out[i] = (uint8_t)((source.bytes + i) / 4 % 1024 >> 8 * (i % 4));
    }
}

static void fill_sound(uint8_t *out, size_t length) {
    uint32_t state = source.state;
    for (size_t i = 0; i < length; i++) {
        state = next(state);
        out[i] = (uint8_t)(state >> 8);
    }
    source.state = state;
}

static int fill(void *context, uint8_t *out, size_t length) {
    (void)context;
    if (fault.period != 0 && source.calls >= fault.sound_calls) {
        fill_broken(out, length);
    } else if (source.counts) {
        fill_counting(out, length);
    } else {
        fill_sound(out, length);
    }
    source.bytes += (uint32_t)length;
    source.longest = length > source.longest ? (uint32_t)length : source.longest;
    return ++source.calls == source.failing_call;
}

const pqlab_random support_masks = {fill, NULL};

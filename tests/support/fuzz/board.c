#include "tests/support/fuzz/board.h"

#include "app/src/port.h"

static struct {
    size_t sound_draws;
    uint32_t word;
    bool failed;
} trng;

static bool trigger;
static uint32_t cycles;
static uint32_t stack[8]; /* a stand-in: the real stack belongs to the sanitizer */

void board_reset_random(size_t sound_draws) {
    trng.sound_draws = sound_draws;
    trng.word = 1;
}

bool board_random_failed(void) {
    return trng.failed;
}

void port_random_restart(void) {
    trng.failed = false;
}

/* Marsaglia's xorshift32. */
int port_random(uint8_t *out, size_t length, uint32_t keep) {
    if (trng.sound_draws-- == 0) {
        trng.failed = true;
        return 1;
    }
    for (size_t i = 0; i < length; i++) {
        trng.word ^= trng.word << 13;
        trng.word ^= trng.word >> 17;
        trng.word ^= trng.word << 5;
        out[i] = (uint8_t)(trng.word & keep);
    }
    return 0;
}

bool board_trigger_is_high(void) {
    return trigger;
}

void port_trigger(bool high) {
    trigger = high;
}

uint32_t port_clock_hz(void) {
    return 1;
}

void port_cycles_enable(void) {}

void port_cycles_restart(void) {
    cycles = 0;
}

uint32_t port_cycles(void) {
    return ++cycles;
}

void port_call_isolated(void (*function)(void)) {
    function();
}

uint32_t *port_stack_limit(void) {
    return stack;
}

uint32_t *port_stack_pointer(void) {
    return stack + sizeof stack / sizeof stack[0];
}

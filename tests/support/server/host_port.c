/* The command server as a host program, for the sanitizers.
 *
 * Standard input carries bursts: two bytes of length, then bytes for the UART. Each burst is
 * answered by every byte that the server sent, as hex on one line. So the client never waits on a
 * clock.
 */
#include <stdio.h>

#include "app/src/port.h"
#include "app/src/server.h"

enum { STACK_WORDS = 16 };

static uint32_t stack[STACK_WORDS];
static uint32_t cycles;
static uint64_t generator = 1;

void port_send(uint8_t byte) {
    printf("%02x", byte);
}

void port_trigger(bool high) {
    (void)high;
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

void port_random_restart(void) {}

/* A linear congruential generator with the constants of Knuth's MMIX. */
int port_random(uint8_t *out, size_t length, uint32_t keep) {
    for (size_t i = 0; i < length; i++) {
        generator = generator * 6364136223846793005U + 1442695040888963407U;
        out[i] = (uint8_t)((generator >> 56) & keep);
    }
    return 0;
}

void port_call_isolated(void (*function)(void)) {
    function();
}

/* A stand-in: the real stack belongs to the sanitizer. */
uint32_t *port_stack_limit(void) {
    return stack;
}

uint32_t *port_stack_pointer(void) {
    return stack + STACK_WORDS;
}

int main(void) {
    server_start();
    uint8_t header[2];
    while (fread(header, 1, sizeof header, stdin) == sizeof header) {
        for (unsigned left = header[0] + 256U * header[1]; left > 0; left--) {
            const int byte = getchar();
            if (byte == EOF) {
                return 1;
            }
            server_receive((uint8_t)byte);
        }
        if (putchar('\n') == EOF || fflush(stdout) == EOF) {
            return 1;
        }
    }
    return 0;
}

/* The command server as a Linux program: server COUNTER [SEED]. Its "cycles" are those of
 * counter.h. Random bytes are the system's, or with a seed a stream that anyone can repeat.
 *
 * Standard input carries bursts: four bytes of length, then bytes for the UART. Each is answered in
 * the same form with all that the server sent, so the client never waits on a clock.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#include "app/posix/counter.h"
#include "app/src/port.h"
#include "app/src/server.h"

enum { STACK_WORDS = 128 * 1024 / 4 };

static struct {
    uint8_t *bytes;
    uint32_t length;
    uint32_t room;
} reply;

static uint32_t *stack_limit;
static bool counting;
static uint32_t origin;
static bool seeded;
static uint64_t generator;

void port_send(uint8_t byte) {
    if (reply.length == reply.room) {
        reply.room = 2 * reply.room + 256;
        reply.bytes = realloc(reply.bytes, reply.room);
        if (reply.bytes == NULL) {
            abort();
        }
    }
    reply.bytes[reply.length++] = byte;
}

void port_trigger(bool high) {
    (void)high;
}

/* Nominal: it is right for nanoseconds. */
uint32_t port_clock_hz(void) {
    return 1000000000;
}

void port_cycles_enable(void) {}

void port_cycles_restart(void) {
    origin = counter_read();
}

uint32_t port_cycles(void) {
    return counting ? counter_read() - origin : 0;
}

void port_random_restart(void) {}

/* The seeded stream is a linear congruential generator with the constants of Knuth's MMIX. */
int port_random(uint8_t *out, size_t length, uint32_t keep) {
    if (!seeded && getrandom(out, length, 0) != (ssize_t)length) {
        return 1;
    }
    for (size_t i = 0; i < length; i++) {
        generator = generator * 6364136223846793005U + 1442695040888963407U;
        out[i] = (uint8_t)((seeded ? generator >> 56 : out[i]) & keep);
    }
    return 0;
}

void port_call_isolated(void (*function)(void)) {
    function();
}

uint32_t *port_stack_limit(void) {
    return stack_limit;
}

__attribute__((noinline)) uint32_t *port_stack_pointer(void) {
    return __builtin_dwarf_cfa();
}

static bool serve_burst(void) {
    uint32_t left;
    if (fread(&left, sizeof left, 1, stdin) != 1) {
        return false;
    }
    reply.length = 0;
    for (int byte; left > 0 && (byte = getchar_unlocked()) != EOF; left--) {
        server_receive((uint8_t)byte);
    }
    fwrite(&reply.length, sizeof reply.length, 1, stdout);
    if (reply.length > 0) {
        fwrite(reply.bytes, 1, reply.length, stdout);
    }
    return fflush(stdout) == 0;
}

int main(int count, char **arguments) {
    if (count != 2 && count != 3) {
        fputs("usage: server COUNTER [SEED]\n", stderr);
        return 2;
    }
    counter_open(arguments[1]);
    seeded = count == 3;
    generator = seeded ? strtoull(arguments[2], NULL, 10) : 0;
    stack_limit = port_stack_pointer() - STACK_WORDS;
    /* With a noisy counter, calibration could take away more than a short run costs. */
    counting = counter_is_exact();
    server_start();
    counting = true;
    while (serve_burst()) {
    }
    return 0;
}

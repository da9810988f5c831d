#include "app/posix/counter.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const volatile uint64_t *emulated;
static int event = -1;

static void require(bool condition, const char *name) {
    if (!condition) {
        fprintf(stderr, "cannot count %s: %s\n", name, strerror(errno));
        exit(COUNTER_REFUSED);
    }
}

void counter_open(const char *name) {
    const bool cycles = strcmp(name, "cycles") == 0;
    if (cycles || strcmp(name, "instructions") == 0) {
        struct perf_event_attr attributes = {
            .type = PERF_TYPE_HARDWARE,
            .size = sizeof attributes,
            .config = cycles ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_HW_INSTRUCTIONS,
            .pinned = 1, /* never shared in turns with other counters */
            .exclude_kernel = 1,
            .exclude_hv = 1,
        };
        event = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
        require(event >= 0, name);
    } else if (strcmp(name, "nanoseconds") != 0) {
        char *end;
        const int file = (int)strtol(name, &end, 10);
        void *word = mmap(NULL, sizeof *emulated, PROT_READ, MAP_SHARED, *end ? -1 : file, 0);
        require(word != MAP_FAILED, name);
        emulated = word;
    }
}

bool counter_is_exact(void) {
    return emulated != NULL;
}

__attribute__((noinline)) static uint32_t ask_linux(void) {
    if (event >= 0) {
        uint64_t count = 0;
        require(read(event, &count, sizeof count) == sizeof count, "any further");
        return (uint32_t)count;
    }
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)now.tv_sec * 1000000000U + (uint32_t)now.tv_nsec;
}

uint32_t counter_read(void) {
    return emulated ? (uint32_t)*emulated : ask_linux();
}

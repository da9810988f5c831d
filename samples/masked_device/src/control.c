#include "control.h"

#include <zephyr/kernel.h>

enum { PERIOD_MS = 10, STACK_BYTES = 1024, PRIORITY = 1 };

static K_TIMER_DEFINE(timer, NULL, NULL);
static volatile uint32_t turns;
static volatile uint32_t longest_gap; /* in cycles */

static void run(void *unused1, void *unused2, void *unused3) {
    ARG_UNUSED(unused1);
    ARG_UNUSED(unused2);
    ARG_UNUSED(unused3);

    k_timer_start(&timer, K_MSEC(PERIOD_MS), K_MSEC(PERIOD_MS));
    for (uint32_t last = k_cycle_get_32();; turns++) {
        k_timer_status_sync(&timer);
        const uint32_t now = k_cycle_get_32();
        longest_gap = MAX(longest_gap, now - last);
        last = now;
    }
}

K_THREAD_DEFINE(control_thread, STACK_BYTES, run, NULL, NULL, NULL, PRIORITY, 0, SYS_FOREVER_MS);

void control_start(void) {
    k_thread_start(control_thread);
}

void control_report(void) {
    printk("uptime %u ms; the %d ms loop has run %u times, at most %u us apart\n",
           k_uptime_get_32(), PERIOD_MS, turns, k_cyc_to_us_ceil32(longest_gap));
}

/* Interrupts for the tests on the Cortex-M4: a tick whose handler digests every register. */
#include <pqlab/random.h>

#include "masked/backend.h"

#ifdef PQLAB_BACKEND_CORTEX_M4

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYST_CSR REGISTER(0xe000e010)
#define SYST_RVR REGISTER(0xe000e014)
#define SYST_CVR REGISTER(0xe000e018)
#define VTOR REGISTER(0xe000ed08)

enum {
    SYSTICK = 15,
    /* What the handler pushes: s0-s31, r3-r11 and lr. Then the core's frame: r0-r3, r12, lr, pc and
     * xPSR. */
    SEEN_WORDS = 32 + 10 + 8,
    PERIOD = 29, /* cycles from the end of one tick to the next */
};

static struct {
    uint32_t ticks;
    uint32_t digest;
} seen;

void support_tick_digest(const uint32_t *words) {
    SYST_CSR = 0;
    uint32_t digest = seen.digest;
    for (int i = 0; i < SEEN_WORDS; i++) {
        digest = (digest << 5 | digest >> 27) * 0x9e3779b1 + words[i];
    }
    seen.digest = digest;
    seen.ticks++;
}

__attribute__((naked)) static void tick(void) {
    __asm__("push {r3-r11, lr}\n"
            "vpush {s0-s31}\n"
            "mov r0, sp\n"
            "bl support_tick_digest\n"
            "add sp, #128\n"
            "pop {r3-r11, lr}\n"
            "b support_tick_arm");
}

/* The next tick comes soon after the handler has returned, so the thread moves on by a few
 * instructions at a time. */
void support_tick_arm(void) {
    REGISTER(0xe000ed04) = 1U << 25; /* PENDSTCLR */
    SYST_RVR = PERIOD;
    SYST_CVR = 0;
    SYST_CSR = 7;
}

static void (*const vectors[SYSTICK + 1])(void) __attribute__((aligned(512))) = {[SYSTICK] = tick};

uint32_t support_call(const uint32_t *request);

/* As support_call, under the tick. */
uint32_t support_call_ticking(const uint32_t *request) {
    seen.ticks = seen.digest = 0;
    VTOR = (uint32_t)vectors;
    support_tick_arm();
    const uint32_t result = support_call(request);
    __asm__ volatile("mrs r0, primask\n cpsid i\n str %0, [%1]\n str %2, [%3]\n msr primask, r0"
                     :
                     : "r"(0), "r"(&SYST_CSR), "r"(1U << 25), "r"(0xe000ed04)
                     : "r0", "memory");
    return result;
}

/* As support_call, with the trigger pin PA12 high, so that the simulator measures the holds. */
uint32_t support_call_triggered(const uint32_t *request) {
    REGISTER(0x40023830) |= 1;        /* RCC_AHB1ENR */
    REGISTER(0x40020000) |= 1U << 24; /* GPIOA_MODER */
    REGISTER(0x40020018) = 1U << 12;  /* GPIOA_BSRR */
    const uint32_t result = support_call(request);
    REGISTER(0x40020018) = 1U << 28;
    return result;
}

uint32_t support_ticks(void) {
    return seen.ticks;
}

uint32_t support_tick_seen(void) {
    return seen.digest;
}

/* Returns what it was. */
uint32_t support_set_primask(uint32_t state) {
    uint32_t before;
    __asm__ volatile("mrs %0, primask\n msr primask, %1" : "=&r"(before) : "r"(state));
    return before;
}

extern const pqlab_random support_masks;

static int fill_and_unlock(void *context, uint8_t *out, size_t length) {
    const int result = support_masks.fill(context, out, length);
    __asm__ volatile("cpsie i" : : : "memory");
    return result;
}

/* As a driver does that ends its critical section by turning interrupts on. */
const pqlab_random support_unlocking_source = {fill_and_unlock, NULL};

void support_drop_privilege(void) {
    __asm__ volatile("mrs r0, control\n orr r0, #1\n msr control, r0\n isb" : : : "r0");
}

#endif

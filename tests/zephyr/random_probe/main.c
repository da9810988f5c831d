/* Draws from the module's random source as the test asks in `request`, with PA12 high meanwhile. */
#include <zephyr/drivers/entropy.h>
#include <zephyr/drivers/gpio.h>
#include <zephyr/kernel.h>
#include <zephyr/random/random.h>

#include <soc.h>

#include <pqlab/zephyr_random.h>

enum { IDLE, PLAIN, HELD, UNPRIVILEGED, CSRAND, ENTROPY_ISR, TRIGGER_PIN = 12 };

volatile struct { uint32_t way, offset, length; } request;
volatile struct {
    int32_t result;
    uint32_t primask;
} answer;
_Alignas(4) uint8_t drawn[1024];

static int draw(uint32_t way, uint8_t *out, size_t length) {
    if (way == CSRAND) {
        return sys_csrand_get(out, length);
    }
    if (way == ENTROPY_ISR) {
        return entropy_get_entropy_isr(DEVICE_DT_GET(DT_CHOSEN(zephyr_entropy)), out, length, 0);
    }
    return pqlab_zephyr_random.fill(pqlab_zephyr_random.context, out, length);
}

int main(void) {
    gpio_pin_configure(DEVICE_DT_GET(DT_NODELABEL(gpioa)), TRIGGER_PIN, GPIO_OUTPUT_LOW);
    for (;;) {
        while (request.way == IDLE) {
        }
        GPIOA->BSRR = BIT(TRIGGER_PIN);
        __set_PRIMASK(request.way == HELD);
        __set_CONTROL(__get_CONTROL() | (request.way == UNPRIVILEGED));
        answer.result = draw(request.way, drawn + request.offset, request.length);
        answer.primask = __get_PRIMASK();
        __set_PRIMASK(0);
        request.way = IDLE;
        GPIOA->BSRR = BIT(TRIGGER_PIN + 16);
    }
}

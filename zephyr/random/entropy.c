/* Zephyr's entropy device for the RNG that pqlab_zephyr_random has taken over. */
#include <zephyr/device.h>
#include <zephyr/drivers/entropy.h>

#include <pqlab/zephyr_random.h>

static int get_entropy(const struct device *device, uint8_t *out, uint16_t length) {
    (void)device;
    return pqlab_zephyr_random.fill(pqlab_zephyr_random.context, out, length);
}

/* There is no pool to take bytes from, so it polls whether or not `flags` asks for that. */
static int get_entropy_isr(const struct device *device, uint8_t *out, uint16_t length,
                           uint32_t flags) {
    (void)flags;
    const int error = get_entropy(device, out, length);
    return error != 0 ? error : length;
}

static DEVICE_API(entropy, api) = {.get_entropy = get_entropy, .get_entropy_isr = get_entropy_isr};

DEVICE_DT_DEFINE(DT_INST(0, st_stm32_rng), NULL, NULL, NULL, NULL, PRE_KERNEL_1,
                 CONFIG_ENTROPY_INIT_PRIORITY, &api);

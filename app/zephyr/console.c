#include "app/zephyr/console.h"

#include <zephyr/kernel.h>
#include <zephyr/shell/shell.h>
#include <zephyr/sys/printk-hooks.h>

#include "app/src/port.h"
#include "app/src/session.h"
#include "app/zephyr/line.h"

enum { CONTROL_C = 3, LOG_QUEUE_BYTES = 512, LOG_TIMEOUT_MS = 100 };

static struct {
    shell_transport_handler_t notify;
    void *context;
    bool reading; /* shell_start throws away whatever it can read */
    bool muted;
} state;

static int transport_init(const struct shell_transport *transport, const void *config,
                          shell_transport_handler_t notify, void *context) {
    (void)transport;
    (void)config;
    state.notify = notify;
    state.context = context;
    return 0;
}

static int transport_uninit(const struct shell_transport *transport) {
    (void)transport;
    return -ENOTSUP;
}

static int transport_enable(const struct shell_transport *transport, bool blocking) {
    (void)transport;
    (void)blocking;
    return 0;
}

static int transport_write(const struct shell_transport *transport, const void *data, size_t length,
                           size_t *written) {
    (void)transport;
    if (!state.muted) {
        line_print(data, length);
    }
    *written = length;
    return 0;
}

/* After a host's visit or a loss of input, a Ctrl-C drops the line that was cut short. */
static bool next_key(uint8_t *key) {
    state.muted = false;
    if (line_take(key)) {
        if (*key == 0) {
            session_close(); /* the arena may hold the last key that the shell used */
            line_serve();
            state.muted = true; /* a prompt right after EXIT's status would look like a frame */
            *key = CONTROL_C;
        }
        return true;
    }
    const line_state loss = line_loss();
    if (loss == LINE_WHOLE) {
        return false;
    }
    const uint32_t dropped = line_recover();
    if (loss == LINE_OVERRUN) {
        printk("\nerror: input was lost while interrupts were held off; send it again\n");
    } else {
        printk("\nerror: %u bytes of input were dropped; paste at most %u at a time\n", dropped,
               CONFIG_PQLAB_APP_INPUT_BYTES);
    }
    *key = CONTROL_C;
    return true;
}

static int transport_read(const struct shell_transport *transport, void *data, size_t length,
                          size_t *count) {
    (void)transport;
    *count = state.reading && length > 0 && next_key(data) ? 1 : 0;
    return 0;
}

static const struct shell_transport transport = {.api = &(const struct shell_transport_api){
                                                     .init = transport_init,
                                                     .uninit = transport_uninit,
                                                     .enable = transport_enable,
                                                     .write = transport_write,
                                                     .read = transport_read,
                                                 }};

SHELL_DEFINE(console, "pqlab:~$ ", &transport, LOG_QUEUE_BYTES, LOG_TIMEOUT_MS,
             SHELL_FLAG_OLF_CRLF);

/* Zephyr widens a thread's guard when the thread first uses the FPU. */
uint32_t *port_stack_limit(void) {
    return (uint32_t *)(console.stack +
                        MAX(MPU_GUARD_ALIGN_AND_SIZE, MPU_GUARD_ALIGN_AND_SIZE_FLOAT));
}

static int print_character(int character) {
    const uint8_t text[] = {'\r', (uint8_t)character};
    const size_t length = character == '\n' ? 2 : 1;
    line_print(text + sizeof text - length, length);
    return character;
}

static void input_arrived(void) {
    if (state.reading) {
        state.notify(SHELL_TRANSPORT_EVT_RX_RDY, state.context);
    }
}

int console_start(void) {
    const struct shell_backend_config_flags flags = SHELL_DEFAULT_BACKEND_CONFIG_FLAGS;
    line_start(input_arrived);
    __printk_hook_install(print_character);
    printk("\npqlab: type `pq` for help\n");
    int error = shell_init(&console, NULL, flags, IS_ENABLED(CONFIG_LOG), LOG_LEVEL_INF);
    if (error == 0) {
        k_msleep(1); /* the shell's thread must set its log options first */
        error = shell_start(&console);
    }
    state.reading = error == 0;
    input_arrived();
    return error;
}

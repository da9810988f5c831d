/* Start-up and fatal errors. Everything else happens in the shell's thread. */
#include <zephyr/fatal.h>
#include <zephyr/kernel.h>
#include <zephyr/logging/log_ctrl.h>

#include "app/src/port.h"
#include "app/src/server.h"
#include "app/zephyr/console.h"
#include "app/zephyr/port.h"

/* A host sees silence and times out, as with the bare-metal port; a person sees the cause. */
void k_sys_fatal_error_handler(unsigned int reason, const struct arch_esf *esf) {
    (void)esf;
    port_trigger(false);
    LOG_PANIC();
    if (reason == K_ERR_STACK_CHK_FAIL) {
        printk("\nfatal: stack overflow; raise CONFIG_SHELL_STACK_SIZE\n");
    } else {
        printk("\nfatal: Zephyr error %u; reset the board\n", reason);
    }
    k_fatal_halt(reason);
}

int main(void) {
    if (port_start() != 0) {
        k_panic();
    }
    const unsigned key = irq_lock(); /* the server times its harness */
    server_start();
    irq_unlock(key);
    if (console_start() != 0) {
        k_panic();
    }
    return 0;
}

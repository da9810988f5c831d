/* The Zephyr port of app/src/port.h. The UART is in line.c and the stack's bound in console.c. */
#ifndef PQLAB_APP_ZEPHYR_PORT_H
#define PQLAB_APP_ZEPHYR_PORT_H

/* Starts the trigger pin, the RNG's clock and the cycle counter. Returns 0 or a negative errno. */
int port_start(void);

#endif

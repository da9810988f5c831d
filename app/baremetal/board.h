/* The bare-metal drivers: those that start-up calls. The rest are declared in app/src/port.h. */
#ifndef PQLAB_APP_BAREMETAL_BOARD_H
#define PQLAB_APP_BAREMETAL_BOARD_H

#include <stdint.h>

/* Starts the clocks, the pins, the UART and the cycle counter. */
void board_start(void);

/* Waits for one byte from the UART. */
uint8_t board_receive(void);

#endif

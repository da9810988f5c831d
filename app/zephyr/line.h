/* The UART, which carries text until a zero byte arrives and SimpleSerial from then on.
 *
 * There is no flow control, and at 7.37 MHz a byte arrives every 320 cycles, sooner than Zephyr
 * switches threads. So a zero-latency interrupt, which irq_lock does not hold off, queues the
 * input. Masked code does hold it off, and what arrives then overruns the UART.
 */
#ifndef PQLAB_APP_ZEPHYR_LINE_H
#define PQLAB_APP_ZEPHYR_LINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts receiving. An ordinary interrupt calls `arrived` when the queue stops being empty. */
void line_start(void (*arrived)(void));

/* Takes the oldest queued byte; false if there is none. */
bool line_take(uint8_t *byte);

typedef enum { LINE_WHOLE, LINE_OVERFLOWED, LINE_OVERRUN } line_state;

/* Whether input was lost, to a full queue or in the UART. The queue then takes no more text until
 * line_recover, which waits for the line to go quiet and returns the number of bytes dropped. The
 * UART does not count its losses. */
line_state line_loss(void);
uint32_t line_recover(void);

/* The number of receive interrupts so far, and a wait until they pause, unless none has come since
 * the last such wait. */
uint32_t line_interrupts(void);
void line_await_quiet(void);

/* Sends all of the text, waiting as long as that takes, unless the line is claimed. */
void line_print(const uint8_t *text, size_t length);

/* Whether a host has claimed the line with a zero byte. That drops the text queued before it. */
bool line_claimed(void);

/* Passes every byte to the command server, with interrupts off, until the host sends EXIT. Call it
 * when line_take has returned a zero. */
void line_serve(void);

#endif

/* What the command server needs of a board. Received bytes come in through server_receive. */
#ifndef PQLAB_APP_PORT_H
#define PQLAB_APP_PORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "app/src/port_random.h"

/* Sends one byte, waiting for room. */
void port_send(uint8_t byte);

/* Drives the trigger pin. */
void port_trigger(bool high);

/* The core clock. */
uint32_t port_clock_hz(void);

/* Makes the cycle counter run. A debug probe may stop it at any time, as some do on detaching. */
void port_cycles_enable(void);

/* Sets the cycle counter to zero; reads it. Each takes the same time on every call. */
void port_cycles_restart(void);
uint32_t port_cycles(void);

/* Restarts the TRNG and clears its errors. */
void port_random_restart(void);

/* Fills `out`, at any alignment, from TRNG words ANDed with `keep`, and returns 0. Returns one of
 * PORT_RANDOM_* as soon as a word is late or flagged, or three in a row are equal; `keep` plays no
 * part in those checks. The time depends on `length` and the alignment alone, never on when words
 * arrive. Leaves no random word in a register, on a bus or in memory other than `out`. */
int port_random(uint8_t *out, size_t length, uint32_t keep);

/* Calls `function` with zero in every register and flag that it may read, so that nothing of an
 * earlier request reaches it. */
void port_call_isolated(void (*function)(void));

/* The lowest word of the stack that the server runs on, and the caller's stack pointer. */
uint32_t *port_stack_limit(void);
uint32_t *port_stack_pointer(void);

#endif

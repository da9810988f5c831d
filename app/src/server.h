/* The command server (docs/reference/protocol.md). It knows no board and no operating system: see
 * port.h. */
#ifndef PQLAB_APP_SERVER_H
#define PQLAB_APP_SERVER_H

#include <stdint.h>

/* Call once, when the port is ready. */
void server_start(void);

/* Takes one received byte. Each zero ends a request, which is answered with exactly one status
 * before this returns. Call it from one thread, on the stack that port_stack_limit bounds. */
void server_receive(uint8_t byte);

/* For a port with a shell: EXIT calls `leave` and is then answered. Without this it is refused. */
void server_on_exit(void (*leave)(void));

#endif

/* How port_random of app/src/port.h fails, for C and for assembly. */
#ifndef PQLAB_APP_PORT_RANDOM_H
#define PQLAB_APP_PORT_RANDOM_H

#define PORT_RANDOM_FAILED 1  /* the TRNG is stuck, or the port knows no cause */
#define PORT_RANDOM_LATE 2    /* a word was not ready in time, and no error is flagged */
#define PORT_RANDOM_FLAGGED 3 /* the TRNG reports a seed error or a clock error */

#endif

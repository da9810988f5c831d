/* The two random sources of a run: coins, which decide its result, and masks, which must not. */
#ifndef PQLAB_APP_RANDOMNESS_H
#define PQLAB_APP_RANDOMNESS_H

#include "app/src/operations.h"

/* Sets the sources of `call` as the OPTION_* bits ask, and restarts the TRNG. */
void randomness_prepare(const operation_row *row, operation_call *call, uint32_t options);

/* If the run needs the TRNG, checks and discards its first words. False if that fails. */
bool randomness_begin(void);

/* The status for a failure of port_random; for a run that failed for want of randomness. */
server_status randomness_status_of(int result);
server_status randomness_failure(void);

/* The bytes drawn so far, from both sources. */
uint32_t randomness_bytes_drawn(void);

/* Whether the operation left some of the injected coins unused. */
bool randomness_coins_left(void);

#endif

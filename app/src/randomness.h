/* The two random sources of a run: coins, which decide its result, and masks, which must not. */
#ifndef PQLAB_APP_RANDOMNESS_H
#define PQLAB_APP_RANDOMNESS_H

#include "app/src/operations.h"

/* Sets the sources of `call` as the OPTION_* bits ask, and restarts the TRNG. */
void randomness_prepare(const operation_row *row, operation_call *call, uint32_t options);

/* If the run needs the TRNG, draws the word that its first word is compared with.
 * False if that fails. */
bool randomness_begin(void);

/* The bytes drawn so far, from both sources. */
uint32_t randomness_bytes_drawn(void);

/* Whether the operation asked for more coins than were injected; whether it left some unused. */
bool randomness_coins_ran_out(void);
bool randomness_coins_left(void);

#endif

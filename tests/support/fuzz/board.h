/* The port that the fuzzed server runs on, with a TRNG that fails on request. */
#ifndef PQLAB_FUZZ_BOARD_H
#define PQLAB_FUZZ_BOARD_H

#include <stdbool.h>
#include <stddef.h>

/* Restarts the random stream, which fails once after `sound_draws` calls; never, with SIZE_MAX. */
void board_reset_random(size_t sound_draws);

/* Whether a draw has failed since the last PREPARE. */
bool board_random_failed(void);

bool board_trigger_is_high(void);

#endif

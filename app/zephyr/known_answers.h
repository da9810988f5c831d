/* What `pq selftest` expects. */
#ifndef PQLAB_APP_ZEPHYR_KNOWN_ANSWERS_H
#define PQLAB_APP_ZEPHYR_KNOWN_ANSWERS_H

#include "app/src/operations.h"

/* Gives the CRC-32 of an operation's outputs, in order and with shares joined, when the scheme's
 * operations run in turn as JOB_FIXED (job.h). False if none is listed. */
bool known_answer(const operation *of, uint32_t *crc);

#endif

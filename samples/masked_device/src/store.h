/* Keeps masked keys in flash. A reset at any moment leaves the last record that was saved whole.
 *
 * Both functions hold interrupts off while they move shares, and an erase stalls the whole core.
 * Call them before anything that has deadlines is started.
 */
#ifndef STORE_H
#define STORE_H

#include "keys.h"

/* Reads the newest record, and at each further call the one before it. Returns 0, -EBADMSG if this
 * one is damaged, -ENOENT if there are no more, or the flash driver's error. */
__must_check int store_load_next(struct keys *keys);

/* Adds a record, and leaves the one that was loaded last as it is. Call it once after each reset,
 * when store_load_next has given good keys or found none at all. */
__must_check int store_save(const struct keys *keys);

#endif

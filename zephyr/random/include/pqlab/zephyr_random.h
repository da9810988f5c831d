/* SPDX-License-Identifier: Apache-2.0 */
/* The chip's hardware RNG as a source of coins and masks, for Zephyr (docs/zephyr.md).
 *
 * Its `fill` may be called from any privileged thread or handler, with interrupts on or off. It
 * polls the RNG, calls no kernel function and keeps no copy of its output. It holds interrupts off
 * for at most 200 bytes at a time, and leaves them as it found them. It returns 0, or:
 *
 *     -ETIMEDOUT   a word did not come, and no error is flagged
 *     -EIO         the RNG flagged a seed error or a clock error
 *     -EILSEQ      three words in a row were equal
 *     -EPERM       the caller is unprivileged
 *
 * After a failure `out` must not be used. The next call restarts the RNG.
 *
 * What may leak: the length, and when the RNG's words arrive.
 */
#ifndef PQLAB_ZEPHYR_RANDOM_H
#define PQLAB_ZEPHYR_RANDOM_H

#ifndef CONFIG_PQLAB_RANDOM
#error "<pqlab/zephyr_random.h> needs CONFIG_PQLAB_RANDOM=y"
#endif

#include <pqlab/random.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Pass its address as `random`, `coins` or `masks`. */
extern const pqlab_random pqlab_zephyr_random;

#ifdef __cplusplus
}
#endif

#endif

/* SPDX-License-Identifier: Apache-2.0 */
/* A stored seed in two shares, whose XOR it is. pqlab/masked_kem.h and pqlab/masked_sig.h make keys
 * from one, and say how masked functions treat interrupts and a source of masks.
 *
 * Shares that are read again and again can each be measured until their noise is gone, and together
 * they give the seed. So share a stored seed afresh at each start, and write both shares back, in
 * one record that a reset cannot tear, before you use them. Authenticate that record, since any
 * value is a seed. Only blank shares give PQLAB_ERROR_KEY: both all zeros or both all ones, as
 * memory is before it is written. They would make a key that everybody knows.
 *
 * Your own code should move each share in a call of its own. One memcpy of both can put a word of
 * share 1 in the register that held the same word of share 0, which leaks that word of the seed.
 *
 * What may leak: the length, each share by itself, and anything at second order. A seed that was
 * never shared, with zeros for its other share, therefore leaks as it is loaded, once in each call.
 * What may alias: nothing. Shares need no alignment.
 */
#ifndef PQLAB_MASKED_SEED_H
#define PQLAB_MASKED_SEED_H

#include <pqlab/random.h>
#include <pqlab/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Shares a seed of 32, 64 or 96 bytes afresh, in place. After any error both shares are as they
 * were. With zeros in `seed1` it shares a seed that was in the clear. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_seed_refresh(uint8_t *seed0, uint8_t *seed1, size_t seed_bytes,
                                       const pqlab_random *masks);

#ifdef __cplusplus
}
#endif

#endif

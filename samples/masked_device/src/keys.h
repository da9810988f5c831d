/* The device's two key pairs. */
#ifndef KEYS_H
#define KEYS_H

#include <stdint.h>

#include <zephyr/toolchain.h>

#include <pqlab/sets.h>

/* The public keys come last, so that code which goes through this from start to end is left with no
 * share in its registers. Every masked call rewrites its key: if more than one thread uses or saves
 * them, add a mutex. */
struct keys {
    _Alignas(4) uint8_t kem_masked[PQLAB_ML_KEM_768_MASKED_KEY_BYTES];
    _Alignas(4) uint8_t sig_masked[PQLAB_ML_DSA_65_MASKED_KEY_BYTES];
    uint8_t kem_public[PQLAB_ML_KEM_768_PUBLIC_KEY_BYTES];
    uint8_t sig_public[PQLAB_ML_DSA_65_PUBLIC_KEY_BYTES];
};

/* Loads the keys, or makes them if there are none, and stores them with fresh shares. Returns 0
 * once they may be used. Otherwise -EBADMSG if every stored copy is damaged, -EIO if the RNG fails,
 * or the flash driver's error. */
__must_check int keys_open(struct keys *keys);

#endif

#include "keys.h"

#include <zephyr/kernel.h>

#include <pqlab/masked_kem.h>
#include <pqlab/masked_sig.h>
#include <pqlab/zephyr_random.h>

#include "store.h"

static const pqlab_kem *const kem = &pqlab_ml_kem_768;
static const pqlab_sig *const sig = &pqlab_ml_dsa_65;
static const pqlab_random *const rng = &pqlab_zephyr_random;

static int make(struct keys *keys) {
    pqlab_status status =
        pqlab_masked_kem_keygen(kem, keys->kem_public, sizeof keys->kem_public, keys->kem_masked,
                                sizeof keys->kem_masked, rng, rng);
    if (status == PQLAB_OK) {
        status = pqlab_masked_sig_keygen(sig, keys->sig_public, sizeof keys->sig_public,
                                         keys->sig_masked, sizeof keys->sig_masked, rng, rng);
    }
    return status == PQLAB_OK ? 0 : -EIO;
}

/* The refresh comes first, so that the checks do not compute on shares that can be replayed. */
static int refresh_and_check(struct keys *keys) {
    pqlab_status status =
        pqlab_masked_kem_refresh_key(kem, keys->kem_masked, sizeof keys->kem_masked, rng);
    if (status == PQLAB_OK) {
        status = pqlab_masked_sig_refresh_key(sig, keys->sig_masked, sizeof keys->sig_masked, rng);
    }
    if (status == PQLAB_OK) {
        status = pqlab_masked_kem_check_key(kem, keys->kem_masked, sizeof keys->kem_masked, rng);
    }
    if (status == PQLAB_OK) {
        status = pqlab_masked_sig_check_key(sig, keys->sig_masked, sizeof keys->sig_masked, rng);
    }
    return status == PQLAB_OK ? 0 : status == PQLAB_ERROR_KEY ? -EBADMSG : -EIO;
}

/* Every record holds the same keys, so an older one can stand in for one that is damaged. */
static int load(struct keys *keys) {
    for (bool damaged = false;; damaged = true) {
        int error = store_load_next(keys);
        if (error == 0) {
            error = refresh_and_check(keys);
        }
        if (error != -EBADMSG) {
            /* New keys over damaged ones would silently change who the device is. */
            return error == -ENOENT && damaged ? -EBADMSG : error;
        }
        printk("a stored copy of the keys is damaged\n");
    }
}

int keys_open(struct keys *keys) {
    int error = load(keys);
    const bool is_new = error == -ENOENT;
    if (is_new) {
        error = make(keys);
    }
    /* Save before any use. Otherwise a power cut would bring the same shares back for the next. */
    if (error == 0) {
        error = store_save(keys);
    }
    if (error == 0) {
        printk("%s keys\n", is_new ? "made new" : "loaded the");
    }
    return error;
}

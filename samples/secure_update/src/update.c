/* A slot holds a header, the image, and a signature of those two. */
#include "update.h"

#include <errno.h>
#include <string.h>

#include <zephyr/sys/util.h>

#include <pqlab/sig.h>

struct header {
    char magic[4];
    struct update update; /* little-endian, like the chip */
};

enum { IMAGE_START = sizeof(struct header) };

static const uint8_t public_key[PQLAB_ML_DSA_65_PUBLIC_KEY_BYTES] = {
#include "public_key.inc"
};

/* Nothing that this key has signed for another purpose can pass for an update. */
static const char context[] = "firmware update";

/* Computes mu, which is all that verification needs of the message, a piece at a time. */
static int hash(uint8_t mu[PQLAB_SIG_MU_BYTES], const struct flash_area *slot,
                const struct header *header) {
    pqlab_sig_hash state;
    uint8_t piece[256];

    /* Hash the copy of the header that is acted on. A second read might give another. */
    if (pqlab_sig_hash_start(&pqlab_ml_dsa_65, &state, (const uint8_t *)context, strlen(context),
                             public_key, sizeof public_key) != PQLAB_OK ||
        pqlab_sig_hash_update(&state, (const uint8_t *)header, sizeof *header) != PQLAB_OK) {
        return -EINVAL;
    }
    for (size_t done = 0; done < header->update.image_bytes; done += sizeof piece) {
        const size_t bytes = MIN(sizeof piece, header->update.image_bytes - done);
        const int error = flash_area_read(slot, IMAGE_START + (off_t)done, piece, bytes);
        if (error != 0) {
            return error;
        }
        if (pqlab_sig_hash_update(&state, piece, bytes) != PQLAB_OK) {
            return -EINVAL;
        }
    }
    return pqlab_sig_hash_finish(&state, mu) == PQLAB_OK ? 0 : -EINVAL;
}

int update_verify(const struct flash_area *slot, struct update *update) {
    static uint8_t signature[PQLAB_ML_DSA_65_SIGNATURE_BYTES];
    uint8_t mu[PQLAB_SIG_MU_BYTES];
    struct header header;

    int error = flash_area_read(slot, 0, &header, sizeof header);
    if (error != 0) {
        return error;
    }
    if (memcmp(header.magic, "PQUP", sizeof header.magic) != 0) {
        return -ENOENT;
    }
    /* The length is not authentic yet. Adding to it could overflow, so subtract from the slot. */
    if (header.update.image_bytes > slot->fa_size - sizeof header - sizeof signature) {
        return -EFBIG;
    }
    error = hash(mu, slot, &header);
    if (error == 0) {
        const off_t end = IMAGE_START + (off_t)header.update.image_bytes;
        error = flash_area_read(slot, end, signature, sizeof signature);
    }
    if (error != 0) {
        return error;
    }
    if (pqlab_sig_verify_mu(&pqlab_ml_dsa_65, signature, sizeof signature, mu, public_key,
                            sizeof public_key) != PQLAB_OK) {
        return -EBADMSG;
    }
    *update = header.update;
    return 0;
}

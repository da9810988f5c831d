/* Verifies an update where it lies in flash. */
#ifndef UPDATE_H
#define UPDATE_H

#include <stdint.h>

#include <zephyr/storage/flash_map.h>

struct update {
    uint32_t version;
    uint32_t image_bytes;
};

/* Returns 0, and fills in `update`, only if the signature is valid. Otherwise:
 *
 *     -ENOENT    the slot does not begin with a header
 *     -EFBIG     the header's length does not fit the slot
 *     -EBADMSG   the signature is not valid
 *
 * or the flash driver's error. */
__must_check int update_verify(const struct flash_area *slot, struct update *update);

#endif

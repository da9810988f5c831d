/* Records fill one half of the partition, then the other, and so on. A half is erased just before
 * its first slot is written, when the record in use lies in the other. */
#include "store.h"

#include <zephyr/kernel.h>
#include <zephyr/storage/flash_map.h>
#include <zephyr/sys/crc.h>

/* Written in this order. */
struct record {
    uint32_t serial; /* rises from 1; once any bit of it is written, the slot is taken */
    struct keys keys;
    uint32_t crc;  /* of the keys; it finds what their own checks cannot, such as damage to z */
    uint32_t seal; /* ~serial, so the record counts only once every bit of it is written */
};

#define AREA FIXED_PARTITION(keys_partition)
#define HALF_BYTES (FIXED_PARTITION_SIZE(keys_partition) / 2)
#define SLOTS_PER_HALF (HALF_BYTES / sizeof(struct record))
#define SLOTS (2 * SLOTS_PER_HALF)
#define ERASED UINT32_MAX

BUILD_ASSERT(SLOTS_PER_HALF > 0, "each half of the partition must hold a record");

static size_t loaded_slot = SLOTS - 1; /* so that the very first record goes to slot 0 */
static uint32_t loaded_serial = UINT32_MAX;
static uint32_t newest_serial;

static off_t start_of(size_t slot) {
    const size_t half = slot / SLOTS_PER_HALF, index = slot % SLOTS_PER_HALF;
    const size_t start = half * HALF_BYTES + index * sizeof(struct record);
    return (off_t)start;
}

#define AT(slot, member) (start_of(slot) + (off_t)offsetof(struct record, member))

/* The next two pass over the keys once, in order. The two shares of a value are over a thousand
 * bytes apart, so neither follows the other in a register or on a bus. But two interrupts could
 * push one and then the other to the same word of the stack, and so interrupts are held off.
 * irq_lock does not hold off zero-latency ones: enable those later. */
static int read_keys(size_t slot, struct keys *keys, uint32_t *crc) {
    const unsigned int lock = irq_lock();
    const int error = flash_area_read(AREA, AT(slot, keys), keys, sizeof *keys);
    *crc = crc32_ieee((const uint8_t *)keys, sizeof *keys);
    irq_unlock(lock);
    return error;
}

static int write_keys(size_t slot, const struct keys *keys, uint32_t *crc) {
    const unsigned int lock = irq_lock();
    const int error = flash_area_write(AREA, AT(slot, keys), keys, sizeof *keys);
    *crc = crc32_ieee((const uint8_t *)keys, sizeof *keys);
    irq_unlock(lock);
    return error;
}

static int read_word(off_t offset, uint32_t *word) {
    return flash_area_read(AREA, offset, word, sizeof *word);
}

static int write_word(off_t offset, uint32_t word) {
    return flash_area_write(AREA, offset, &word, sizeof word);
}

/* Moves on to the newest sealed record that is older than the one loaded. */
static int find_older(void) {
    uint32_t found = 0;
    for (size_t slot = 0; slot < SLOTS; slot++) {
        uint32_t serial, seal;
        if (read_word(AT(slot, serial), &serial) != 0 || read_word(AT(slot, seal), &seal) != 0) {
            return -EIO;
        }
        if (seal == ~serial && found < serial && serial < loaded_serial) {
            found = serial;
            loaded_slot = slot;
        }
    }
    loaded_serial = found;
    newest_serial = MAX(newest_serial, found);
    return found != 0 ? 0 : -ENOENT;
}

int store_load_next(struct keys *keys) {
    uint32_t crc, stored_crc;

    int error = find_older();
    if (error == 0) {
        error = read_keys(loaded_slot, keys, &crc);
    }
    if (error == 0) {
        error = read_word(AT(loaded_slot, crc), &stored_crc);
    }
    return error == 0 && crc != stored_crc ? -EBADMSG : error;
}

/* Skips the slots of writes that were cut short. A half that looks blank is erased all the same,
 * since its last erase may have been cut short too. */
static int find_free(size_t *slot) {
    for (*slot = (loaded_slot + 1) % SLOTS; *slot % SLOTS_PER_HALF != 0;
         *slot = (*slot + 1) % SLOTS) {
        uint32_t serial;
        const int error = read_word(AT(*slot, serial), &serial);
        if (error != 0 || serial == ERASED) {
            return error;
        }
    }
    return flash_area_erase(AREA, start_of(*slot), HALF_BYTES);
}

int store_save(const struct keys *keys) {
    const uint32_t serial = newest_serial + 1;
    uint32_t crc;
    size_t slot;

    int error = find_free(&slot);
    if (error == 0) {
        error = write_word(AT(slot, serial), serial);
    }
    if (error == 0) {
        error = write_keys(slot, keys, &crc);
    }
    if (error == 0) {
        error = write_word(AT(slot, crc), crc);
    }
    return error == 0 ? write_word(AT(slot, seal), ~serial) : error;
}

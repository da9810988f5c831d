#include "app/zephyr/shelf.h"

#include <string.h>

#include "kernels/ct.h"

size_t plain_name_length(const char *buffer) {
    const char *dot = strchr(buffer, '.');
    return dot != NULL ? (size_t)(dot - buffer) : strlen(buffer);
}

bool same_plain_name(const char *a, const char *b) {
    const size_t length = plain_name_length(a);
    return length == plain_name_length(b) && strncmp(a, b, length) == 0;
}

static bool holds(const shelf *on, const char *scheme) {
    return on->count > 0 && strcmp(on->scheme, scheme) == 0;
}

static size_t bytes_used(const shelf *on) {
    size_t used = 0;
    for (size_t i = 0; i < on->count; i++) {
        used += on->values[i].size;
    }
    return used;
}

static void keep_first(shelf *on, size_t count) {
    on->count = count;
    const size_t used = bytes_used(on);
    pqlab_wipe(on->bytes + used, sizeof on->bytes - used);
}

void shelf_clear(shelf *from) {
    keep_first(from, 0);
}

const shelf_value *shelf_find(const shelf *on, const char *scheme, const char *buffer,
                              size_t size) {
    for (size_t i = 0; i < on->count && holds(on, scheme); i++) {
        if (on->values[i].size == size && same_plain_name(on->values[i].name, buffer)) {
            return &on->values[i];
        }
    }
    return NULL;
}

bool shelf_put(shelf *on, const char *scheme, const shelf_value *value) {
    const shelf_value *namesake = shelf_find(on, scheme, value->name, value->size);
    if (namesake != NULL) {
        keep_first(on, (size_t)(namesake - on->values));
    } else if (!holds(on, scheme)) {
        shelf_clear(on);
    }
    const size_t used = bytes_used(on);
    if (on->count == SHELF_VALUES || value->size > sizeof on->bytes - used) {
        return false;
    }
    on->scheme = scheme;
    shelf_value *kept = &on->values[on->count++];
    *kept = *value;
    kept->bytes = memcpy(on->bytes + used, value->bytes, value->size);
    return true;
}

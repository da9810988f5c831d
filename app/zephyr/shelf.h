/* The outputs that the shell keeps for later operations of one scheme, by buffer name and size. */
#ifndef PQLAB_APP_ZEPHYR_SHELF_H
#define PQLAB_APP_ZEPHYR_SHELF_H

#include "app/src/session.h"

/* Two shelves and the arena share the 64 KB of core-coupled RAM, on a chip that has it. */
#ifdef SESSION_ARENA_SECTION
#define SHELF_SECTION __ccm_bss_section
#else
#define SHELF_SECTION
#endif

enum { SHELF_VALUES = 16, SHELF_BYTES = 13 * 1024 };

typedef struct {
    const char *name;
    const char *made_by; /* an operation's name */
    uint8_t *bytes;
    size_t size;
} shelf_value;

typedef struct {
    const char *scheme;
    size_t count;
    shelf_value values[SHELF_VALUES];
    uint8_t bytes[SHELF_BYTES];
} shelf;

/* Zeroes everything on the shelf. */
void shelf_clear(shelf *from);

/* The value that fits this buffer or share of `scheme`; null if there is none. */
const shelf_value *shelf_find(const shelf *on, const char *scheme, const char *buffer, size_t size);

/* Keeps a copy of `value`. It replaces its namesake and all that came later, as a new key outdates
 * a ciphertext, or else everything if the scheme is another. False if there is no room. */
bool shelf_put(shelf *on, const char *scheme, const shelf_value *value);

/* The length of a buffer's name without its share number: 2 for both "sk" and "sk.1". */
size_t plain_name_length(const char *buffer);

bool same_plain_name(const char *a, const char *b);

#endif

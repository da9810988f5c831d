#include "app/zephyr/known_answers.h"

#include <string.h>

/* tests/zephyr/test_known_answers.py recomputes these, and prints the row for a new operation. */
static const struct {
    const char *scheme;
    const char *name;
    uint32_t crc;
} answers[] = {
    {"lightsaber", "keygen", 0x644c3810},   {"lightsaber", "encaps", 0x7a5635fa},
    {"lightsaber", "decaps", 0x84a94fa7},   {"saber", "keygen", 0xde9c3b7f},
    {"saber", "encaps", 0x6cdae718},        {"saber", "decaps", 0xd5d754e5},
    {"firesaber", "keygen", 0xd9f8ebce},    {"firesaber", "encaps", 0xeff9c90f},
    {"firesaber", "decaps", 0x0ac684d9},    {"lightsaber", "inner-product", 0x6906dda2},
    {"saber", "inner-product", 0x73b13723}, {"firesaber", "inner-product", 0x3e58e0a8},
    {"keccak", "f1600", 0xf4379573},        {"keccak", "sha3-512", 0xffe9f8c1},
};

bool known_answer(const operation *of, uint32_t *crc) {
    for (size_t i = 0; i < sizeof answers / sizeof answers[0]; i++) {
        if (strcmp(answers[i].scheme, of->scheme.name) == 0 &&
            strcmp(answers[i].name, of->row->name) == 0) {
            *crc = answers[i].crc;
            return true;
        }
    }
    return false;
}

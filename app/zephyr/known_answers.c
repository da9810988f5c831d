#include "app/zephyr/known_answers.h"

#include <string.h>

/* The schemes' rows come from "selftest" in pqlab.json. tests/zephyr/test_known_answers.py
 * recomputes all rows, and prints those of a new set. */
static const struct {
    const char *scheme;
    const char *name;
    uint32_t crc;
} answers[] = {
#include "app/zephyr/known_answers.inc"
    {"keccak", "f1600", 0xf4379573},
    {"keccak", "sha3-512", 0xffe9f8c1},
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

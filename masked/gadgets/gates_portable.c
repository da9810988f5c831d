/* The twins of the gates. They leak: see masked/backend.h. */
#include "masked/gadgets/gates.h"

#ifdef PQLAB_LAB

enum { SHARE1 = PQLAB_SHARE_PAIRS }; /* words from a plane of share 0 to that of share 1 */

/* One share of x & y, from that share of x, and from y. */
static uint32_t and_share(uint32_t x, uint32_t y, uint32_t fresh) {
    return (x & y) ^ fresh;
}

void pqlab_masked_and_portable(uint32_t x[], const uint32_t *y, const uint32_t *fresh) {
    for (size_t i = 0, j = SHARE1; i < PQLAB_PLANE_WORDS; i++, j++) {
        x[i] = and_share(x[i], y[i] ^ y[j], fresh[i]);
        x[j] = and_share(x[j], y[i] ^ y[j], fresh[i]);
    }
}

/* The carry out is x ^ ((x ^ y) & (x ^ carry)). */
static void add_word(uint32_t *sum, uint32_t *carry, const uint32_t x[2], const uint32_t y[2],
                     uint32_t fresh) {
    const uint32_t differs = x[0] ^ x[1] ^ carry[0] ^ carry[SHARE1];
    for (size_t share = 0; share < 2; share++) {
        sum[share * SHARE1] = x[share] ^ y[share] ^ carry[share * SHARE1];
        carry[share * SHARE1] = x[share] ^ and_share(x[share] ^ y[share], differs, fresh);
    }
}

void pqlab_masked_add_portable(uint32_t x[], uint32_t carry[], const uint32_t *y,
                               const uint32_t *fresh) {
    for (size_t i = 0, j = SHARE1; i < PQLAB_PLANE_WORDS; i++, j++) {
        add_word(x + i, carry + i, (uint32_t[]){x[i], x[j]}, (uint32_t[]){y[i], y[j]}, fresh[i]);
    }
}

void pqlab_masked_add_shares_portable(uint32_t x[], uint32_t carry[], const uint32_t *fresh) {
    for (size_t i = 0, j = SHARE1; i < PQLAB_PLANE_WORDS; i++, j++) {
        add_word(x + i, carry + i, (uint32_t[]){x[i], 0}, (uint32_t[]){0, x[j]}, fresh[i]);
    }
}

#endif

/* A SHAKE256 in which a skipped instruction cannot lose or change a part of the input unnoticed.
 *
 * Two ways absorb the input, each with its own state, addresses and lengths, and are compared
 * before every permutation. That runs once: it must change way 0, and way 1 takes over its result.
 * A skipped call is noticed because each counts its steps, and the caller knows their number.
 *
 * What may leak: everything. What may alias: nothing.
 */
#ifndef PQLAB_SCHEMES_SIG_TWIN_H
#define PQLAB_SCHEMES_SIG_TWIN_H

#include "kernels/proof.h"
#include "kernels/sha3.h"

enum { PQLAB_TWIN_PIECES = 4, PQLAB_TWIN_ABSORB_STEPS = 1, PQLAB_TWIN_HASH_STEPS = 2 };

typedef struct {
    const uint8_t *volatile bytes;
    volatile size_t length;
} pqlab_piece;

typedef struct {
    pqlab_sponge sponge;
    pqlab_piece piece[PQLAB_TWIN_PIECES]; /* what is still to be absorbed, in order */
} pqlab_twin_way;

typedef struct {
    pqlab_twin_way way[2];
    volatile uint32_t flaws;
    volatile uint32_t steps;
} pqlab_twin;

PQLAB_PROOF_STEP void pqlab_twin_start(pqlab_twin *twin) {
    pqlab_wipe(twin, sizeof twin->way[0]);
    pqlab_wipe((uint8_t *)twin + sizeof twin->way[0], sizeof *twin - sizeof twin->way[0]);
}

/* Makes these bytes both ways' next input. It is for a length that is no attacker's choice. */
PQLAB_PROOF_STEP void pqlab_twin_give(pqlab_twin *twin, const uint8_t *bytes, size_t length) {
    for (size_t i = 0; i < 2; i++) {
        twin->way[i].piece[0].bytes = bytes;
        twin->way[i].piece[0].length = length;
    }
}

/* Not zero if they differ. `length` is a multiple of 16, and not 0. It is for public data, and
 * twice as fast as pqlab_ct_differ. */
uint32_t pqlab_twin_differ(const void *first, const void *second, size_t length);

/* Absorbs each way's pieces, which leaves them empty. A last block that is not full has not been
 * compared yet. */
void pqlab_twin_absorb(pqlab_twin *twin);

/* The same, and then leaves both sponges ready to squeeze, at position 0. */
void pqlab_twin_hash(pqlab_twin *twin);

/* Zero if the ways have always agreed, and so many steps were taken since the start. */
PQLAB_PROOF_STEP uint32_t pqlab_twin_flaws(const pqlab_twin *twin, uint32_t steps) {
    const uint32_t flaws = twin->flaws;
    return flaws | (twin->steps ^ steps);
}

#endif

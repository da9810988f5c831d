#include "schemes/sig_twin.h"

#include "kernels/bytes.h"

enum { RATE = PQLAB_SHAKE256_RATE, LAST = PQLAB_KECCAK_WORDS - 1 };
enum { COMPARED_BYTES = 144 }; /* the rate, rounded up */

/* Small enough that no compiler calls memcpy for it. */
typedef struct __attribute__((may_alias)) {
    uint32_t words[PQLAB_KECCAK_WORDS / 5];
} plane;

__attribute__((noinline)) uint32_t pqlab_twin_differ(const void *first, const void *second,
                                                     size_t length) {
    const uint8_t *a = first;
    const uint8_t *b = second;
    const uint8_t *end = a + length;
    uint32_t found = 0;
    do {
#pragma GCC unroll 4
        for (size_t i = 0; i < 16; i += 4) {
            found |= pqlab_load32(a + i) ^ pqlab_load32(b + i);
        }
        a += 16;
        b += 16;
    } while (a < end);
    return found;
}

/* Absorbs up to the end of the block. */
__attribute__((noinline)) static void fill(pqlab_twin_way *way) {
    pqlab_sponge *sponge = &way->sponge;
    sponge->rate = PQLAB_KECCAK_BYTES; /* which is never reached, so nothing is permuted */
    for (pqlab_piece *piece = way->piece; piece < way->piece + PQLAB_TWIN_PIECES; piece++) {
        const size_t length = piece->length;
        if (length > 0) {
            const uint8_t *bytes = piece->bytes;
            const size_t room = RATE - sponge->position;
            const size_t run = length < room ? length : room;
            piece->bytes = bytes + run;
            piece->length = length - run;
            pqlab_sponge_absorb(sponge, bytes, run);
            if (run < length) {
                break;
            }
        }
    }
    sponge->rate = RATE;
}

/* If the block is full, compares the ways and permutes. False if it is not, or after a flaw. */
__attribute__((noinline)) static bool turn(pqlab_twin *twin) {
    uint32_t *first = twin->way[0].sponge.state;
    uint32_t *second = twin->way[1].sponge.state;
    volatile size_t *position = &twin->way[0].sponge.position;
    volatile size_t *other_position = &twin->way[1].sponge.position;
    if (*position != RATE) {
        return false;
    }
    const uint32_t flaws = pqlab_twin_differ(first, second, COMPARED_BYTES);
    const uint32_t before[] = {first[LAST], first[LAST - 1], first[LAST - 2]};
    pqlab_keccak_f1600(first);
    const uint32_t change =
        (before[0] ^ first[LAST]) | (before[1] ^ first[LAST - 1]) | (before[2] ^ first[LAST - 2]);
    twin->flaws |= flaws | (uint32_t)(change == 0) | (uint32_t)(*other_position ^ RATE);
#pragma GCC unroll 1
    for (size_t y = 0; y < 5; y++) {
        ((plane *)second)[y] = ((const plane *)first)[y];
        __asm__ volatile("" : : : "memory");
    }
    *position = 0;
    *other_position ^= RATE;
    return twin->flaws == 0;
}

__attribute__((noinline)) void pqlab_twin_absorb(pqlab_twin *twin) {
    do {
        fill(&twin->way[0]);
        fill(&twin->way[1]);
    } while (turn(twin));
    /* The loop may have been cut short before a permutation, or after one. */
    const pqlab_twin_way *way = &twin->way[1];
    size_t left = way->sponge.position >= RATE;
    for (size_t i = 0; i < PQLAB_TWIN_PIECES; i++) {
        left |= way->piece[i].length;
    }
    twin->steps += left == 0;
}

void pqlab_twin_hash(pqlab_twin *twin) {
    pqlab_twin_absorb(twin);
    pqlab_sponge_finish(&twin->way[0].sponge, PQLAB_SHAKE_SUFFIX);
    pqlab_sponge_finish(&twin->way[1].sponge, PQLAB_SHAKE_SUFFIX);
    turn(twin);
    twin->steps += twin->way[1].sponge.position == 0;
}

/* The target of the sponge's leakage test: partial lanes, odd addresses, public input, and more
 * than one block each way. */
#include <pqlab/lab.h>

#include "kernels/bytes.h"
#include "masked/gadgets/sha3.h"

#ifndef LENGTH
#define LENGTH 77
#endif
enum { FIRST_CALL_BYTES = 3, OUT_BYTES = 83 };

/* Data starts at byte 1 of a share's buffer, and no word holds bytes of both shares. */
#define ROOM(length) (((length) + 4) / 4 * 4)

_Alignas(4) uint8_t message[2][ROOM(LENGTH)];
_Alignas(4) uint8_t random_bytes[PQLAB_KECCAK_BYTES];
_Alignas(4) uint8_t digest[2][ROOM(OUT_BYTES)];

void pqlab_lab_stage(pqlab_stage stage) {
    (void)stage;
}

static int fill(void *context, uint8_t *out, size_t length) {
    pqlab_copy(out, context, length);
    return PQLAB_LAB_MASKS_OFF; /* the control gives zeros */
}

void hash_message(void) {
    static const uint8_t label[] = "label";
    const pqlab_random masks = {fill, random_bytes};
    const uint8_t *in0 = message[0] + 1;
    const uint8_t *in1 = message[1] + 1;
    uint8_t *out0 = digest[0] + 1;
    uint8_t *out1 = digest[1] + 1;
    pqlab_masked_sponge sponge;
    if (pqlab_masked_sponge_init(&sponge, PQLAB_SHA3_512_RATE, &masks) != PQLAB_OK) {
        __builtin_trap();
    }
    pqlab_masked_sponge_absorb(&sponge, in0, in1, FIRST_CALL_BYTES);
    pqlab_masked_sponge_absorb(&sponge, in0 + FIRST_CALL_BYTES, in1 + FIRST_CALL_BYTES,
                               LENGTH - FIRST_CALL_BYTES);
    pqlab_masked_sponge_absorb_public(&sponge, label, sizeof label);
    pqlab_masked_sponge_finish(&sponge, PQLAB_SHAKE_SUFFIX);
    pqlab_masked_sponge_squeeze(&sponge, out0, out1, FIRST_CALL_BYTES);
    pqlab_masked_sponge_squeeze(&sponge, out0 + FIRST_CALL_BYTES, out1 + FIRST_CALL_BYTES,
                                OUT_BYTES - FIRST_CALL_BYTES);
    pqlab_masked_sponge_wipe(&sponge);
}

static void start_before_the_blocks_end(pqlab_masked_sponge *sponge) {
    static const uint8_t filler[PQLAB_SHA3_512_RATE - 4];
    const pqlab_random masks = {fill, random_bytes};
    if (pqlab_masked_sponge_init(sponge, PQLAB_SHA3_512_RATE, &masks) != PQLAB_OK) {
        __builtin_trap();
    }
    pqlab_masked_sponge_absorb_public(sponge, filler, sizeof filler);
}

/* The block's end cuts two words of each share apart, on their way in and out. */
void hash_across_blocks(void) {
    pqlab_masked_sponge sponge;
    start_before_the_blocks_end(&sponge);
    pqlab_masked_sponge_absorb(&sponge, message[0], message[1], 8);
    pqlab_masked_sponge_finish(&sponge, PQLAB_SHAKE_SUFFIX);
    pqlab_masked_sponge_squeeze(&sponge, digest[0], digest[1], PQLAB_SHA3_512_RATE - 4);
    pqlab_masked_sponge_squeeze(&sponge, digest[0] + 72, digest[1] + 72, 8);
    pqlab_masked_sponge_wipe(&sponge);
}

/* Its control, which takes the first of those words straight from the buffers. */
void absorb_one_word(void) {
    pqlab_masked_sponge sponge;
    start_before_the_blocks_end(&sponge);
    pqlab_masked_keccak_xor(&sponge.state, sponge.position, message[0], message[1], 4);
    pqlab_masked_sponge_wipe(&sponge);
}

/* Everything about a masked state but the permutation. It is linear, so it runs share by share. */
#include "masked/gadgets/keccak.h"

#include <pqlab/lab.h>

#include "kernels/ct.h"
#include "kernels/keccak_bytes.h"
#include "masked/gadgets/masks.h"

/* A state may be on another bus than the stack, where a run of one lane would be followed by the
 * same lane of the other share. So each run ends on this word, which no sponge's run starts in. */
enum { LAST_WORD = PQLAB_KECCAK_WORDS - 1 };

PQLAB_PHASE void xor_share(uint32_t *share, size_t offset, const uint8_t *in, size_t length) {
    for (size_t done = 0; done < length;) {
        done += pqlab_keccak_xor_run(share, offset + done, in + done, length - done);
    }
    volatile uint32_t *last = &share[LAST_WORD];
    const uint32_t word = *last;
    *last = word;
}

PQLAB_PHASE void extract_share(uint8_t *out, const uint32_t *share, size_t offset, size_t length) {
    for (size_t done = 0; done < length;) {
        done += pqlab_keccak_extract_run(out + done, share, offset + done, length - done);
    }
    (void)*(const volatile uint32_t *)&share[LAST_WORD];
}

PQLAB_PHASE void copy_mask(pqlab_masked_keccak *state) {
#pragma GCC unroll 10
    for (size_t i = 0; i < PQLAB_KECCAK_WORDS; i++) {
        state->share[1][i] = pqlab_ct_barrier(state->share[0][i]); /* not a call to memcpy */
    }
}

PQLAB_PHASE void add_words(uint32_t *share, const uint32_t *words) {
    for (size_t i = 0; i < PQLAB_KECCAK_WORDS; i++) {
        share[i] ^= words[i];
    }
}

pqlab_status pqlab_masked_keccak_init(pqlab_masked_keccak *state, const pqlab_random *masks) {
    const pqlab_status status = pqlab_masked_draw(state->share[0], PQLAB_KECCAK_BYTES, masks);
    if (status == PQLAB_OK) {
        PQLAB_RUN(copy_mask(state));
    } else {
        pqlab_wipe(state, sizeof *state);
    }
    return status;
}

void pqlab_masked_keccak_add_public(pqlab_masked_keccak *state,
                                    const uint32_t plain[PQLAB_KECCAK_WORDS]) {
    PQLAB_RUN(add_words(state->share[0], plain));
}

void pqlab_masked_keccak_xor(pqlab_masked_keccak *state, size_t offset, const uint8_t *in0,
                             const uint8_t *in1, size_t length) {
    PQLAB_RUN(xor_share(state->share[0], offset, in0, length));
    PQLAB_RUN(xor_share(state->share[1], offset, in1, length));
}

void pqlab_masked_keccak_xor_public(pqlab_masked_keccak *state, size_t offset, const uint8_t *in,
                                    size_t length) {
    PQLAB_RUN(xor_share(state->share[0], offset, in, length));
}

/* A lane's bit 63 is the top bit of its second word. */
PQLAB_PHASE void pad_share(uint32_t *share, size_t offset, const uint8_t *suffix, size_t rate) {
    share[rate / 4 - 1] ^= UINT32_C(1) << 31;
    xor_share(share, offset, suffix, 1);
}

void pqlab_masked_keccak_pad(pqlab_masked_keccak *state, size_t offset, uint8_t suffix,
                             size_t rate) {
    PQLAB_RUN(pad_share(state->share[0], offset, &suffix, rate));
}

void pqlab_masked_keccak_extract(uint8_t *out0, uint8_t *out1, const pqlab_masked_keccak *state,
                                 size_t offset, size_t length) {
    PQLAB_RUN(extract_share(out0, state->share[0], offset, length));
    PQLAB_RUN(extract_share(out1, state->share[1], offset, length));
}

pqlab_status pqlab_masked_keccak_f1600_bytes(uint8_t out0[PQLAB_KECCAK_BYTES],
                                             uint8_t out1[PQLAB_KECCAK_BYTES],
                                             const uint8_t in0[PQLAB_KECCAK_BYTES],
                                             const uint8_t in1[PQLAB_KECCAK_BYTES],
                                             const pqlab_random *masks) {
    if (!out0 || !out1 || !in0 || !in1 || !masks || !masks->fill) {
        return PQLAB_ERROR_ARGUMENT;
    }
    pqlab_masked_keccak state;
    PQLAB_STAGE(SHARE_STATE);
    const pqlab_status status = pqlab_masked_keccak_init(&state, masks);
    if (status != PQLAB_OK) {
        pqlab_wipe(out0, PQLAB_KECCAK_BYTES);
        pqlab_wipe(out1, PQLAB_KECCAK_BYTES);
        return status;
    }
    PQLAB_STAGE(ABSORB);
    pqlab_masked_keccak_xor(&state, 0, in0, in1, PQLAB_KECCAK_BYTES);
    PQLAB_STAGE(PERMUTE);
    pqlab_masked_keccak_f1600(&state);
    PQLAB_STAGE(SQUEEZE);
    pqlab_masked_keccak_extract(out0, out1, &state, 0, PQLAB_KECCAK_BYTES);
    PQLAB_STAGE(WIPE);
    pqlab_wipe(&state, sizeof state);
    return PQLAB_OK;
}

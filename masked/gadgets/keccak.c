/* Everything about a masked state but the permutation. It is linear, so it runs share by share. */
#include "masked/gadgets/keccak.h"

#include <pqlab/lab.h>

#include "kernels/ct.h"
#include "kernels/keccak_bytes.h"
#include "masked/gadgets/clear.h"

enum {
    /* The most stack that work on one share takes, with the kernels it calls, even at -O0. */
    SHARE_STACK_BYTES = 128,
};

/* Work on one share is a call of its own, so that its registers die with it. */
#define ONE_SHARE static __attribute__((noinline))

static inline __attribute__((always_inline)) void forget_share(void) {
    pqlab_masked_clear_stack(SHARE_STACK_BYTES);
    pqlab_masked_clear();
}

ONE_SHARE void xor_share(uint32_t *share, size_t offset, const uint8_t *in, size_t length) {
    for (size_t done = 0; done < length;) {
        done += pqlab_keccak_xor_run(share, offset + done, in + done, length - done);
    }
}

ONE_SHARE void extract_share(uint8_t *out, const uint32_t *share, size_t offset, size_t length) {
    for (size_t done = 0; done < length;) {
        done += pqlab_keccak_extract_run(out + done, share, offset + done, length - done);
    }
}

ONE_SHARE void copy_mask(pqlab_masked_keccak *state) {
#pragma GCC unroll 10
    for (size_t i = 0; i < PQLAB_KECCAK_WORDS; i++) {
        state->share[1][i] = pqlab_ct_barrier(state->share[0][i]); /* not a call to memcpy */
    }
}

pqlab_status pqlab_masked_keccak_init(pqlab_masked_keccak *state, const pqlab_random *masks) {
    const int failed = masks->fill(masks->context, (uint8_t *)state->share[0], PQLAB_KECCAK_BYTES);
    if (failed) {
        pqlab_wipe(state, sizeof *state);
    } else {
        copy_mask(state);
    }
    forget_share();
    return failed ? PQLAB_ERROR_RANDOM : PQLAB_OK;
}

void pqlab_masked_keccak_xor(pqlab_masked_keccak *state, size_t offset, const uint8_t *in0,
                             const uint8_t *in1, size_t length) {
    xor_share(state->share[0], offset, in0, length);
    forget_share();
    xor_share(state->share[1], offset, in1, length);
    forget_share();
}

void pqlab_masked_keccak_xor_public(pqlab_masked_keccak *state, size_t offset, const uint8_t *in,
                                    size_t length) {
    xor_share(state->share[0], offset, in, length);
    forget_share();
}

void pqlab_masked_keccak_extract(uint8_t *out0, uint8_t *out1, const pqlab_masked_keccak *state,
                                 size_t offset, size_t length) {
    extract_share(out0, state->share[0], offset, length);
    forget_share();
    extract_share(out1, state->share[1], offset, length);
    forget_share();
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

#include "app/src/replay.h"

#include <pqlab/lab.h>

#include "kernels/bytes.h"
#include "kernels/ct.h"

typedef struct {
    uint32_t replayed;   /* 1, so that a buffer of zeros passes for nothing */
    uint32_t matched;    /* entries used, before any unexpected release */
    uint32_t unexpected; /* 1 after a release that was not the script's next entry */
    /* Of the first unexpected release, or else of the last one. */
    uint32_t tag;
    uint32_t length;
    uint32_t caller;
} audit;

static struct {
    const uint8_t *script; /* null unless this run replays */
    size_t left;
    audit *report;
    audit seen;
    uint32_t asked;
} state;

size_t replay_audit_bytes(const void *parameters) {
    (void)parameters;
    return sizeof(audit);
}

void replay_prepare(const operation_row *row, const operation_call *call, bool wanted) {
    pqlab_wipe(&state, sizeof state);
    if (wanted) {
        const size_t script = operation_buffer_with(row, BUFFER_REPLAY);
        state.script = call->buffer[script];
        state.left = call->bytes[script];
        state.report = call->buffer[script + 1];
        state.seen.replayed = 1;
    }
}

static bool is_next(pqlab_release tag, size_t length) {
    return state.left >= REPLAY_HEADER_BYTES + length &&
           pqlab_load32(state.script) == (length | (uint32_t)tag << 16 | UINT32_C(1) << 24);
}

/* An unexpected release gets zeros, and so does each after it, except that every bound holds: else
 * signing would use up its attempts and fail, with no audit. Nothing is ever recombined. */
bool pqlab_lab_replay(pqlab_release tag, void *out, size_t length, const void *caller) {
    audit *seen = &state.seen;
    state.asked++;
    if (state.script == NULL) {
        return false;
    }
    if (!seen->unexpected) {
        seen->tag = tag;
        seen->length = (uint32_t)length;
        seen->caller = (uint32_t)(uintptr_t)caller;
        seen->unexpected = !is_next(tag, length);
    }
    if (seen->unexpected) {
        for (size_t i = 0; i < length; i++) {
            ((uint8_t *)out)[i] = tag == PQLAB_RELEASE_BOUND ? UINT8_MAX : 0;
        }
        return true;
    }
    pqlab_copy(out, state.script + REPLAY_HEADER_BYTES, length);
    state.script += REPLAY_HEADER_BYTES + length;
    state.left -= REPLAY_HEADER_BYTES + length;
    seen->matched++;
    return true;
}

uint32_t replay_releases_asked(void) {
    return state.asked;
}

bool replay_strayed(void) {
    return state.seen.unexpected != 0;
}

void replay_finish(void) {
    if (state.script != NULL) {
        *state.report = state.seen;
        state.script = NULL;
    }
}

/* The public sponge: the order of its calls, its checks, and SHAKE256. */
#include "masked/arguments.h"
#include "masked/gadgets/release.h"
#include "masked/gadgets/transfer.h"
#include "masked/hash/state.h"

void pqlab_masked_hash_wipe(pqlab_masked_hash_state *hash) {
    if (hash) {
        PQLAB_STAGE(WIPE);
        pqlab_wipe(hash, sizeof *hash);
    }
}

pqlab_status pqlab_masked_hash_outcome(pqlab_masked_hash_state *hash, pqlab_status status) {
    if (status != PQLAB_OK) {
        pqlab_masked_hash_wipe(hash);
    }
    return status;
}

bool pqlab_masked_hash_takes(pqlab_masked_hash_state *hash, const pqlab_input *input) {
    if (input->kind == PQLAB_INPUT_SHARES) {
        return pqlab_masked_can_read(input->share[0], input->share[1], input->bytes,
                                     &pqlab_running(hash)->spare);
    }
    return (input->kind == PQLAB_INPUT_PUBLIC || input->kind == PQLAB_INPUT_UNSHARED) &&
           (input->share[0] || input->bytes == 0) && !input->share[1];
}

bool pqlab_masked_hash_gives(pqlab_masked_hash_state *hash, const void *out0, const void *out1,
                             size_t bytes) {
    return pqlab_masked_can_write(out0, out1, bytes, &pqlab_running(hash)->spare);
}

static bool is_running(pqlab_masked_hash_state *hash) {
    return hash && pqlab_running(hash)->self == hash;
}

/* Whether a call may go on. Each asks about privilege, as another thread may have started `hash`.
 */
static pqlab_status admit(bool are_arguments_fit) {
    if (!are_arguments_fit) {
        return PQLAB_ERROR_ARGUMENT;
    }
    return pqlab_masked_can_enter() ? PQLAB_OK : PQLAB_ERROR_PRIVILEGE;
}

static const pqlab_random *watched(pqlab_running_hash *running, const pqlab_random *masks) {
    running->watch.source = masks;
    return &running->watch.masks;
}

static pqlab_status start(pqlab_running_hash *running, const pqlab_random *masks) {
    pqlab_wipe(running, sizeof(pqlab_masked_hash_state));
    running->self = running;
    running->suffix = PQLAB_SHAKE_SUFFIX;
    PQLAB_TRY(pqlab_mask_watch_start(&running->watch, masks));
    return pqlab_masked_sponge_init(&running->sponge, PQLAB_SHAKE256_RATE, &running->watch.masks);
}

pqlab_status pqlab_masked_shake256_start(pqlab_masked_hash_state *hash, const pqlab_random *masks) {
    const bool fit = hash && pqlab_is_source(masks);
    return pqlab_masked_hash_outcome(hash, fit ? start(pqlab_running(hash), masks)
                                               : PQLAB_ERROR_ARGUMENT);
}

static pqlab_status absorb_secret(pqlab_running_hash *running, const uint8_t *in0,
                                  const uint8_t *in1, size_t bytes, const pqlab_random *masks) {
    pqlab_masked_piece piece;
    pqlab_status status = PQLAB_OK;
    for (size_t done = 0, size; done < bytes && status == PQLAB_OK; done += size) {
        size = pqlab_masked_next_piece(bytes - done);
        PQLAB_STAGE(REFRESH);
        status = pqlab_masked_read(&piece, in0 + done, in1 ? in1 + done : NULL, size,
                                   &running->spare, masks);
        if (status == PQLAB_OK) {
            pqlab_masked_sponge_absorb(&running->sponge, piece.share[0], piece.share[1], size);
        }
    }
    pqlab_wipe(&piece, sizeof piece);
    return status;
}

pqlab_status pqlab_masked_hash_absorb(pqlab_masked_hash_state *hash, pqlab_input input,
                                      const pqlab_random *masks) {
    pqlab_running_hash *running = pqlab_running(hash);
    pqlab_status status = admit(is_running(hash) && !running->is_squeezing &&
                                pqlab_masked_hash_takes(hash, &input) && pqlab_is_source(masks));
    if (status == PQLAB_OK && input.kind == PQLAB_INPUT_PUBLIC) {
        pqlab_masked_sponge_absorb_public(&running->sponge, input.share[0], input.bytes);
    } else if (status == PQLAB_OK) {
        status = absorb_secret(running, input.share[0], input.share[1], input.bytes,
                               watched(running, masks));
    }
    return pqlab_masked_hash_outcome(hash, status);
}

static bool has_output(pqlab_masked_hash_state *hash, size_t bytes) {
    const pqlab_running_hash *running = pqlab_running(hash);
    return is_running(hash) && (running->output_left == 0 || bytes <= running->output_left);
}

static void end_message(pqlab_running_hash *running) {
    if (!running->is_squeezing) {
        pqlab_masked_sponge_absorb_public(&running->sponge, running->trailer,
                                          running->trailer_bytes);
        pqlab_masked_sponge_finish(&running->sponge, running->suffix);
        running->is_squeezing = true;
    }
}

static void count_output(pqlab_masked_hash_state *hash, size_t bytes) {
    pqlab_running_hash *running = pqlab_running(hash);
    if (running->output_left > 0) {
        running->output_left -= bytes;
        if (running->output_left == 0) {
            pqlab_masked_hash_wipe(hash);
        }
    }
}

pqlab_status pqlab_masked_hash_squeeze(pqlab_masked_hash_state *hash, void *out0, void *out1,
                                       size_t bytes) {
    PQLAB_TRY(pqlab_masked_hash_outcome(
        hash, admit(has_output(hash, bytes) && pqlab_masked_hash_gives(hash, out0, out1, bytes))));
    pqlab_running_hash *running = pqlab_running(hash);
    pqlab_masked_piece piece;
    end_message(running);
    for (size_t done = 0, size; done < bytes; done += size) {
        size = pqlab_masked_next_piece(bytes - done);
        pqlab_masked_sponge_squeeze(&running->sponge, piece.share[0], piece.share[1], size);
        pqlab_masked_write((uint8_t *)out0 + done, (uint8_t *)out1 + done, &piece, size,
                           &running->spare);
    }
    pqlab_wipe(&piece, sizeof piece);
    count_output(hash, bytes);
    return PQLAB_OK;
}

/* A release takes whole words, so the last is filled up with zeros, and not with more output. */
static pqlab_status export_piece(pqlab_running_hash *running, uint8_t *out, size_t size,
                                 const pqlab_random *masks) {
    pqlab_masked_piece piece;
    _Alignas(uint32_t) uint8_t joined[PQLAB_PIECE_BYTES];
    pqlab_wipe(&piece, sizeof piece);
    pqlab_masked_sponge_squeeze(&running->sponge, piece.share[0], piece.share[1], size);
    PQLAB_STAGE(RELEASE);
    const pqlab_status status = pqlab_masked_release(PQLAB_RELEASE_EXPORT, joined, piece.share[0],
                                                     piece.share[1], (size + 3) / 4 * 4, 0, masks);
    if (status == PQLAB_OK) {
        pqlab_masked_copy(out, joined, size);
    }
    pqlab_wipe(&piece, sizeof piece);
    pqlab_wipe(joined, sizeof joined);
    return status;
}

pqlab_status pqlab_masked_hash_export(pqlab_masked_hash_state *hash, void *out, size_t bytes,
                                      const pqlab_random *masks) {
    PQLAB_TRY(pqlab_masked_hash_outcome(
        hash, admit(has_output(hash, bytes) && (out || bytes == 0) && pqlab_is_source(masks))));
    pqlab_running_hash *running = pqlab_running(hash);
    pqlab_status status = PQLAB_OK;
    end_message(running);
    for (size_t done = 0, size; done < bytes && status == PQLAB_OK; done += size) {
        size = pqlab_masked_next_piece(bytes - done);
        status = export_piece(running, (uint8_t *)out + done, size, watched(running, masks));
    }
    count_output(hash, bytes);
    return pqlab_wipe_on_failure(pqlab_masked_hash_outcome(hash, status), out, bytes);
}

bool pqlab_masked_hash_can_derive(pqlab_masked_hash_state *hash, const void *out0, const void *out1,
                                  size_t out_bytes, const pqlab_input *inputs, size_t count) {
    bool fit = out_bytes > 0 && pqlab_masked_hash_gives(hash, out0, out1, out_bytes) &&
               (inputs || count == 0);
    for (size_t i = 0; i < count && fit; i++) {
        fit = pqlab_masked_hash_takes(hash, &inputs[i]);
    }
    return fit;
}

pqlab_status pqlab_masked_hash_derive(pqlab_masked_hash_state *hash, pqlab_status status,
                                      void *out0, void *out1, size_t out_bytes,
                                      const pqlab_input *inputs, size_t count,
                                      const pqlab_random *masks) {
    for (size_t i = 0; i < count && status == PQLAB_OK; i++) {
        status = pqlab_masked_hash_absorb(hash, inputs[i], masks);
    }
    if (status == PQLAB_OK) {
        status = pqlab_masked_hash_squeeze(hash, out0, out1, out_bytes);
    }
    if (is_running(hash)) {
        pqlab_masked_hash_wipe(hash);
    }
    if (status == PQLAB_ERROR_RANDOM) {
        pqlab_wipe(out0, out_bytes);
        pqlab_wipe(out1, out_bytes);
    }
    return status;
}

pqlab_status pqlab_masked_shake256(void *out0, void *out1, size_t out_bytes,
                                   const pqlab_input *inputs, size_t count,
                                   const pqlab_random *masks) {
    pqlab_masked_hash_state hash;
    if (!pqlab_masked_hash_can_derive(&hash, out0, out1, out_bytes, inputs, count)) {
        return PQLAB_ERROR_ARGUMENT;
    }
    return pqlab_masked_hash_derive(&hash, pqlab_masked_shake256_start(&hash, masks), out0, out1,
                                    out_bytes, inputs, count, masks);
}

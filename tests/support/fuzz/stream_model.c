#include "tests/support/fuzz/stream_model.h"

#include <string.h>

#include <pqlab/sig.h>

#include "app/src/session.h"
#include "tests/support/fuzz/line.h"

/* More than the longest input can send. */
enum { MAX_STREAM_BYTES = 1 << 20 };

static struct {
    bool internal;
    pqlab_prehash prehash; /* 0 unless a digest takes the place of the message */
    size_t digest_bytes;
    size_t context_bytes;
    uint32_t length;
    uint32_t crc;
} stream;

static uint8_t bytes[MAX_STREAM_BYTES];

static size_t digests_finished;

size_t stream_model_digests(void) {
    return digests_finished;
}

size_t stream_model_missing(void) {
    return stream.prehash ? stream.context_bytes + stream.digest_bytes - stream.length : 0;
}

void stream_model_reset(void) {
    memset(&stream, 0, sizeof stream);
}

uint32_t stream_model_length(void) {
    return stream.length;
}

uint32_t stream_model_crc(const uint8_t *more, size_t length) {
    uint32_t remainder = ~stream.crc;
    for (size_t bit = 0; bit < 8 * length; bit++) {
        const bool carries = ((remainder ^ (uint32_t)(more[bit / 8] >> bit % 8)) & 1) != 0;
        remainder = remainder >> 1 ^ (carries ? 0xedb88320 : 0);
    }
    return ~remainder;
}

void stream_model_begin(request asked) {
    require(session.index == request_take(&asked, 2), "only the selected operation gets a message");
    stream_model_reset();
    const uint8_t header[] = {asked.subcommand, asked.payload[0]};
    stream.internal = header[0] == INTERFACE_INTERNAL;
    stream.context_bytes = header[1];
    if (header[0] > INTERFACE_INTERNAL) {
        stream.prehash = (pqlab_prehash)header[0] - INTERFACE_DIGEST;
        stream.digest_bytes = pqlab_sig_digest_bytes(session.call.parameters, stream.prehash);
        require(stream.digest_bytes > 0, "the scheme takes an accepted digest");
    }
    stream.crc = stream_model_crc(header, sizeof header);
}

void stream_model_piece(request asked) {
    const uint32_t offset = request_take(&asked, 4);
    const uint32_t crc = request_take(&asked, 4);
    if (offset == stream.length) {
        require(crc == stream_model_crc(asked.payload, asked.length), "a piece is undamaged");
        require(asked.length <= sizeof bytes - offset, "the model has room");
        require(!stream.prehash || asked.length <= stream_model_missing(),
                "nothing follows a digest");
        memcpy(bytes + offset, asked.payload, asked.length);
        stream.length += (uint32_t)asked.length;
        stream.crc = crc;
    } else {
        require((uint32_t)(offset + asked.length) == stream.length && crc == stream.crc,
                "a piece is the next one or the last one");
    }
}

void stream_model_finish(request asked, uint8_t *expected_mu) {
    const uint32_t length = request_take(&asked, 4);
    require(length == stream.length && request_take(&asked, 4) == stream.crc &&
                length >= stream.context_bytes + stream.digest_bytes,
            "a finished stream is whole");
    if (expected_mu == NULL) {
        return;
    }
    const operation_call *call = &session.call;
    const pqlab_sig *sig = call->parameters;
    const bool masked = (session.row->flags & OPERATION_MASKED) != 0;
    const size_t key_bytes = masked ? sig->secret_key_bytes : call->bytes[0];
    if (stream.prehash) {
        require(pqlab_sig_digest_mu(sig, expected_mu, stream.prehash, bytes + stream.context_bytes,
                                    stream.digest_bytes, bytes, stream.context_bytes,
                                    call->buffer[0], key_bytes) == PQLAB_OK,
                "the scheme takes an accepted digest");
        digests_finished++;
        return;
    }
    pqlab_sig_hash hash;
    const pqlab_status started =
        stream.internal ? pqlab_sig_hash_start_internal(sig, &hash, call->buffer[0], key_bytes)
                        : pqlab_sig_hash_start(sig, &hash, bytes, stream.context_bytes,
                                               call->buffer[0], key_bytes);
    require(started == PQLAB_OK && !(stream.internal && stream.context_bytes > 0) &&
                pqlab_sig_hash_update(&hash, bytes + stream.context_bytes,
                                      length - stream.context_bytes) == PQLAB_OK &&
                pqlab_sig_hash_finish(&hash, expected_mu) == PQLAB_OK,
            "the scheme takes an accepted context");
}

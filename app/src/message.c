#include "app/src/message.h"

#include <pqlab/sig.h>

#include "app/src/session.h"
#include "app/src/stages.h"
#include "kernels/bytes.h"
#include "kernels/ct.h"

#define CRC32_POLYNOMIAL UINT32_C(0xedb88320)

/* Valid while session.stream is not STREAM_NONE. */
static struct {
    uint8_t *mu;
    uint32_t offset; /* modulo 2^32 */
    uint32_t crc;
    size_t context_bytes;
    size_t context_received;
    uint8_t context[UINT8_MAX];
    bool failed;
    pqlab_prehash prehash;
    size_t digest_bytes; /* 0 unless a digest takes the place of the message */
    size_t digest_received;
    union {
        pqlab_sig_hash hash; /* started once the context is whole */
        uint8_t digest[64];
    };
} stream;

/* As zlib's crc32. */
static uint32_t crc32_update(uint32_t crc, const uint8_t *bytes, size_t length) {
    crc = ~crc;
    for (size_t i = 0; i < length; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++) {
            crc = crc >> 1 ^ (CRC32_POLYNOMIAL & (0 - (crc & 1)));
        }
    }
    return ~crc;
}

/* A masked key starts like a standard one, which is all that the hash reads. */
static size_t key_bytes(void) {
    const pqlab_sig *sig = session.call.parameters;
    return session.row->split.name != NULL ? sig->secret_key_bytes : session.call.bytes[0];
}

/* A stream whose hash has failed never finishes. */
static void note(pqlab_status status) {
    stream.failed |= status != PQLAB_OK;
}

static void start_pure_hash(void) {
    const operation_call *call = &session.call;
    note(pqlab_sig_hash_start(call->parameters, &stream.hash, stream.context, stream.context_bytes,
                              call->buffer[0], key_bytes()));
}

static server_status begin(size_t interface, size_t context_bytes) {
    const operation_call *call = &session.call;
    const size_t mu = operation_buffer_with(session.row, BUFFER_MU);
    if (mu == MAX_BUFFERS) {
        return STATUS_INDEX;
    }
    const pqlab_sig *sig = call->parameters;
    const pqlab_prehash prehash = (pqlab_prehash)interface ^ INTERFACE_DIGEST;
    const size_t digest_bytes = pqlab_sig_digest_bytes(sig, prehash);
    if (interface > INTERFACE_INTERNAL && digest_bytes == 0) {
        return STATUS_INDEX;
    }
    if (context_bytes > (interface == INTERFACE_INTERNAL ? 0 : sig->max_context_bytes)) {
        return STATUS_CONTEXT;
    }
    const uint8_t header[] = {(uint8_t)interface, (uint8_t)context_bytes};
    /* The hash marks stages, which must not meet the trigger of an earlier PREPARE. */
    stages_prepare(&(stage_plan){0});
    pqlab_wipe(&stream, sizeof stream);
    pqlab_wipe(call->buffer[mu], call->bytes[mu]);
    stream.mu = call->buffer[mu];
    stream.crc = crc32_update(0, header, sizeof header);
    stream.context_bytes = context_bytes;
    stream.prehash = prehash;
    stream.digest_bytes = digest_bytes;
    if (interface == INTERFACE_INTERNAL) {
        note(pqlab_sig_hash_start_internal(sig, &stream.hash, call->buffer[0], key_bytes()));
    } else if (interface == INTERFACE_PURE && context_bytes == 0) {
        start_pure_hash();
    }
    session.stream = STREAM_OPEN;
    session.phase = PHASE_LOADING;
    return STATUS_OK;
}

static void absorb(const uint8_t *bytes, size_t length) {
    for (; length > 0 && stream.context_received < stream.context_bytes; length--) {
        stream.context[stream.context_received++] = *bytes++;
        if (stream.context_received == stream.context_bytes && stream.digest_bytes == 0) {
            start_pure_hash();
        }
    }
    if (stream.digest_bytes > 0) {
        pqlab_copy(stream.digest + stream.digest_received, bytes, length);
        stream.digest_received += length;
    } else if (length > 0) {
        note(pqlab_sig_hash_update(&stream.hash, bytes, length));
    }
}

static server_status finish(void) {
    if (stream.digest_bytes > 0) {
        note(pqlab_sig_digest_mu(session.call.parameters, stream.mu, stream.prehash, stream.digest,
                                 stream.digest_bytes, stream.context, stream.context_bytes,
                                 session.call.buffer[0], key_bytes()));
    } else {
        note(pqlab_sig_hash_finish(&stream.hash, stream.mu));
    }
    pqlab_wipe(&stream.hash, sizeof stream.hash);
    pqlab_wipe(stream.context, sizeof stream.context);
    session.stream = stream.failed ? STREAM_NONE : STREAM_FINISHED;
    return stream.failed ? STATUS_STREAM : STATUS_OK;
}

server_status message_hash(const uint8_t *context, size_t context_bytes, const uint8_t *message,
                           size_t message_bytes) {
    const server_status status = begin(INTERFACE_PURE, context_bytes);
    if (status == STATUS_OK) {
        absorb(context, context_bytes);
        absorb(message, message_bytes);
        return finish();
    }
    return status;
}

server_status handle_begin(request *from) {
    const server_status status = session_require(request_take(from, 2));
    return status == STATUS_OK ? begin(from->subcommand, request_take(from, 1)) : status;
}

server_status handle_piece(request *from) {
    const uint32_t offset = request_take(from, 4);
    const uint32_t crc = request_take(from, 4);
    const uint32_t end = offset + (uint32_t)from->length;
    if (session.stream != STREAM_OPEN) {
        return STATUS_ORDER;
    }
    if (end == stream.offset && crc == stream.crc) {
        return STATUS_OK; /* the last piece again: its status was lost */
    }
    if (offset != stream.offset || crc != crc32_update(stream.crc, from->payload, from->length)) {
        return STATUS_STREAM;
    }
    if (stream.digest_bytes > 0 && end > stream.context_bytes + stream.digest_bytes) {
        return STATUS_RANGE;
    }
    absorb(from->payload, from->length);
    stream.offset = end;
    stream.crc = crc;
    return STATUS_OK;
}

server_status handle_finish(request *from) {
    const uint32_t length = request_take(from, 4);
    const uint32_t crc = request_take(from, 4);
    if (session.stream == STREAM_NONE) {
        return STATUS_ORDER;
    }
    if (length != stream.offset || crc != stream.crc ||
        stream.context_received < stream.context_bytes ||
        stream.digest_received < stream.digest_bytes) {
        return STATUS_STREAM;
    }
    return session.stream == STREAM_OPEN ? finish() : STATUS_OK;
}

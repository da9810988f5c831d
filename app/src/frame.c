#include "app/src/frame.h"

#include "app/src/port.h"
#include "kernels/ct.h"

enum {
    CRC_POLYNOMIAL = 0x4d, /* x^8 + x^6 + x^3 + x^2 + 1 */
    CRC_BYTES = 1,
    REQUEST_HEADER_BYTES = 3, /* command, subcommand, length */
    REPLY_HEADER_BYTES = 2,   /* command, length */
    DATA_FRAME = 'r',
    STATUS_FRAME = 'e',
};

/* Decoded and checked byte by byte, so that little work is left when the frame ends. */
static struct {
    size_t length;
    size_t block_left; /* bytes to come before the next COBS code */
    bool started;
    bool overlong;
    uint8_t crc;
    uint8_t bytes[REQUEST_HEADER_BYTES + MAX_REQUEST_BYTES + CRC_BYTES];
} incoming;

static struct {
    size_t length;
    size_t skip;
    uint8_t bytes[REPLY_HEADER_BYTES + MAX_REPLY_BYTES + CRC_BYTES];
} outgoing;

static uint8_t crc_update(uint8_t crc, uint8_t byte) {
    uint32_t top = (uint32_t)(crc ^ byte) << 24;
#pragma GCC unroll 8
    for (int bit = 0; bit < 8; bit++) {
        top = (top << 1) ^ ((0U - (top >> 31)) & ((uint32_t)CRC_POLYNOMIAL << 24));
    }
    return (uint8_t)(top >> 24);
}

static void keep(uint8_t byte) {
    if (incoming.length == sizeof incoming.bytes) {
        incoming.overlong = true;
        return;
    }
    incoming.bytes[incoming.length++] = byte;
    incoming.crc = crc_update(incoming.crc, byte);
}

void frame_append(uint8_t byte) {
    if (incoming.block_left > 0) {
        incoming.block_left--;
        keep(byte);
        return;
    }
    /* COBS's 254-byte block, which no zero follows, is already overlong. */
    if (incoming.started) {
        keep(0);
    }
    incoming.started = true;
    incoming.block_left = byte - 1U;
}

server_status frame_close(request *out) {
    const size_t overhead = REQUEST_HEADER_BYTES + CRC_BYTES;
    if (incoming.overlong) {
        return STATUS_LENGTH;
    }
    if (!incoming.started || incoming.block_left > 0) {
        return STATUS_STRAY_ZERO;
    }
    if (incoming.length != overhead + incoming.bytes[2]) {
        return STATUS_LENGTH;
    }
    /* The CRC of a message followed by its own CRC is zero. */
    if (incoming.crc != 0) {
        return STATUS_CRC;
    }
    out->command = incoming.bytes[0];
    out->subcommand = incoming.bytes[1];
    out->length = incoming.bytes[2];
    out->payload = incoming.bytes + REQUEST_HEADER_BYTES;
    return STATUS_OK;
}

uint32_t request_take(request *from, size_t bytes) {
    uint32_t value = 0;
    for (size_t i = 0; i < bytes; i++) {
        value |= (uint32_t)from->payload[i] << (8 * i);
    }
    from->payload += bytes;
    from->length -= bytes;
    return value;
}

void reply_skip(size_t bytes) {
    outgoing.skip = bytes;
}

static void reply_byte(uint8_t byte) {
    if (outgoing.skip > 0) {
        outgoing.skip--;
    } else if (outgoing.length < MAX_REPLY_BYTES) {
        outgoing.bytes[REPLY_HEADER_BYTES + outgoing.length++] = byte;
    }
}

void reply_bytes(const uint8_t *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        reply_byte(bytes[i]);
    }
}

void reply_number(uint32_t value, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        reply_byte((uint8_t)(value >> (8 * i)));
    }
}

void reply_text(const char *text) {
    size_t length = 0;
    while (length < UINT8_MAX && text[length] != '\0') {
        length++;
    }
    reply_byte((uint8_t)length);
    reply_bytes((const uint8_t *)text, length);
}

void reply_discard(void) {
    outgoing.length = 0;
}

/* Sends the first `payload_bytes` of the reply's payload as one frame. */
static void send_frame(uint8_t command, size_t payload_bytes) {
    uint8_t *bytes = outgoing.bytes;
    const size_t crc_at = REPLY_HEADER_BYTES + payload_bytes;
    bytes[0] = command;
    bytes[1] = (uint8_t)payload_bytes;
    uint8_t crc = 0;
    for (size_t i = 0; i < crc_at; i++) {
        crc = crc_update(crc, bytes[i]);
    }
    bytes[crc_at] = crc;

    const size_t length = crc_at + CRC_BYTES;
    for (size_t start = 0; start <= length; start++) {
        size_t end = start;
        while (end < length && bytes[end] != 0) {
            end++;
        }
        port_send((uint8_t)(end - start + 1));
        while (start < end) {
            port_send(bytes[start++]);
        }
    }
    port_send(0);
}

void frame_answer(server_status status) {
    /* ChipWhisperer's client misreads an empty data frame, so there is none. */
    if (outgoing.length > 0) {
        send_frame(DATA_FRAME, outgoing.length);
    }
    outgoing.bytes[REPLY_HEADER_BYTES] = (uint8_t)status;
    send_frame(STATUS_FRAME, 1);
    pqlab_wipe(&incoming, sizeof incoming);
    pqlab_wipe(&outgoing, sizeof outgoing);
}

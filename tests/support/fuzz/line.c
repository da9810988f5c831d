#include "tests/support/fuzz/line.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "app/src/port.h"
#include "app/src/server.h"
#include "tests/support/fuzz/model.h"

enum {
    FULL_BLOCK = 0xff, /* the COBS code of 254 bytes that no zero follows */
    /* A longest data frame and a status, each with 5 bytes of framing. */
    MAX_ANSWER_BYTES = MAX_REPLY_BYTES + 5 + 1 + 5,
};

static struct {
    size_t length;
    uint8_t bytes[MAX_WIRE_BYTES];
} sent, heard;

static line_reply reply;

void require(bool holds, const char *invariant) {
    if (!holds) {
        (void)fprintf(stderr, "broken invariant: %s\n", invariant);
        abort();
    }
}

void port_send(uint8_t byte) {
    require(heard.length < MAX_ANSWER_BYTES, "an answer fits the scope's buffer");
    heard.bytes[heard.length++] = byte;
}

static uint8_t crc8(const uint8_t *bytes, size_t length) {
    unsigned crc = 0;
    for (size_t i = 0; i < length; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++) {
            crc = crc & 0x80 ? (crc << 1) ^ 0x14d : crc << 1;
        }
    }
    return (uint8_t)crc;
}

size_t line_encode(uint8_t wire[MAX_WIRE_BYTES], uint8_t command, uint8_t subcommand,
                   const uint8_t *payload, uint8_t length) {
    uint8_t fields[MAX_FIELD_BYTES] = {command, subcommand, length};
    for (size_t i = 0; i < length; i++) {
        fields[3 + i] = payload[i];
    }
    fields[3 + length] = crc8(fields, 3U + length);
    size_t code_at = 0;
    size_t end = 1;
    for (size_t i = 0; i < 4U + length; i++) {
        if (fields[i] != 0) {
            wire[end++] = fields[i];
        }
        if (fields[i] == 0 || end - code_at == FULL_BLOCK) {
            wire[code_at] = (uint8_t)(end - code_at);
            code_at = end++;
        }
    }
    wire[code_at] = (uint8_t)(end - code_at);
    wire[end] = 0;
    return end + 1;
}

/* Decodes a frame whose header ends in a length byte. False unless COBS, length and CRC agree. */
static bool decode(uint8_t fields[MAX_WIRE_BYTES], size_t header, const uint8_t *wire,
                   size_t length) {
    size_t count = 0;
    for (size_t at = 0; at < length; at += wire[at]) {
        if (at + wire[at] > length) {
            return false;
        }
        memcpy(fields + count, wire + at + 1, wire[at] - 1U);
        count += wire[at] - 1U;
        if (wire[at] != FULL_BLOCK && at + wire[at] < length) {
            fields[count++] = 0;
        }
    }
    return count > header && count == header + fields[header - 1] + 1 &&
           crc8(fields, count - 1) == fields[count - 1];
}

static void take_reply(void) {
    bool has_status = false;
    reply.length = 0;
    for (size_t at = 0; at < heard.length;) {
        const uint8_t *frame = heard.bytes + at;
        const uint8_t *end = memchr(frame, 0, heard.length - at);
        uint8_t fields[MAX_WIRE_BYTES];
        require(!has_status, "nothing follows the status");
        require(end != NULL && decode(fields, 2, frame, (size_t)(end - frame)),
                "a reply is made of sound frames");
        if (fields[0] == 'r') {
            require(at == 0, "there is at most one data frame");
            require(fields[1] >= 1 && fields[1] <= MAX_REPLY_BYTES, "data has 1 to 116 bytes");
            reply.length = fields[1];
            memcpy(reply.data, fields + 2, reply.length);
        } else {
            require(fields[0] == 'e' && fields[1] == 1, "a frame is data or a status");
            reply.status = fields[2];
            has_status = true;
        }
        at += (size_t)(end - frame) + 1;
    }
    require(has_status, "every request gets a status");
    heard.length = 0;
}

static void judge_exchange(void) {
    uint8_t fields[MAX_WIRE_BYTES];
    if (sent.length < sizeof sent.bytes && decode(fields, 3, sent.bytes, sent.length) &&
        fields[2] <= MAX_REQUEST_BYTES) {
        model_check(&(request){fields[0], fields[1], fields + 3, fields[2]}, &reply);
    } else {
        model_check(NULL, &reply);
    }
    sent.length = 0;
}

const line_reply *line_send(const uint8_t *wire, size_t length) {
    for (size_t i = 0; i < length; i++) {
        server_receive(wire[i]);
        if (wire[i] == 0) {
            take_reply();
            judge_exchange();
            continue;
        }
        require(heard.length == 0, "the server is silent until a frame ends");
        if (sent.length < sizeof sent.bytes) {
            sent.bytes[sent.length++] = wire[i];
        }
    }
    return &reply;
}

const line_reply *line_request(uint8_t command, uint8_t subcommand, const uint8_t *payload,
                               uint8_t length) {
    if (sent.length > 0) {
        line_send(&(uint8_t){0}, 1);
    }
    uint8_t wire[MAX_WIRE_BYTES];
    return line_send(wire, line_encode(wire, command, subcommand, payload, length));
}

/* The fuzzer's end of the UART. Every reply is held against the protocol's invariants, and the
 * first that breaks one aborts the process. */
#ifndef PQLAB_FUZZ_LINE_H
#define PQLAB_FUZZ_LINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "app/src/protocol.h"

enum {
    /* Room for requests that are too long, with COBS's bytes. */
    MAX_FIELD_BYTES = 3 + UINT8_MAX + 1,
    MAX_WIRE_BYTES = MAX_FIELD_BYTES + 4,
};

typedef struct {
    uint8_t status;
    size_t length;
    uint8_t data[MAX_REPLY_BYTES];
} line_reply;

/* Aborts, naming `invariant`, unless it holds. */
void require(bool holds, const char *invariant);

/* Writes a request as it goes on the wire, closing zero included, and returns its length. */
size_t line_encode(uint8_t wire[MAX_WIRE_BYTES], uint8_t command, uint8_t subcommand,
                   const uint8_t *payload, uint8_t length);

/* Sends any bytes to the server, and returns the latest reply. */
const line_reply *line_send(const uint8_t *wire, size_t length);

/* Encodes and sends a request, after ending any partial frame. */
const line_reply *line_request(uint8_t command, uint8_t subcommand, const uint8_t *payload,
                               uint8_t length);

#endif

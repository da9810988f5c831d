/* SimpleSerial v2.1 frames: a CRC-8, then COBS, then a zero byte. Numbers are little-endian. */
#ifndef PQLAB_APP_FRAME_H
#define PQLAB_APP_FRAME_H

#include <stddef.h>
#include <stdint.h>

#include "app/src/protocol.h"

/* A request; `payload` and `length` shrink as fields are taken from the front. */
typedef struct {
    uint8_t command;
    uint8_t subcommand;
    const uint8_t *payload;
    size_t length;
} request;

/* Takes in one byte of a frame, other than its closing zero. */
void frame_append(uint8_t byte);

/* Ends the frame. Fills in `out` if the frame is sound. */
server_status frame_close(request *out);

/* Takes a number of 1 to 4 bytes, which the request must still hold. */
uint32_t request_take(request *from, size_t bytes);

/* Drops the next `bytes` that are added to the reply. */
void reply_skip(size_t bytes);

/* These add to the reply; whatever does not fit is dropped. With reply_skip, that cuts a page from
 * a longer record. A text is a length byte and at most 255 characters. */
void reply_bytes(const uint8_t *bytes, size_t length);
void reply_number(uint32_t value, size_t bytes);
void reply_text(const char *text);

/* Empties the reply. */
void reply_discard(void);

/* Sends the reply, if it has any bytes, and the status. Then wipes request and reply. */
void frame_answer(server_status status);

#endif

/* Hashes a message of any length into the `mu` buffer of the selected operation, without storing
 * it. The key is the operation's first buffer.
 *
 * The stream is the context and then the message. Each piece names its offset and the CRC-32 of the
 * stream up to its end, so a piece that is lost, repeated or damaged cannot change mu.
 */
#ifndef PQLAB_APP_MESSAGE_H
#define PQLAB_APP_MESSAGE_H

#include "app/src/frame.h"

/* Does all that BEGIN, PIECE and FINISH do, with the pure interface, for callers on the device. */
server_status message_hash(const uint8_t *context, size_t context_bytes, const uint8_t *message,
                           size_t message_bytes);

server_status handle_begin(request *from);
server_status handle_piece(request *from);
server_status handle_finish(request *from);

#endif

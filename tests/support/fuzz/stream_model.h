/* What BEGIN, PIECE and FINISH may do. The model stores the stream, and hashes it all at once. */
#ifndef PQLAB_FUZZ_STREAM_MODEL_H
#define PQLAB_FUZZ_STREAM_MODEL_H

#include "app/src/frame.h"

/* Each takes a request that the server has accepted, and checks that it was right to.
 * `expected_mu` is null for a repeated FINISH, which changes nothing. */
void stream_model_begin(request asked);
void stream_model_piece(request asked);
void stream_model_finish(request asked, uint8_t *expected_mu);

/* The bytes that the stream has, and its CRC-32 once `length` more have followed. */
uint32_t stream_model_length(void);
uint32_t stream_model_crc(const uint8_t *more, size_t length);

/* The bytes that the stream lacks if it is of a digest, or else 0. */
size_t stream_model_missing(void);

/* How many streams of a digest have been finished, in all inputs. */
size_t stream_model_digests(void);

/* Forgets the stream. */
void stream_model_reset(void);

#endif

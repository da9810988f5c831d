/* What a request may do to the server's memory. All buffers lie in one arena, where ASan cannot
 * tell one from the next, so the model keeps a copy of the arena and compares after each request.
 */
#ifndef PQLAB_FUZZ_MODEL_H
#define PQLAB_FUZZ_MODEL_H

#include "app/src/frame.h"
#include "tests/support/fuzz/line.h"

/* Puts the server and the model in their starting state, so that an input reproduces by itself. */
void model_reset(void);

/* Checks one exchange. `asked` is null for a broken frame. */
void model_check(const request *asked, const line_reply *reply);

/* Whether a request with this command, and a run of this operation, ever succeeded. */
bool model_saw_command(uint8_t command);
bool model_saw_operation(size_t index);

#endif

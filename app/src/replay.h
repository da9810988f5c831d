/* Replay: masked code gets each value that it would recombine from a script, and its shares stay
 * apart. Public data is then the same in every trace, whatever the secrets are.
 *
 * A row that can replay ends with REPLAY_BUFFERS. docs/reference/protocol.md gives their formats.
 * No branch or address depends on anything but the script and the tags and lengths asked for.
 */
#ifndef PQLAB_APP_REPLAY_H
#define PQLAB_APP_REPLAY_H

#include "app/src/operations.h"

enum { REPLAY_HEADER_BYTES = 4 };

size_t replay_audit_bytes(const void *parameters);

/* clang-format off */
#define REPLAY_BUFFERS(script_bytes)                                                               \
    {"script", BUFFER_INPUT | BUFFER_REPLAY, script_bytes},                                        \
    {"audit", BUFFER_OUTPUT | BUFFER_REPLAY, replay_audit_bytes}
/* clang-format on */

/* Forgets the last run. The next one replays if `wanted`, which needs a row that can. */
void replay_prepare(const operation_row *row, const operation_call *call, bool wanted);

/* How many releases this run has come to, whether it replays or not. */
uint32_t replay_releases_asked(void);

/* Writes the audit of a run that replayed. */
void replay_finish(void);

/* Whether the last run replayed, and made a release that its script did not hold. */
bool replay_strayed(void);

#endif

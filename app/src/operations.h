/* The table of operations. A group is a list of schemes and the rows that each of them has, so a
 * new parameter set needs nothing here, and a new operation needs one row. */
#ifndef PQLAB_APP_OPERATIONS_H
#define PQLAB_APP_OPERATIONS_H

#include <stdbool.h>

#include <pqlab/random.h>
#include <pqlab/status.h>

#include "app/src/protocol.h"
#include "kernels/ct.h"

enum { MAX_BUFFERS = 13 };

/* What an operation runs on. Buffers are word-aligned and in the order of its row. */
typedef struct {
    const void *parameters;
    void *buffer[MAX_BUFFERS];
    size_t bytes[MAX_BUFFERS];
    pqlab_random coins;
    pqlab_random masks;
    bool deterministic; /* a row that signs is to draw no coins */
} operation_call;

/* Adds share 1 of an output to its share 0, in place. */
typedef void (*share_joiner)(const void *parameters, void *share0, const void *share1,
                             size_t bytes);

/* Shares are named "NAME.0" and "NAME.1", and the second comes later. Those of coins are
 * neighbours. Part of a value is named "VALUE:PART". An input that a run changes is an output too.
 */
typedef struct {
    const char *name; /* null past the last buffer */
    uint8_t flags;    /* BUFFER_* */
    size_t (*bytes)(const void *parameters);
} buffer_row;

/* Tells the shell that `count` buffers, from number `first`, hold the value `name` between them:
 * with each share 1 added to its share 0, the others, end to end, are its standard encoding. */
typedef struct {
    const char *name; /* null if the row has none */
    uint8_t first;
    uint8_t count;
} split_value;

typedef struct {
    const char *name;
    uint8_t flags; /* OPERATION_* */
    pqlab_status (*run)(const operation_call *call);
    /* For the shell: joins the output whose share 0 is `joined`, or every output if that is null.
     * Any other sharing is XOR. */
    share_joiner join;
    const char *joined;
    split_value split; /* such as a secret key of which only some parts are in shares */
    buffer_row buffers[MAX_BUFFERS];
} operation_row;

typedef struct {
    const char *name; /* null past the last scheme */
    const void *parameters;
} operation_scheme;

typedef struct {
    operation_scheme (*scheme_at)(size_t index);
    const operation_row *rows;
    size_t row_count;
} operation_group;

extern const operation_group kem_operations;
extern const operation_group seeded_kem_operations;
extern const operation_group sig_operations;
extern const operation_group keccak_operations;
extern const operation_group masked_kem_operations;
extern const operation_group masked_sig_operations;
/* For the protocol only, not the shell. */
extern const operation_group masked_hash_operations;
extern const operation_group kem_self_tests;
extern const operation_group sig_self_tests;
extern const operation_group masked_kem_self_tests;
extern const operation_group masked_sig_self_tests;
extern const operation_group gadget_operations;
extern const operation_group wide_gadget_operations;
/* Of one family or set NAME, in operations_NAME.c. */
#define GROUP(operations) extern const operation_group operations;
#include "app/src/own_groups.inc"
#undef GROUP

typedef struct {
    operation_scheme scheme;
    const operation_row *row;
} operation;

/* Finds operation number `index`; false past the last. */
bool operation_at(size_t index, operation *out);

size_t operation_count(void);

/* Group number `index`; null past the last. Operations are numbered by group, scheme and row. */
const operation_group *operation_group_at(size_t index);

size_t operation_scheme_count(const operation_group *group);

size_t operation_buffer_count(const operation_row *row);

/* The number of the first buffer with this BUFFER_* flag; MAX_BUFFERS if there is none. */
size_t operation_buffer_with(const operation_row *row, uint8_t flag);

/* For a group's scheme_at: scheme number `index` of those for which `bytes` is not 0. */
operation_scheme scheme_with_bytes(operation_scheme (*scheme_at)(size_t index),
                                   size_t (*bytes)(const void *parameters), size_t index);

operation_scheme kem_scheme_at(size_t index);

/* For a group's scheme_at: KEM number `index` of those whose name contains `part`. */
operation_scheme kem_named_with(const char *part, size_t index);

/* The sizes of a KEM's buffers. */
size_t kem_public_key_bytes(const void *kem);
size_t kem_secret_key_bytes(const void *kem);
size_t kem_ciphertext_bytes(const void *kem);
size_t kem_keygen_coin_bytes(const void *kem);
size_t kem_encaps_coin_bytes(const void *kem);

/* Runs on the buffers "coins", "pk" and "sk". */
pqlab_status kem_keygen(const operation_call *call);

/* The size of a BUFFER_VERDICT. */
size_t verdict_bytes(const void *parameters);

/* Turns a check's status into its verdict, so that `refusal` is an answer and not a failed run.
 * It does not branch on the status. */
static inline pqlab_status give_verdict(uint8_t *valid, pqlab_status status, pqlab_status refusal) {
    *valid = (uint8_t)(~pqlab_ct_nonzero(status) & 1);
    return (pqlab_status)(status & pqlab_ct_nonzero(status ^ refusal));
}

#endif

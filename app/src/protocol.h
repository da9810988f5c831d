/* The numbers of the command protocol (docs/reference/protocol.md). Once released, none changes. */
#ifndef PQLAB_APP_PROTOCOL_H
#define PQLAB_APP_PROTOCOL_H

enum {
    PROTOCOL_VERSION = 1,
    SIMPLESERIAL_VERSION = 3, /* v2.1 */
    MAX_REQUEST_BYTES = 249,
    MAX_REPLY_BYTES = 116, /* with its status, a reply fits the smallest ChipWhisperer buffer */
};

enum {
    COMMAND_VERSION = 'v',
    COMMAND_LIST = 'w',
    COMMAND_ECHO = 'y',
    COMMAND_DESCRIBE = 'd',
    COMMAND_WRITE = 'i',
    COMMAND_READ = 'o',
    COMMAND_PREPARE = 'a',
    COMMAND_RUN = 'g',
    COMMAND_STACK = 's',
    COMMAND_LOG = 'l',
    COMMAND_EXIT = 'x',
    COMMAND_BEGIN = 'b',
    COMMAND_PIECE = 'm',
    COMMAND_FINISH = 'f',
};

enum { RECORD_DEVICE = 0, RECORD_STAGES = 1, RECORD_OPERATION = 2, RECORD_GROUP = 3 };

enum {
    INTERFACE_PURE = 0,
    INTERFACE_INTERNAL = 1,
    INTERFACE_DIGEST = 0x40, /* plus a pqlab_prehash */
};

enum {
    OPERATION_MASKED = 1,
    OPERATION_SIGNS = 2,
    OPERATION_LAB = 4, /* a step or a variant, for the host alone: the shell leaves it out */
};

enum {
    BUFFER_INPUT = 1,
    BUFFER_OUTPUT = 2,
    BUFFER_COINS = 4,
    BUFFER_VERDICT = 8, /* one byte: 1 for valid, 0 for not */
    BUFFER_LENGTH = 16, /* four bytes: the length of the value in the buffer before */
    BUFFER_MU = 32,     /* a message can be hashed into it */
    BUFFER_REPLAY = 64, /* the script or the audit, which only a run that replays uses */
};

enum {
    OPTION_MASKS_OFF = 1,
    OPTION_TRNG_COINS = 2,
    OPTION_STAGE_TRIGGER = 4,
    OPTION_LOG_STAGES = 8,
    OPTION_DETERMINISTIC = 16,
    OPTION_REPLAY = 32,
    OPTIONS_KNOWN = OPTION_MASKS_OFF | OPTION_TRNG_COINS | OPTION_STAGE_TRIGGER |
                    OPTION_LOG_STAGES | OPTION_DETERMINISTIC | OPTION_REPLAY,
};

typedef enum {
    STATUS_OK = 0,
    STATUS_COMMAND = 1,
    STATUS_CRC = 2,
    STATUS_LENGTH = 4,
    STATUS_STRAY_ZERO = 5,
    STATUS_INDEX = 0x10,
    STATUS_RANGE = 0x11,
    STATUS_OPTION = 0x12,
    STATUS_ORDER = 0x13,
    STATUS_STAGE = 0x14,
    STATUS_COINS = 0x15,
    STATUS_MEMORY = 0x16,
    STATUS_NO_SHELL = 0x17,
    STATUS_STREAM = 0x18,
    STATUS_CONTEXT = 0x19,
    STATUS_RANDOM_LATE = 0x1a,
    STATUS_RANDOM_FLAGGED = 0x1b,
    /* STATUS_LIBRARY plus a pqlab_status. */
    STATUS_LIBRARY = 0x20,
    STATUS_ARGUMENT = 0x21,
    STATUS_RANDOM = 0x22,
    STATUS_KEY = 0x23,
    STATUS_PRIVILEGE = 0x25,
    STATUS_FAULT = 0x27,
} server_status;

#endif

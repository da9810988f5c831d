#include "tests/support/fuzz/model.h"

#include <string.h>

#include <pqlab/sig.h>

#include "app/src/session.h"
#include "tests/support/fuzz/board.h"
#include "tests/support/fuzz/stream_model.h"

static uint8_t *arena;
static uint8_t expected[SESSION_ARENA_BYTES];
static session_state before;
static bool commands_seen[UINT8_MAX + 1];
static bool operations_seen[UINT16_MAX + 1];

void model_reset(void) {
    operation found;
    operation_call call;
    require(session_lay_out(0, &found, &call) == STATUS_OK, "the first operation fits");
    arena = call.buffer[0];
    memset(arena, 0, sizeof expected);
    memset(expected, 0, sizeof expected);
    session = before = (session_state){0};
    stream_model_reset();
}

static uint8_t *expected_buffer(size_t buffer) {
    return expected + ((const uint8_t *)session.call.buffer[buffer] - arena);
}

static bool is_input(size_t buffer) {
    return (session.row->buffers[buffer].flags & BUFFER_INPUT) != 0;
}

static void expect_selected(size_t index) {
    require(session.row != NULL && session.index == index, "the named operation is selected");
    if (before.row == NULL || before.index != index) {
        memset(expected, 0, sizeof expected);
    }
}

/* The copy of the bytes that a WRITE or a READ addressed. */
static uint8_t *expected_span(size_t buffer, size_t offset, size_t length) {
    require(buffer < operation_buffer_count(session.row), "an accepted buffer exists");
    require(offset + length <= session.call.bytes[buffer], "accepted bytes lie in their buffer");
    return expected_buffer(buffer) + offset;
}

static void expect_outputs(bool computed) {
    for (size_t i = 0; i < operation_buffer_count(session.row); i++) {
        if (is_input(i)) {
            continue;
        }
        if (computed) {
            memcpy(expected_buffer(i), session.call.buffer[i], session.call.bytes[i]);
        } else {
            memset(expected_buffer(i), 0, session.call.bytes[i]);
        }
    }
}

static uint8_t *expected_mu(void) {
    require(session.row != NULL, "a message is for a selected operation");
    return expected_span(operation_buffer_with(session.row, BUFFER_MU), 0, PQLAB_SIG_MU_BYTES);
}

static void expect_message_step(request asked) {
    if (asked.command == COMMAND_BEGIN) {
        memset(expected_mu(), 0, PQLAB_SIG_MU_BYTES);
        stream_model_begin(asked);
        require(session.phase == PHASE_LOADING, "a new message needs a new PREPARE");
    } else if (asked.command == COMMAND_PIECE) {
        require(before.stream == STREAM_OPEN, "a piece follows BEGIN");
        stream_model_piece(asked);
    } else {
        require(before.stream != STREAM_NONE, "FINISH follows BEGIN");
        stream_model_finish(asked, before.stream == STREAM_OPEN ? expected_mu() : NULL);
    }
}

static bool replied(const line_reply *reply, const uint8_t *bytes, size_t length) {
    return reply->length == length && memcmp(reply->data, bytes, length) == 0;
}

static void expect_success(request asked, const line_reply *reply) {
    commands_seen[asked.command] = true;
    if (asked.command == COMMAND_ECHO) {
        require(replied(reply, asked.payload, asked.length), "ECHO returns its payload");
    } else if (asked.command == COMMAND_EXIT) {
        require(session.row == NULL, "EXIT leaves nothing selected");
        memset(expected, 0, sizeof expected);
    } else if (asked.command == COMMAND_PREPARE) {
        expect_selected(request_take(&asked, 2));
        require(session.stream != STREAM_OPEN, "nothing is prepared on half a message");
        expect_outputs(false);
    } else if (asked.command == COMMAND_BEGIN || asked.command == COMMAND_PIECE ||
               asked.command == COMMAND_FINISH) {
        expect_message_step(asked);
    } else if (asked.command == COMMAND_WRITE) {
        expect_selected(request_take(&asked, 2));
        const size_t offset = request_take(&asked, 4);
        uint8_t *span = expected_span(asked.subcommand, offset, asked.length);
        require(is_input(asked.subcommand), "only inputs are written");
        memcpy(span, asked.payload, asked.length);
    } else if (asked.command == COMMAND_READ) {
        require(before.row != NULL && before.index == request_take(&asked, 2),
                "only the selected operation is read");
        const size_t offset = request_take(&asked, 4);
        const size_t length = request_take(&asked, 1);
        require(replied(reply, expected_span(asked.subcommand, offset, length), length),
                "READ returns the bytes that it was asked for");
    }
}

static void expect_run(const line_reply *reply) {
    const bool computed = reply->status == STATUS_OK || reply->status == STATUS_STAGE;
    require(before.phase == PHASE_PREPARED && session.phase != PHASE_PREPARED,
            "each RUN has its own PREPARE");
    require(!computed || !board_random_failed(), "a run fails if its TRNG does");
    expect_outputs(computed);
    for (size_t i = 0; i < operation_buffer_count(session.row); i++) {
        if (is_input(i) && (session.row->buffers[i].flags & BUFFER_OUTPUT) != 0) {
            memcpy(expected_buffer(i), session.call.buffer[i], session.call.bytes[i]);
        }
    }
    commands_seen[COMMAND_RUN] |= computed;
    operations_seen[session.index] |= computed;
}

static void expect_refusal(const line_reply *reply) {
    require(reply->length == 0, "a refusal has no data");
    require(session.row == before.row && session.index == before.index &&
                session.phase == before.phase && session.stream == before.stream,
            "a refused request changes nothing");
}

void model_check(const request *asked, const line_reply *reply) {
    const uint8_t status = reply->status;
    const bool line_error = status == STATUS_CRC || status == STATUS_STRAY_ZERO;
    if (asked == NULL) {
        require(line_error || status == STATUS_LENGTH, "a broken frame is refused as such");
        expect_refusal(reply);
    } else if (asked->command == COMMAND_RUN && (status == STATUS_OK || status > STATUS_ORDER)) {
        expect_run(reply);
    } else if (status == STATUS_OK) {
        expect_success(*asked, reply);
    } else {
        require(!line_error, "a sound frame is decoded");
        expect_refusal(reply);
    }
    require(memcmp(arena, expected, sizeof expected) == 0, "no other byte of the arena changes");
    require(!board_trigger_is_high(), "the trigger is low between requests");
    before = session;
}

bool model_saw_command(uint8_t command) {
    return commands_seen[command];
}

bool model_saw_operation(size_t index) {
    return operations_seen[index];
}

#include "app/src/server.h"

#include "app/src/describe.h"
#include "app/src/message.h"
#include "app/src/run.h"
#include "app/src/session.h"

static server_status handle_version(request *from) {
    (void)from;
    reply_number(SIMPLESERIAL_VERSION, 1);
    return STATUS_OK;
}

static server_status handle_echo(request *from) {
    reply_bytes(from->payload, from->length);
    return STATUS_OK;
}

static void (*leave_to_shell)(void);

void server_on_exit(void (*leave)(void)) {
    leave_to_shell = leave;
}

static server_status handle_exit(request *from) {
    (void)from;
    if (leave_to_shell == NULL) {
        return STATUS_NO_SHELL;
    }
    session_close();
    leave_to_shell();
    return STATUS_OK;
}

static server_status handle_list(request *from);

static const struct {
    uint8_t command;
    bool has_subcommand;
    uint8_t min_length;
    uint8_t max_length;
    server_status (*handle)(request *from);
} commands[] = {
    {COMMAND_RUN, false, 0, 0, handle_run},
    {COMMAND_PREPARE, false, 13, 13, handle_prepare},
    {COMMAND_WRITE, true, 6, MAX_REQUEST_BYTES, handle_write},
    {COMMAND_READ, true, 7, 7, handle_read},
    {COMMAND_BEGIN, true, 3, 3, handle_begin},
    {COMMAND_PIECE, false, 9, MAX_REQUEST_BYTES, handle_piece},
    {COMMAND_FINISH, false, 8, 8, handle_finish},
    {COMMAND_STACK, false, 0, 0, handle_stack},
    {COMMAND_LOG, false, 4, 4, handle_log},
    {COMMAND_DESCRIBE, true, 4, 4, handle_describe},
    {COMMAND_ECHO, false, 0, MAX_REPLY_BYTES, handle_echo},
    {COMMAND_VERSION, false, 0, 0, handle_version},
    {COMMAND_LIST, false, 0, 0, handle_list},
    {COMMAND_EXIT, false, 0, 0, handle_exit},
};

enum { COMMAND_COUNT = sizeof commands / sizeof commands[0] };

static server_status handle_list(request *from) {
    (void)from;
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        reply_number(commands[i].command, 1);
    }
    return STATUS_OK;
}

static server_status dispatch(request *from) {
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (commands[i].command != from->command) {
            continue;
        }
        if (from->subcommand != 0 && !commands[i].has_subcommand) {
            return STATUS_COMMAND;
        }
        if (from->length < commands[i].min_length || from->length > commands[i].max_length) {
            return STATUS_LENGTH;
        }
        return commands[i].handle(from);
    }
    return STATUS_COMMAND;
}

void server_start(void) {
    run_calibrate();
}

void server_receive(uint8_t byte) {
    if (byte != 0) {
        frame_append(byte);
        return;
    }
    request received;
    const server_status status = frame_close(&received);
    frame_answer(status == STATUS_OK ? dispatch(&received) : status);
}

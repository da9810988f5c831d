/* The libFuzzer target. An input is a list of steps, each a byte that picks its kind and then its
 * fields. Some steps send raw bytes; the others add COBS and CRC, which mutation seldom finds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <pqlab/lab.h>
#include <pqlab/sig.h>

#include "app/src/server.h"
#include "app/src/session.h"
#include "tests/support/fuzz/board.h"
#include "tests/support/fuzz/model.h"
#include "tests/support/fuzz/stream_model.h"

/* A run costs as much as a thousand other requests. */
enum { MAX_RUN_STEPS = 2 };

static struct {
    const uint8_t *next;
    size_t left;
    size_t run_steps;
} input;

static line_reply listed;

static struct {
    uint8_t length;
    uint8_t bytes[UINT8_MAX];
} payload;

/* The next byte of the input; zero past its end. */
static uint8_t take(void) {
    if (input.left == 0) {
        return 0;
    }
    input.left--;
    return *input.next++;
}

/* One of `count` valid numbers, or the first invalid one. */
static size_t take_up_to(size_t count) {
    return take() % (count + 1);
}

/* Usually `limit` or a near neighbour; sometimes any number. */
static uint32_t take_near(size_t limit) {
    const uint8_t choice = take();
    if (choice < 0xe0) {
        return choice < 0x40 ? 0 : (uint32_t)limit + choice % 5 - 2;
    }
    uint32_t value = 0;
    for (int i = 0; i <= choice % 4; i++) {
        value = value << 8 | take();
    }
    return value;
}

static void put(size_t value, size_t bytes) {
    for (size_t i = 0; i < bytes && payload.length < sizeof payload.bytes; i++) {
        payload.bytes[payload.length++] = (uint8_t)(value >> (8 * i));
    }
}

/* Adds bytes of the input, or one byte repeated, so that short inputs make long requests. */
static void put_filling(size_t length) {
    const uint8_t repeated = take();
    for (size_t i = 0; i < length; i++) {
        put(repeated % 2 != 0 ? repeated : take(), 1);
    }
}

static void send_payload(uint8_t command, size_t subcommand) {
    line_request(command, (uint8_t)subcommand, payload.bytes, payload.length);
    payload.length = 0;
}

static size_t take_operation(void) {
    return take() % 2 != 0 ? session.index : take_up_to(operation_count());
}

static uint8_t take_command(void) {
    const size_t choice = take_up_to(listed.length);
    return choice < listed.length ? listed.data[choice] : take();
}

static void send_raw(void) {
    put_filling(take());
    line_send(payload.bytes, payload.length);
    payload.length = 0;
}

/* Any command with any payload, and sometimes one byte damaged on the wire. */
static void send_frame(void) {
    const uint8_t command = take_command();
    const uint8_t subcommand = (uint8_t)take_near(0);
    put_filling(take() % 2 != 0 ? take() : take() % 16);
    uint8_t wire[MAX_WIRE_BYTES];
    const size_t length = line_encode(wire, command, subcommand, payload.bytes, payload.length);
    payload.length = 0;
    if (take() % 4 == 1) {
        const size_t at = take() % length;
        wire[at] ^= take();
    }
    line_send(wire, length);
}

static void send_bare_command(void) {
    send_payload(take_command(), 0);
}

/* Starts a WRITE or READ of `length` bytes, mostly at either end of a buffer, which it returns. */
static size_t put_place(size_t length) {
    const size_t index = take_operation();
    operation found;
    operation_call call;
    size_t buffer = 0;
    size_t size = 0;
    if (session_lay_out(index, &found, &call) == STATUS_OK) {
        buffer = take_up_to(operation_buffer_count(found.row));
        size = buffer < MAX_BUFFERS ? call.bytes[buffer] : 0;
    }
    put(index, 2);
    put(take_near(size - length), 4);
    return buffer;
}

static void send_write(void) {
    const size_t length = take();
    const size_t buffer = put_place(length);
    put_filling(length);
    send_payload(COMMAND_WRITE, buffer);
}

static void send_read(void) {
    const size_t length = take() % 128;
    const size_t buffer = put_place(length);
    put(length, 1);
    send_payload(COMMAND_READ, buffer);
}

static void send_describe(void) {
    put(take_operation(), 2);
    put(take_near(MAX_REPLY_BYTES), 2);
    send_payload(COMMAND_DESCRIBE, take_up_to(RECORD_GROUP + 1));
}

static void send_prepare(void) {
    put(take_operation(), 2);
    put(take_up_to(OPTIONS_KNOWN + 1), 2);
    put(take_up_to(PQLAB_STAGE_COUNT), 1);
    put(take_near(2), 4);
    put(take_near(2), 4);
    send_payload(COMMAND_PREPARE, 0);
}

static void send_log(void) {
    put(take_near(2), 4);
    send_payload(COMMAND_LOG, 0);
}

/* Masked signing verifies its result, so it succeeds only with a sound key, which no search would
 * find. A standard key is also a masked one whose second shares are zero. Key generation
 * from a seed needs shares that are not blank. */
static void send_key(void) {
    static const uint8_t seed[PQLAB_ML_DSA_44_SEED_BYTES] = {0};
    static uint8_t public_key[PQLAB_ML_DSA_44_PUBLIC_KEY_BYTES];
    static uint8_t key[PQLAB_ML_DSA_44_SECRET_KEY_BYTES]; /* the largest in this build */
    const size_t index = take_operation();
    operation found;
    operation_call call;
    if (session_lay_out(index, &found, &call) != STATUS_OK) {
        return;
    }
    if (strstr(found.row->name, "-seed")) {
        put(index, 2);
        put(0, 4);
        put(0x0101, 2); /* the gadget's seed starts at its second byte */
        send_payload(COMMAND_WRITE, 0);
    }
    const pqlab_sig *sig = pqlab_sig_find(found.scheme.name);
    if (!sig || strncmp(found.row->name, "sign", 4) != 0 || input.run_steps++ >= MAX_RUN_STEPS) {
        return;
    }
    require(sig->secret_key_bytes <= sizeof key &&
                pqlab_sig_keygen_from_seed(sig, public_key, sig->public_key_bytes, key,
                                           sig->secret_key_bytes, seed, sizeof seed) == PQLAB_OK,
            "the harness can make a key");
    enum { PIECE_BYTES = 32 }; /* which divides every part of a key */
    for (size_t buffer = 0, done = 0; done < sig->secret_key_bytes; buffer++) {
        for (size_t offset = 0; offset < call.bytes[buffer]; offset += PIECE_BYTES) {
            put(index, 2);
            put(offset, 4);
            for (size_t i = 0; i < PIECE_BYTES; i++) {
                put(key[done++], 1);
            }
            send_payload(COMMAND_WRITE, buffer);
        }
    }
}

static void send_run(void) {
    if (input.run_steps++ < MAX_RUN_STEPS) {
        send_prepare();
        send_payload(COMMAND_RUN, 0);
    }
}

/* Selects an operation first, as BEGIN needs one. */
static void send_begin(size_t index, size_t interface) {
    put(index, 2);
    put(0, 4);
    send_payload(COMMAND_WRITE, 0);
    put(index, 2);
    put(take_near(2), 1);
    send_payload(COMMAND_BEGIN, interface);
}

/* A piece, or with no `bytes` FINISH: mostly sound, but also misplaced, with a wrong CRC, or sent
 * twice. */
static void send_stream_step(size_t bytes) {
    enum { HEADER_BYTES = 8 };
    payload.length = HEADER_BYTES;
    put_filling(bytes);
    const uint8_t length = payload.length;
    payload.length = 0;
    put(stream_model_length() + take_near(0), 4);
    put(stream_model_crc(payload.bytes + HEADER_BYTES, length - HEADER_BYTES) + take_near(0), 4);
    for (int sends = 2 - take() % 2; sends > 0; sends--) {
        payload.length = length;
        send_payload(bytes > 0 ? COMMAND_PIECE : COMMAND_FINISH, 0);
    }
}

static void send_message_step(void) {
    send_stream_step(take());
}

static void send_message(void) {
    const size_t index = take_operation();
    send_begin(index, take_up_to(INTERFACE_INTERNAL + 1));
    for (int pieces = 1 + take() % 3; pieces > 0; pieces--) {
        send_stream_step(1 + (size_t)take());
    }
    if (take() % 4 != 1) {
        send_stream_step(0);
    }
}

/* Any function or none, and a digest of about its length, in one piece or two. */
static void send_digest(void) {
    /* Few operations take a message, so go on to the next that does. */
    size_t index = take_operation();
    operation found;
    while (operation_at(index, &found) &&
           operation_buffer_with(found.row, BUFFER_MU) == MAX_BUFFERS) {
        index++;
    }
    const size_t weaker = take() % 2 != 0 ? PQLAB_PREHASH_ALLOW_WEAKER : 0;
    send_begin(index, INTERFACE_DIGEST + weaker + (take() + 1U) % (PQLAB_PREHASH_SHAKE256 + 2));
    if (take() % 4 == 1) {
        send_stream_step(1 + take() % 32U);
    }
    const size_t missing = stream_model_missing();
    const size_t lengths[] = {missing, missing + 1, missing - (missing > 0), missing};
    send_stream_step(lengths[take() % 4]);
    send_stream_step(0);
}

static void break_trng(void) {
    board_reset_random(take_near(2));
}

static void leave_to_shell(void) {}

static void remove_shell(void) {
    server_on_exit(NULL);
}

static void (*const steps[])(void) = {
    send_raw,      send_frame,   send_bare_command, send_write,  send_read,
    send_describe, send_prepare, send_log,          send_run,    break_trng,
    remove_shell,  send_message, send_message_step, send_digest, send_key,
};

/* Whatever came before, a write and a read of it succeed; the model checks the bytes. */
static void require_recovery(void) {
    static const uint8_t write[] = {0, 0, 0, 0, 0, 0, 'o', 'k'};
    static const uint8_t read[] = {0, 0, 0, 0, 0, 0, 2};
    require(line_request(COMMAND_WRITE, 0, write, sizeof write)->status == STATUS_OK &&
                line_request(COMMAND_READ, 0, read, sizeof read)->status == STATUS_OK,
            "good requests work afterwards");
}

static void print_reach(void) {
    size_t commands = 0;
    for (size_t i = 0; i < listed.length; i++) {
        commands += model_saw_command(listed.data[i]);
    }
    size_t operations = 0;
    for (size_t i = 0; i < operation_count(); i++) {
        operations += model_saw_operation(i);
    }
    (void)fprintf(stderr, "succeeded: %zu of %zu commands, %zu of %zu operations, %zu digests\n",
                  commands, listed.length, operations, operation_count(), stream_model_digests());
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count;
    (void)arguments;
    server_start();
    model_reset();
    listed = *line_request(COMMAND_LIST, 0, NULL, 0);
    return atexit(print_reach);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input.next = data;
    input.left = size;
    input.run_steps = 0;
    model_reset();
    board_reset_random(SIZE_MAX);
    server_on_exit(leave_to_shell);
    while (input.left > 0) {
        steps[take() % (sizeof steps / sizeof steps[0])]();
    }
    require_recovery();
    return 0;
}

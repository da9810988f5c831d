/* A tiny shell in front of the command server, in the manner of Zephyr's. Its UART holds one byte
 * and it is slow to echo, so it loses input that is not paced. */
#include "app/src/port.h"
#include "app/src/server.h"

enum { CANCEL = 3, KEY_CYCLES = 5000, COMMAND_CYCLES = 1000000 };

static bool serving;
static char line[80];
static size_t length;

void chatty_receive(uint8_t byte);

static void print(const char *text) {
    while (*text != '\0') {
        port_send((uint8_t)*text++);
    }
}

static void dawdle(uint32_t cycles) {
    port_cycles_restart();
    while (port_cycles() < cycles) {
    }
}

static void insert(char key) {
    if (length < sizeof line) {
        line[length++] = key;
        port_send((uint8_t)key);
    }
}

static void print_count(void) {
    for (int i = 0; i < 200; i++) {
        const char number[] = {(char)('0' + i / 100), (char)('0' + i / 10 % 10),
                               (char)('0' + i % 10), '\0'};
        print("\033[1;33mline\033[m\033[2C");
        print(number);
        print("\r\n");
    }
}

/* "count" prints 200 lines and "hang" never ends. Any other line is said back. */
static void execute(void) {
    dawdle(COMMAND_CYCLES);
    if (line[0] == 'c') {
        print_count();
        return;
    }
    while (line[0] == 'h') {
        dawdle(COMMAND_CYCLES);
    }
    print("said ");
    for (size_t i = 0; i < length; i++) {
        port_send((uint8_t)line[i]);
    }
    print("\r\n");
}

static void leave(void) {
    serving = false;
}

void chatty_receive(uint8_t byte) {
    if (serving || byte == 0) {
        serving = true;
        server_on_exit(leave);
        server_receive(byte);
        return;
    }
    dawdle(KEY_CYCLES);
    if (byte == '\r' || byte == CANCEL) {
        print("\r\n");
        if (byte == '\r' && length > 0) {
            execute();
        }
        length = 0;
        print("\033[1;32mchatty:~$ \033[m");
    } else if (byte == '\t' && length == 1 && line[0] == 'c') {
        for (const char *rest = "ount"; *rest != '\0'; rest++) {
            insert(*rest);
        }
    } else if (byte >= ' ') {
        insert((char)byte);
    }
}

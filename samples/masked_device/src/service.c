/* The thread that owns the keys. It opens them, and then answers each line on the console. */
#include <string.h>

#include <zephyr/console/console.h>
#include <zephyr/kernel.h>

#include <pqlab/stack.h>

#include "control.h"
#include "exchange.h"

enum {
    CIPHERTEXT_BYTES = PQLAB_ML_KEM_768_CIPHERTEXT_BYTES,
    /* Signing is the deepest call. The rest is for its callers and an interrupt's frame. */
    STACK_BYTES = PQLAB_ML_DSA_65_MASKED_SIGN_STACK_BYTES + 2048,
    PRIORITY = 5,
};

static struct keys keys;
static struct session_key session_key; /* of the last exchange, for whatever comes next */

/* A line that is too long is cut short, and so matches no request. */
static void read_line(char *line, size_t size) {
    size_t length = 0;
    for (int c = console_getchar(); c != '\n' && c != '\r'; c = console_getchar()) {
        if (length + 1 < size) {
            line[length++] = (char)c;
        }
    }
    line[length] = '\0';
}

static void print_hex(const char *name, const uint8_t *bytes, size_t count) {
    printk("%s ", name);
    for (size_t i = 0; i < count; i++) {
        printk("%02x", bytes[i]);
    }
    printk("\n");
}

static void answer_exchange(const char *hex) {
    static uint8_t ciphertext[CIPHERTEXT_BYTES];
    static struct answer answer;

    if (strlen(hex) != 2 * sizeof ciphertext ||
        hex2bin(hex, strlen(hex), ciphertext, sizeof ciphertext) != sizeof ciphertext) {
        printk("error: a ciphertext is %zu hex digits\n", 2 * sizeof ciphertext);
        return;
    }
    const pqlab_status status = exchange(&answer, &session_key, ciphertext, &keys);
    if (status != PQLAB_OK) {
        printk("error: pqlab failed with status %d\n", status);
        return;
    }
    print_hex("tag", answer.tag, sizeof answer.tag);
    print_hex("signature", answer.signature, sizeof answer.signature);
}

static void answer_line(const char *line) {
    static const char verb[] = "exchange ";

    if (strncmp(line, verb, strlen(verb)) == 0) {
        answer_exchange(line + strlen(verb));
    } else if (strcmp(line, "keys") == 0) {
        print_hex("ml-kem-768", keys.kem_public, sizeof keys.kem_public);
        print_hex("ml-dsa-65", keys.sig_public, sizeof keys.sig_public);
    } else if (strcmp(line, "time") == 0) {
        control_report();
    } else if (line[0] != '\0') {
        printk("error: say keys, exchange HEX or time\n");
    }
}

static void run(void *unused1, void *unused2, void *unused3) {
    ARG_UNUSED(unused1);
    ARG_UNUSED(unused2);
    ARG_UNUSED(unused3);
    static char line[2 * CIPHERTEXT_BYTES + 16];

    int error = keys_open(&keys);
    if (error == 0) {
        error = console_init();
    }
    if (error != 0) {
        printk("cannot start: error %d\n", error);
        return;
    }
    control_start(); /* only now, as saving the keys would have stalled it */
    printk("ready\n");
    for (;;) {
        read_line(line, sizeof line);
        answer_line(line);
    }
}

K_THREAD_DEFINE(service_thread, STACK_BYTES, run, NULL, NULL, NULL, PRIORITY, K_FP_REGS, 0);

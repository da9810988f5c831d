/* A plugin for QEMU, built for the host. It counts the guest's instructions in the first word of
 * the file that its argument "descriptor=N" names, where the guest reads them too (counter.h).
 *
 * A block is counted as it starts. Without signals every block runs to its end, so the difference
 * between two readings by the same code is exact.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* From QEMU's plugin interface, whose header distributions do not ship. */
struct qemu_plugin_tb;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
                                           void (*)(uint64_t, struct qemu_plugin_tb *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *block, void (*)(unsigned, void *),
                                          int flags, void *data);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);

#ifndef INTERFACE_VERSION
#define INTERFACE_VERSION 1
#endif
int qemu_plugin_version = INTERFACE_VERSION;

static volatile uint64_t *executed;

static void on_execution(unsigned core, void *instructions) {
    (void)core;
    *executed += (uintptr_t)instructions;
}

static void on_translation(uint64_t id, struct qemu_plugin_tb *block) {
    (void)id;
    qemu_plugin_register_vcpu_tb_exec_cb(block, on_execution, 0,
                                         (void *)(uintptr_t)qemu_plugin_tb_n_insns(block));
}

int qemu_plugin_install(uint64_t id, const void *information, int count, char **arguments) {
    static const char key[] = "descriptor=";
    (void)information;
    if (count != 1 || strncmp(arguments[0], key, sizeof key - 1) != 0) {
        return 1;
    }
    const int file = (int)strtol(arguments[0] + sizeof key - 1, NULL, 10);
    void *word = mmap(NULL, sizeof *executed, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (word == MAP_FAILED) {
        return 1;
    }
    executed = word;
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    return 0;
}

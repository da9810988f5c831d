/* The handlers of the `pq` commands. Each returns 0, or a negative errno once it has said why. */
#ifndef PQLAB_APP_ZEPHYR_COMMANDS_H
#define PQLAB_APP_ZEPHYR_COMMANDS_H

#include <zephyr/shell/shell.h>

/* command_operation.c: the first runs the operation that the command is named after. Decapsulation
 * checks the key beforehand, and the last two hash a message. */
int command_operation(const struct shell *sh, size_t argc, char **argv);
int command_decaps(const struct shell *sh, size_t argc, char **argv);
int command_sign(const struct shell *sh, size_t argc, char **argv);
int command_verify(const struct shell *sh, size_t argc, char **argv);

/* command_tables.c: each prints a line for every operation. */
int command_list(const struct shell *sh, size_t argc, char **argv);
int command_bench(const struct shell *sh, size_t argc, char **argv);
int command_selftest(const struct shell *sh, size_t argc, char **argv);

#endif

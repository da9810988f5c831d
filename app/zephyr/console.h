/* Zephyr's shell, with printk and logs, on the line of line.h. The command server runs inside the
 * shell's wait for input: so the two share one stack, and the shell is still while a host is
 * served.
 */
#ifndef PQLAB_APP_ZEPHYR_CONSOLE_H
#define PQLAB_APP_ZEPHYR_CONSOLE_H

/* Starts receiving and starts the shell. Returns 0 or a negative errno. */
int console_start(void);

#endif

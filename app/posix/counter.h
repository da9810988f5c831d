/* What a POSIX program measures with. Its name comes from the command line:
 *
 *     nanoseconds              the monotonic clock
 *     cycles, instructions     Linux's counters of this process in user mode, if it may read them
 *     a number                 the file descriptor of the word that qemu_plugin.c counts in
 */
#ifndef PQLAB_APP_POSIX_COUNTER_H
#define PQLAB_APP_POSIX_COUNTER_H

#include <stdbool.h>
#include <stdint.h>

/* Ends the program with COUNTER_REFUSED, and a line on standard error, if there is no such one. */
void counter_open(const char *name);
enum { COUNTER_REFUSED = 4 };

/* Whether the same code always takes the same count. */
bool counter_is_exact(void);

uint32_t counter_read(void);

#endif

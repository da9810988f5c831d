/* The urgent thread, which a timer wakes. It stands for your product's real-time work. */
#ifndef CONTROL_H
#define CONTROL_H

void control_start(void);

/* Prints the uptime, how often the loop has run, and its longest gap. */
void control_report(void);

#endif

/* Takes over the whole terminal on stdout, reads keys from it, and restores it. */
#ifndef ANIMA_CLI_TERMINAL_H
#define ANIMA_CLI_TERMINAL_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t columns, rows;
} terminal_size;

typedef enum {
    KEY_NONE,
    KEY_QUIT, /* also a signal to end */
    KEY_UP,
    KEY_DOWN,
    KEY_PAGE_UP,
    KEY_PAGE_DOWN,
    KEY_REDRAW, /* the screen was resized or suspended, and must be drawn again */
} terminal_key;

bool terminal_is_there(void);
void terminal_enter(void);
void terminal_leave(void);
terminal_size terminal_measure(void);

/* Waits up to this many milliseconds for a key. Handles Ctrl-Z by itself. */
terminal_key terminal_wait(int ms);

#endif

/* The whole screen of the terminal on stdout, borrowed and given back. */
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
    KEY_REDRAW, /* the screen was resized or lent out, and what it showed is lost */
} terminal_key;

bool terminal_is_there(void);
void terminal_enter(void);
void terminal_leave(void);
terminal_size terminal_measure(void);

/* Waits up to this many milliseconds for a key. Sees to Ctrl-Z by itself. */
terminal_key terminal_wait(int ms);

#endif

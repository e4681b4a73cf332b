/* Draws a scene as bars that fill a terminal of any size. */
#ifndef ANIMA_CLI_BARS_H
#define ANIMA_CLI_BARS_H

#include "clients/c/anima_client.h"
#include "clients/cli/terminal.h"

#include <stdio.h>

enum { BARS_EVENT_LINES = 3, BARS_LINE_BYTES = 256 };

/* The state that lasts from one drawing to the next. Start from a zeroed view. */
typedef struct {
    char events[BARS_EVENT_LINES][BARS_LINE_BYTES]; /* oldest first */
    long scroll;                                    /* rows; drawing keeps it within bounds */
    long page;                                      /* how many rows of bars there was room for */
    bool was_live;
} bars_view;

void bars_note_event(bars_view *view, const anima_client_event *event);

/* Writes every row of the screen, over whatever was there. */
void bars_draw(FILE *out, bars_view *view, const anima_client_scene *scene, terminal_size size);

#endif

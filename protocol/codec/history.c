/* Keeps the rows of an avatar's last few poses. */
#include "protocol/codec/history.h"

#include <string.h>

bool anima_history_init(anima_history *history, uint32_t width)
{
    int64_t *memory = calloc((size_t)width * (1 + ANIMA_HISTORY_DEPTH), sizeof *memory);
    if (!memory)
        return false;
    *history = (anima_history){.memory = memory, .width = width};
    for (size_t row = 0; row <= ANIMA_HISTORY_DEPTH; row++)
        history->rows[row] = memory + row * width;
    return true;
}

void anima_history_free(anima_history *history)
{
    free(history->memory);
    *history = (anima_history){0};
}

void anima_history_advance(anima_history *history)
{
    int64_t *oldest = history->rows[ANIMA_HISTORY_DEPTH];
    memmove(history->rows + 1, history->rows, ANIMA_HISTORY_DEPTH * sizeof *history->rows);
    history->rows[0] = oldest;
}

anima_past anima_history_past(const anima_history *history, unsigned depth)
{
    if (depth == 0)
        return (anima_past){0};
    return (anima_past){history->rows[1], history->rows[depth < 2 ? depth : 2],
                        history->rows[depth < 3 ? depth : 3], history->rows[depth]};
}

/* `animactl watch` on a terminal: redraws the bars, and scrolls them by the keys. */
#include "clients/c/failure.h"
#include "clients/cli/bars.h"
#include "clients/cli/watch.h"

#include <stdlib.h>
#include <string.h>

enum { FRAME_MS = 33 };

/* Draws into memory first: one write does not flicker, and an unchanged screen needs none. */
static void draw(bars_view *view, const anima_client_scene *scene, char **on_screen)
{
    char *drawing = NULL;
    size_t size;
    FILE *memory = open_memstream(&drawing, &size);
    if (!memory)
        return;
    bars_draw(memory, view, scene, terminal_measure());
    if (fclose(memory) == 0 && !(*on_screen && strcmp(*on_screen, drawing) == 0)) {
        fputs(drawing, stdout);
        fflush(stdout);
    }
    free(*on_screen);
    *on_screen = drawing;
}

static bool follow(anima_client_stream *stream, anima_client_error *err)
{
    bars_view view = {0};
    char *on_screen = NULL;
    bool worked = true;
    for (terminal_key key = KEY_NONE; worked && key != KEY_QUIT; key = terminal_wait(FRAME_MS)) {
        const anima_client_scene *scene = anima_client_update(stream);
        for (size_t i = 0; i < scene->event_count; i++)
            bars_note_event(&view, scene->events[i]);
        if (scene->error && !view.was_live)
            worked = anima_failure(err, scene->error->code, "%s", scene->error->message);
        if (key == KEY_REDRAW && on_screen)
            on_screen[0] = '\0';
        view.scroll += (key == KEY_DOWN) - (key == KEY_UP);
        view.scroll += view.page * ((key == KEY_PAGE_DOWN) - (key == KEY_PAGE_UP));
        draw(&view, scene, &on_screen);
    }
    free(on_screen);
    return worked;
}

bool watch_bars(const anima_client *client, const watch_request *request, anima_client_error *err)
{
    anima_client_stream *stream = anima_client_watch(client, request->avatars, request->rate, err);
    if (!stream)
        return false;
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    terminal_enter();
    bool worked = follow(stream, err);
    terminal_leave();
    anima_client_unwatch(stream);
    return worked;
}

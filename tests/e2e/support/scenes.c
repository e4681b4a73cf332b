/* A renderer for tests: updates a libanima-client stream at about 144 Hz, and prints each scene as
 * a line of JSON. Each line of stdin, "RATE AVATARS", changes its choice; the end of stdin ends it.
 *
 *     scenes URL AVATARS RATE PARAM
 */
#include "clients/c/anima_client.h"
#include "protocol/json_out.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FRAME_MS = 7 };

static void write_scene(anima_out *out, const anima_client_scene *scene, const char *param)
{
    static const char *const STATES[] = {"connecting", "live", "refused"};
    anima_out_object(out, NULL);
    anima_out_text(out, "state", STATES[scene->state]);
    anima_out_text(out, "error", scene->error ? scene->error->code : NULL);
    anima_out_double(out, "tick", scene->tick);
    anima_out_double(out, "buffer", scene->buffer);
    anima_out_double(out, "roundTrip", scene->round_trip);
    anima_out_integer(out, "messages", (int64_t)scene->messages);
    anima_out_object(out, "values");
    for (size_t i = 0; i < scene->pose_count; i++)
        anima_out_float(out, scene->poses[i]->avatar,
                        anima_client_param(scene->poses[i], param, 0));
    anima_out_end_object(out);
    anima_out_array(out, "events");
    for (size_t i = 0; i < scene->event_count; i++)
        anima_out_json(out, NULL, scene->events[i]->json);
    anima_out_end_array(out);
    anima_out_end_object(out);
}

/* False at the end of stdin. */
static bool wait_a_frame(anima_client_stream *stream)
{
    char line[256], *avatars;
    if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, FRAME_MS) <= 0)
        return true;
    if (!fgets(line, sizeof line, stdin))
        return false;
    line[strcspn(line, "\n")] = '\0';
    double rate = strtod(line, &avatars);
    return anima_client_choose(stream, avatars, rate, NULL);
}

int main(int argc, char **argv)
{
    anima_client *client = argc == 5 ? anima_client_open(argv[1], NULL) : NULL;
    anima_client_stream *stream =
        client ? anima_client_watch(client, argv[2], strtod(argv[3], NULL), NULL) : NULL;
    anima_client_close(client);
    if (!stream)
        return EXIT_FAILURE;
    anima_out out = {0};
    do {
        anima_out_clear(&out);
        write_scene(&out, anima_client_update(stream), argv[4]);
    } while (!out.failed && puts(out.bytes) >= 0 && fflush(stdout) == 0 && wait_a_frame(stream));
    anima_out_free(&out);
    anima_client_unwatch(stream);
    return EXIT_SUCCESS;
}

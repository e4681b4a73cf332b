/* A renderer in miniature: draws an avatar's face as one line of text, 60 times a second, from a
 * stream of 20 poses a second. It lives through restarts of the daemon, and ends when the avatar is
 * removed.
 *
 *     cc renderer.c $(pkg-config --cflags --libs anima-client) -o renderer
 *     ./renderer [AVATAR]
 */
#include <anima_client.h>

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { POSES_A_SECOND = 20, FRAME_NS = 1000000000 / 60, STAGE_WIDTH = 30 };

static char eye(const anima_client_pose *pose, const char *id)
{
    return anima_client_param(pose, id, 1) > 0.4F ? 'o' : '-';
}

static void draw(const anima_client_pose *pose)
{
    float turn = anima_client_param(pose, "ParamAngleX", 0); /* degrees, from -30 to 30 */
    int left = (int)((turn + 30) / 60 * STAGE_WIDTH);
    char mouth = anima_client_param(pose, "ParamMouthOpenY", 0) > 0.3F ? 'O' : '_';
    printf("%*s(%c%c%c)%*s %6.2f%c", left, "", eye(pose, "ParamEyeLOpen"), mouth,
           eye(pose, "ParamEyeROpen"), STAGE_WIDTH - left, "", turn,
           isatty(STDOUT_FILENO) ? '\r' : '\n');
}

int main(int argc, char **argv)
{
    const char *avatar = argc > 1 ? argv[1] : "demo";
    anima_client_error err;
    anima_client *client = anima_client_open(NULL, &err);
    anima_client_stream *stream =
        client ? anima_client_watch(client, avatar, POSES_A_SECOND, &err) : NULL;
    anima_client_close(client);
    if (!stream) {
        fprintf(stderr, "renderer: %s\n", err.message);
        return 1;
    }

    for (bool removed = false; !removed;) {
        const anima_client_scene *scene = anima_client_update(stream);
        for (size_t i = 0; i < scene->event_count; i++) {
            printf("%-*s\n", STAGE_WIDTH + 12, scene->events[i]->name);
            removed |= strcmp(scene->events[i]->name, "avatar.removed") == 0;
        }
        const anima_client_pose *pose = anima_client_find(scene, avatar);
        if (pose)
            draw(pose);
        fflush(stdout);
        nanosleep(&(struct timespec){.tv_nsec = FRAME_NS}, NULL); /* a game waits for vsync here */
    }
    anima_client_unwatch(stream);
    return 0;
}

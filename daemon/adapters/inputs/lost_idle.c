/* The motion that a model idles with while its tracking is lost. It plays in layer 0 at the idle
 * priority, so any other motion displaces it, and the avatar's own default state is left alone. */
#include "daemon/adapters/inputs/internal.h"

#include "core/model/playlists.h"
#include "daemon/adapters/tracking/command.h"

#include <string.h>

static bool is_tracked(const anima_avatar *avatar)
{
    for (uint32_t i = 0; i < avatar->drives.count; i++) {
        const char *source = avatar->drives.items[i].source;
        if (strncmp(source, ANIMA_INPUT_SOURCE, strlen(ANIMA_INPUT_SOURCE)) == 0 &&
            anima_drive_find(avatar, source))
            return true;
    }
    return false;
}

/* Returns what layer 0 plays, if that is at the idle priority; or else NULL. */
static const anima_play *idle_play(const anima_avatar *avatar)
{
    const anima_play *found = NULL;
    for (uint32_t i = 0; i < avatar->plays.count; i++) {
        const anima_play *play = &avatar->plays.items[i];
        if (anima_list_of(play) == 0 && !play->leaving && !play->expired)
            found = play;
    }
    return found && found->priority == ANIMA_PRIORITY_IDLE ? found : NULL;
}

static void stop(anima_inputs *inputs, const anima_avatar *avatar, const anima_play *play,
                 bool at_once)
{
    anima_command_begin(&inputs->text, "motion.stop", avatar->name);
    anima_service_write_play_id(inputs->service, play->id, &inputs->text);
    if (at_once)
        anima_out_integer(&inputs->text, "fade_out", 0);
    anima_command_send(inputs->service, &inputs->text);
}

static void start(anima_inputs *inputs, const anima_avatar *avatar)
{
    anima_command_begin(&inputs->text, "motion.play", avatar->name);
    anima_out_text(&inputs->text, "motion", avatar->model->vtube.lost_idle);
    anima_out_text(&inputs->text, "priority", "idle");
    anima_out_bool(&inputs->text, "loop", true);
    anima_command_send(inputs->service, &inputs->text);
}

static bool is_alone(const anima_avatar *avatar, const anima_play *play)
{
    for (uint32_t i = 0; i < avatar->plays.count; i++) {
        const anima_play *other = &avatar->plays.items[i];
        if (other != play && anima_list_of(other) == 0)
            return false;
    }
    return true;
}

void anima_input_idle(anima_input *input, double lost_for)
{
    anima_inputs *inputs = input->inputs;
    const anima_avatar *avatar = anima_input_avatar(input);
    const anima_vtube *vtube = avatar ? &avatar->model->vtube : NULL;
    const anima_playlist *playlist;
    anima_error unknown;
    if (!vtube || !vtube->lost_idle ||
        anima_model_playlist(avatar->model, vtube->lost_idle, &playlist, &unknown) != ANIMA_OK)
        return;
    const anima_play *play = idle_play(avatar);
    bool playing = play && play->entry->motion == playlist->entries[0].motion;
    if (lost_for < 0 && playing && !play->idle)
        stop(inputs, avatar, play, false);
    if (lost_for < vtube->lost_idle_after || playing || is_tracked(avatar))
        return;
    /* The old idle goes at once, to make way. Its pose stays in the store, to be faded from. */
    if (play && play->idle && is_alone(avatar, play))
        stop(inputs, avatar, play, true);
    else if (!avatar->plays.idles || !is_alone(avatar, NULL))
        return;
    start(inputs, avatar);
}

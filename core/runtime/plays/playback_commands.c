/* The commands that stop plays, seek in them and change their speed. */
#include "core/runtime/stages/channels_internal.h"

bool anima_play_is_chosen(const anima_play *play, anima_play_choice choice)
{
    if (choice.id != 0)
        return play->id == choice.id;
    return choice.layer == ANIMA_EVERY_LAYER || play->layer == choice.layer;
}

bool anima_play_is_steered(const anima_play *play, anima_play_choice choice)
{
    return anima_play_is_chosen(play, choice) && !play->expired &&
           (choice.id != 0 || !play->leaving);
}

/* A fade-out that is already under way goes on from where it stands, and never gets longer. */
static void fade_away(anima_avatar *avatar, anima_play *play, double fade_out)
{
    double remaining = play->end - anima_seconds_since(avatar, play->start);
    if (fade_out >= 0 && fade_out < remaining) {
        play->weight *= anima_ramp(remaining, play->fade_out);
        play->fade_out = fade_out;
    }
    anima_play_fade_out(avatar, play);
}

uint32_t anima_play_stop(anima_avatar *avatar, anima_play_choice choice, double fade_out)
{
    anima_plays *plays = &avatar->plays;
    uint32_t stopped = 0, kept = 0;
    for (uint32_t i = 0; i < plays->count; i++) {
        anima_play *play = &plays->items[i];
        bool chosen = anima_play_is_chosen(play, choice), live = chosen && !play->expired;
        stopped += live;
        play->interrupted |= live;
        if (chosen && (fade_out >= 0 ? fade_out : play->fade_out) == 0) {
            if (live)
                anima_play_emit(avatar, play, (anima_event){.kind = ANIMA_MOTION_INTERRUPTED}, 0);
            continue;
        }
        if (live)
            fade_away(avatar, play, fade_out);
        plays->items[kept++] = *play;
    }
    plays->count = kept;
    anima_plays_changed(avatar);
    return stopped;
}

/* Past a play's last key, only its fade is left, which counts from that key and runs on world
 * time. */
static void anchor_for_new_speed(anima_play *play, double age)
{
    double time = anima_clip_time(play, age);
    if (play->loop || time <= play->length || play->speed == 0) {
        play->anchor_age = age;
        play->anchor_time = time;
    } else if (play->anchor_time < play->length) {
        play->anchor_age += (play->length - play->anchor_time) / play->speed;
        play->anchor_time = play->length;
    }
}

anima_status anima_play_check_speed(const anima_avatar *avatar, anima_play_choice choice,
                                    double speed, anima_error *err)
{
    for (uint32_t i = 0; i < avatar->plays.count; i++) {
        const anima_play *play = &avatar->plays.items[i];
        if (anima_play_is_steered(play, choice) && speed > play->speed)
            ANIMA_TRY(anima_check_event_rate(avatar, play->entry, play->loop, speed, err));
    }
    return ANIMA_OK;
}

uint32_t anima_play_set_speed(anima_avatar *avatar, anima_play_choice choice, double speed)
{
    uint32_t changed = 0;
    for (uint32_t i = 0; i < avatar->plays.count; i++) {
        anima_play *play = &avatar->plays.items[i];
        if (!anima_play_is_steered(play, choice))
            continue;
        anchor_for_new_speed(play, anima_seconds_since(avatar, play->start));
        play->speed = speed;
        if (!play->loop && play->shown_time > play->length)
            play->shown_time = play->length;
        anima_play_schedule(play);
        changed++;
    }
    anima_plays_follow_definitions(avatar);
    anima_plays_changed(avatar);
    return changed;
}

anima_status anima_play_seek(anima_avatar *avatar, anima_play_choice choice, double time,
                             uint32_t *changed, anima_error *err)
{
    anima_plays *plays = &avatar->plays;
    *changed = 0;
    ANIMA_TRY(anima_triggers_admit_seek(avatar, choice, time, err));
    for (uint32_t i = 0; i < plays->count; i++) {
        anima_play *play = &plays->items[i];
        if (!anima_play_is_steered(play, choice))
            continue;
        anima_triggers_seek(avatar, play, time);
        anima_play_place(avatar, play, time);
        play->sought = true;
        *changed += 1;
    }
    anima_plays_changed(avatar);
    return ANIMA_OK;
}

/* Follows a play through clip time: its markers, seams and end, and the events for them. */
#include "core/runtime/plays/plays_internal.h"

/* The age at which a play would finish if left alone. */
static double natural_end(const anima_play *play)
{
    if (play->loop || anima_ending_holds(play->ending) || play->speed == 0 || play->length <= 0)
        return INFINITY;
    double last_key = play->anchor_age + fmax(0, play->length - play->anchor_time) / play->speed;
    return last_key + play->linger;
}

/* The clip time of a play's next marker in this lap, or infinity. */
static double next_marker_time(const anima_play *play)
{
    const anima_clip *clip = play->motion->clip;
    double pace = anima_pace_in(play, play->motion);
    if (play->next_marker >= clip->marker_count || pace <= 0)
        return INFINITY;
    return (double)play->lap * play->length + clip->markers[play->next_marker].time / pace;
}

void anima_play_schedule(anima_play *play)
{
    play->end = fmin(natural_end(play), play->cut_end);
    /* A little early, since the seam is found with a tolerance that grows with the lap. */
    double seam = play->loop ? ((double)play->lap + 1 - 2e-9) * play->length : INFINITY;
    play->due_time = fmin(next_marker_time(play), seam);
}

/* Points the play at the first marker that is not before `time`. */
static void find_marker(anima_play *play, double time)
{
    play->lap = play->loop ? anima_lap_at(time, play->length) : 0;
    for (play->next_marker = 0; next_marker_time(play) < time - ANIMA_INSTANT;)
        play->next_marker++;
}

void anima_play_place(const anima_avatar *avatar, anima_play *play, double time)
{
    play->anchor_age = anima_seconds_since(avatar, play->start);
    play->anchor_time = play->shown_time = play->loop ? time : fmax(0, time);
    find_marker(play, play->anchor_time);
    anima_play_schedule(play);
}

void anima_play_skip(const anima_avatar *avatar, anima_play *play, anima_tick from)
{
    double rate = avatar->world->config.rate, age = anima_seconds_since(avatar, play->start + 1);
    int64_t lap = play->lap;
    play->shown_time = anima_clip_time(play, age);
    find_marker(play, play->shown_time + 2 * ANIMA_INSTANT);
    if (play->lap > lap && play->speed > 0 && !anima_is_mixed(&avatar->plays, play))
        play->fade_in_age = age - anima_time_in_lap(play, play->shown_time) / play->speed;
    if (play->displaced)
        play->cut_end = fmin(play->cut_end, (double)(from - play->start) / rate + play->fade_out);
    play->displaced = false;
    anima_play_schedule(play);
}

void anima_play_follow_blend(const anima_avatar *avatar, anima_play *play)
{
    const anima_blend *blend = play->blend;
    /* A looping blend of still poses has no length of its own, and any will do. */
    double length = play->loop ? (blend->lap > 0 ? blend->lap : 1) : blend->duration;
    if (length != play->length) {
        double age = anima_seconds_since(avatar, play->start);
        double stretch = play->length > 0 ? length / play->length : 0;
        play->anchor_time = anima_clip_time(play, age) * stretch;
        play->anchor_age = age;
        play->shown_time *= stretch;
        play->length = length;
    }
    if (play->motion != blend->leaves[0].motion) {
        play->motion = blend->leaves[0].motion;
        bool shown = play->start < avatar->world->tick;
        find_marker(play, play->shown_time + (shown ? 2 * ANIMA_INSTANT : 0));
    }
    anima_play_schedule(play);
}

void anima_play_emit(const anima_avatar *avatar, const anima_play *play, anima_event event,
                     double ago)
{
    event.play = play->id;
    event.motion = play->entry->name;
    event.layer = play->layer;
    event.idle = play->idle;
    anima_emit(avatar, event, ago);
}

/* How many seconds ago the play passed the clip time `time`, in the tick that took it from
 * shown_time to `now`. */
static double passed_ago(const anima_avatar *avatar, const anima_play *play, double time,
                         double now)
{
    if (now <= play->shown_time || time >= now)
        return 0;
    return fmin(1, (now - time) / (now - play->shown_time)) / avatar->world->config.rate;
}

static void report_markers(const anima_avatar *avatar, anima_play *play, double age, double now)
{
    int64_t lap = play->loop ? anima_lap_at(now, play->length) : 0;
    for (;;) {
        double time = next_marker_time(play);
        if (!isinf(time) && (time <= now + ANIMA_INSTANT || play->lap < lap)) {
            const char *value = play->motion->clip->markers[play->next_marker++].value;
            anima_play_emit(avatar, play, (anima_event){.kind = ANIMA_MOTION_EVENT, .value = value},
                            passed_ago(avatar, play, time, now));
        } else if (play->lap < lap) {
            play->lap++;
            play->next_marker = 0;
            double ago = passed_ago(avatar, play, (double)play->lap * play->length, now);
            /* As in Live2D's runtime, the fade-in starts again from the frame after the seam. */
            if (!anima_is_mixed(&avatar->plays, play))
                play->fade_in_age = age - ago;
            anima_play_emit(avatar, play, (anima_event){.kind = ANIMA_MOTION_LOOPED}, ago);
        } else {
            return;
        }
    }
}

static void report_play(const anima_avatar *avatar, anima_play *play, double age)
{
    double now = anima_clip_time(play, age);
    if (!play->expired)
        report_markers(avatar, play, age, now);
    play->shown_time = now;
    if (play->expired)
        return;
    if (age >= natural_end(play) - ANIMA_INSTANT || age > play->cut_end + ANIMA_INSTANT) {
        anima_event_kind kind =
            play->interrupted ? ANIMA_MOTION_INTERRUPTED : ANIMA_MOTION_FINISHED;
        anima_play_emit(avatar, play, (anima_event){.kind = kind}, fmax(0, age - play->end));
        play->expired = true;
    } else if (play->displaced) {
        play->cut_end = fmin(play->cut_end, age + play->fade_out);
    }
    play->displaced = false;
    anima_play_schedule(play);
}

void anima_plays_report(anima_avatar *avatar)
{
    anima_plays *plays = &avatar->plays;
    bool ending = false;
    for (uint32_t i = 0; i < plays->count; i++) {
        anima_play *play = &plays->items[i];
        double age = anima_seconds_since(avatar, play->start);
        report_play(avatar, play, age);
        ending |= play->expired || anima_fades_out_next(play, age, avatar->world->config.rate);
    }
    if (!ending)
        return;
    for (uint32_t i = plays->count; i-- > 0;) {
        const anima_play *play = &plays->items[i];
        bool faded_from = i + 1 < plays->count && anima_same_list(play, play + 1) &&
                          anima_seconds_since(avatar, play->start) < play->kept_until;
        if (play->expired && !faded_from)
            ANIMA_REMOVE(plays, i);
    }
    anima_plays_changed(avatar);
}

float anima_play_presence(const anima_avatar *avatar, const anima_play *play)
{
    double age = fmax(0, anima_seconds_since(avatar, play->start + 1));
    return anima_ramp(age - play->fade_in_age, play->fade_in) *
           anima_ramp(play->end - age, play->fade_out);
}

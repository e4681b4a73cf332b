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

/* How many markers the play passes in a lap. */
static uint32_t marker_count(const anima_play *play)
{
    return anima_pace_in(play, play->motion) > 0 ? play->motion->clip->marker_count : 0;
}

static double marker_time(const anima_play *play, int64_t lap, uint32_t index)
{
    return (double)lap * play->length +
           play->motion->clip->markers[index].time / anima_pace_in(play, play->motion);
}

/* The clip time of a play's next marker in this lap, or infinity. */
static double next_marker_time(const anima_play *play)
{
    return play->next_marker < marker_count(play) ? marker_time(play, play->lap, play->next_marker)
                                                  : INFINITY;
}

/* The first marker of a lap, from the index `low` on, that is not before the clip time `time`. */
static uint32_t first_marker_from(const anima_play *play, int64_t lap, uint32_t low, double time)
{
    for (uint32_t high = marker_count(play); low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (marker_time(play, lap, middle) < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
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
    play->next_marker = first_marker_from(play, play->lap, 0, time - ANIMA_INSTANT);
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

/* Where a play stands among its markers once it has passed all up to some clip time. */
typedef struct {
    int64_t lap;
    uint32_t next_marker;
} marker_place;

static marker_place place_at(const anima_play *play, double now)
{
    int64_t lap = play->loop ? anima_lap_at(now, play->length) : 0;
    marker_place place =
        lap > play->lap ? (marker_place){lap, 0} : (marker_place){play->lap, play->next_marker};
    place.next_marker = first_marker_from(play, place.lap, place.next_marker,
                                          nextafter(now + ANIMA_INSTANT, INFINITY));
    return place;
}

void anima_plays_tally(const anima_avatar *avatar, anima_event_tally *tally)
{
    for (uint32_t i = 0; i < avatar->plays.count; i++) {
        const anima_play *play = &avatar->plays.items[i];
        if (play->expired)
            continue;
        marker_place to =
            place_at(play, anima_clip_time(play, anima_seconds_since(avatar, play->start)));
        double seams = (double)(to.lap - play->lap);
        double markers = fmax(0, seams * marker_count(play) + to.next_marker - play->next_marker);
        double work = seams * anima_marker_work(play->motion, marker_count(play)) +
                      anima_marker_work(play->motion, to.next_marker) -
                      anima_marker_work(play->motion, play->next_marker);
        tally->count += seams + markers;
        tally->work += seams + fmax(markers, work);
    }
}

/* Moves the play to the start of a later lap, and returns how many seconds ago that was. */
static double enter_lap(const anima_avatar *avatar, anima_play *play, int64_t lap, double age)
{
    play->lap = lap;
    play->next_marker = 0;
    double ago = passed_ago(avatar, play, (double)lap * play->length, anima_clip_time(play, age));
    /* As in Live2D's runtime, the fade-in starts again from the frame after the seam. */
    if (!anima_is_mixed(&avatar->plays, play))
        play->fade_in_age = age - ago;
    return ago;
}

/* Sends the markers of the play's lap that come before the index `end`. */
static void report_markers(const anima_avatar *avatar, anima_play *play, uint32_t end, double now)
{
    for (; play->next_marker < end; play->next_marker++) {
        const char *value = play->motion->clip->markers[play->next_marker].value;
        anima_play_emit(avatar, play, (anima_event){.kind = ANIMA_MOTION_EVENT, .value = value},
                        passed_ago(avatar, play, next_marker_time(play), now));
    }
}

static void pass_markers(const anima_avatar *avatar, anima_play *play, double age, bool skips)
{
    double now = anima_clip_time(play, age);
    marker_place to = place_at(play, now);
    if (skips) {
        if (play->lap < to.lap)
            enter_lap(avatar, play, to.lap, age);
        play->next_marker = to.next_marker;
        return;
    }
    while (play->lap < to.lap) {
        report_markers(avatar, play, marker_count(play), now);
        double ago = enter_lap(avatar, play, play->lap + 1, age);
        anima_play_emit(avatar, play, (anima_event){.kind = ANIMA_MOTION_LOOPED}, ago);
    }
    report_markers(avatar, play, to.next_marker, now);
}

static void report_play(const anima_avatar *avatar, anima_play *play, double age, bool skips)
{
    double now = anima_clip_time(play, age);
    if (!play->expired)
        pass_markers(avatar, play, age, skips);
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

void anima_plays_report(anima_avatar *avatar, bool skips)
{
    anima_plays *plays = &avatar->plays;
    bool ending = false;
    for (uint32_t i = 0; i < plays->count; i++) {
        anima_play *play = &plays->items[i];
        double age = anima_seconds_since(avatar, play->start);
        report_play(avatar, play, age, skips);
        ending |= play->expired || anima_fades_out_next(play, age, avatar->world->config.rate);
    }
    if (!ending)
        return;
    /* Those that stay gather at the end of the list, from `kept` on. */
    uint32_t kept = plays->count;
    for (uint32_t i = plays->count; i-- > 0;) {
        const anima_play *play = &plays->items[i];
        bool faded_from = kept < plays->count && anima_same_list(play, &plays->items[kept]) &&
                          anima_seconds_since(avatar, play->start) < play->kept_until;
        if (!play->expired || faded_from)
            plays->items[--kept] = *play;
    }
    plays->count -= kept;
    memmove(plays->items, plays->items + kept, plays->count * sizeof *plays->items);
    anima_plays_changed(avatar);
}

float anima_play_presence(const anima_avatar *avatar, const anima_play *play)
{
    return anima_presence_at(play, fmax(0, anima_seconds_since(avatar, play->start + 1)));
}

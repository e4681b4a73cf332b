/* Keeps a track of keyframes for each avatar, and a queue of events. */
#include "clients/c/playout.h"

#include "clients/c/interpolator.h"
#include "clients/c/rpc.h"

#include <stdlib.h>
#include <string.h>

typedef struct pose_key {
    struct pose_key *next;
    anima_interpolator *interpolator;
    int64_t tick;
    int64_t blend_from; /* the tick at which movement toward it begins */
    int64_t ends;       /* the tick at which its avatar is gone, or INT64_MAX */
    float row[];
} pose_key;

struct anima_pose_track {
    anima_interpolator *interpolator; /* for the poses to come; NULL once the avatar has gone */
    pose_key *first, *last;
    char name[];
};

static void drop_first_key(anima_pose_track *track)
{
    pose_key *first = track->first;
    track->first = first->next;
    if (!track->first)
        track->last = NULL;
    anima_interpolator_release(first->interpolator);
    free(first);
}

static void free_track(anima_playout *playout, anima_pose_track *track)
{
    anima_names_remove(&playout->by_name, track->name);
    while (track->first)
        drop_first_key(track);
    anima_interpolator_release(track->interpolator);
    free(track);
}

static anima_pose_track *add_track(anima_playout *playout, const char *name)
{
    size_t size = strlen(name) + 1;
    anima_pose_track *track = calloc(1, sizeof *track + size);
    if (!track)
        return NULL;
    memcpy(track->name, name, size);
    playout->poses.count = playout->tracks.count; /* room now, so that showing cannot fail */
    if (!ANIMA_RESERVE(&playout->tracks, 1) || !ANIMA_RESERVE(&playout->poses, 1) ||
        !anima_names_put(&playout->by_name, track->name, track)) {
        free(track);
        return NULL;
    }
    playout->tracks.items[playout->tracks.count++] = track;
    return track;
}

void anima_playout_restart(anima_playout *playout)
{
    while (playout->tracks.count > 0)
        free_track(playout, playout->tracks.items[--playout->tracks.count]);
    playout->overdue_events = playout->events.count;
}

void anima_playout_free(anima_playout *playout)
{
    anima_playout_restart(playout);
    for (uint32_t i = 0; i < playout->events.count; i++)
        free(playout->events.items[i]);
    free(playout->events.items);
    free(playout->poses.items);
    free(playout->tracks.items);
    anima_names_free(&playout->by_name);
}

bool anima_playout_describe(anima_playout *playout, const anima_description *description)
{
    anima_pose_track *track = anima_names_find(&playout->by_name, description->avatar);
    if (!track)
        track = add_track(playout, description->avatar);
    if (!track)
        return false;
    if (track->interpolator && anima_interpolator_matches(track->interpolator, description))
        return true;
    anima_interpolator_release(track->interpolator);
    track->interpolator = anima_interpolator_new(description, ++playout->layouts);
    return track->interpolator != NULL;
}

bool anima_playout_pose(anima_playout *playout, const char *avatar, int64_t tick, int64_t held,
                        const float *row, uint32_t width)
{
    anima_pose_track *track = anima_names_find(&playout->by_name, avatar);
    if (!track || !track->interpolator || anima_interpolator_width(track->interpolator) != width)
        return true;
    pose_key *last = track->last;
    if (last && last->interpolator == track->interpolator && tick <= last->tick) {
        memcpy(last->row, row, width * sizeof *row);
        return true;
    }
    pose_key *added = malloc(sizeof *added + width * sizeof *row);
    if (!added)
        return false;
    *added = (pose_key){.interpolator = anima_interpolator_retain(track->interpolator),
                        .tick = tick,
                        .blend_from = last && last->tick > held ? last->tick : held,
                        .ends = INT64_MAX};
    memcpy(added->row, row, width * sizeof *row);
    *(last ? &last->next : &track->first) = added;
    track->last = added;
    return true;
}

void anima_playout_gone(anima_playout *playout, const char *avatar, int64_t tick)
{
    anima_pose_track *track = anima_names_find(&playout->by_name, avatar);
    if (!track)
        return;
    if (track->last)
        track->last->ends = tick;
    anima_interpolator_release(track->interpolator);
    track->interpolator = NULL;
}

/* Copies the text to *room, and moves *room past the copy. */
static const char *pack(char **room, const char *text)
{
    char *copy = *room;
    *room = stpcpy(copy, text) + 1;
    return copy;
}

bool anima_playout_event(anima_playout *playout, int64_t tick, const char *json)
{
    cJSON *fields = cJSON_Parse(json);
    const char *name = anima_json_text(fields, "event", "");
    const char *avatar = anima_json_text(fields, "avatar", "");
    anima_client_event *event = NULL;
    if (fields && ANIMA_RESERVE(&playout->events, 1))
        event = malloc(sizeof *event + strlen(name) + strlen(avatar) + strlen(json) + 3);
    if (event) {
        char *room = (char *)(event + 1);
        event->name = pack(&room, name);
        event->avatar = pack(&room, avatar);
        event->json = pack(&room, json);
        event->tick = tick;
        playout->events.items[playout->events.count++] = event;
    }
    cJSON_Delete(fields);
    return event != NULL;
}

/* Returns NULL once the avatar is gone. A new avatar is shown at once, in its first pose, so that
 * it is there for its first event. */
static const anima_client_pose *show_track(anima_pose_track *track, double tick)
{
    const pose_key *from;
    while ((from = track->first) &&
           (tick >= (double)from->ends || (from->next && tick >= (double)from->next->tick)))
        drop_first_key(track);
    if (!from)
        return NULL;
    const pose_key *to = from->next;
    if (!to || to->interpolator != from->interpolator || tick <= (double)to->blend_from)
        return anima_interpolator_pose(from->interpolator, from->row, from->row, 0);
    double share = (tick - (double)to->blend_from) / (double)(to->tick - to->blend_from);
    return anima_interpolator_pose(from->interpolator, from->row, to->row, (float)share);
}

static void show_poses(anima_playout *playout, double tick)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < playout->tracks.count; i++) {
        anima_pose_track *track = playout->tracks.items[i];
        const anima_client_pose *pose = show_track(track, tick);
        if (pose) {
            playout->poses.items[kept] = pose;
            playout->tracks.items[kept++] = track;
        } else {
            free_track(playout, track);
        }
    }
    playout->poses.count = playout->tracks.count = kept;
}

static void show_events(anima_playout *playout, double tick)
{
    anima_client_event **events = playout->events.items;
    uint32_t past = playout->shown_events;
    for (uint32_t i = 0; i < past; i++)
        free(events[i]);
    playout->events.count -= past;
    for (uint32_t i = 0; past > 0 && i < playout->events.count; i++)
        events[i] = events[i + past];

    uint32_t due = playout->overdue_events > past ? playout->overdue_events - past : 0;
    while (due < playout->events.count && (double)events[due]->tick <= tick)
        due++;
    playout->shown_events = due;
    playout->overdue_events = 0;
}

void anima_playout_show(anima_playout *playout, double tick, anima_client_scene *scene)
{
    show_poses(playout, tick);
    show_events(playout, tick);
    scene->tick = tick;
    scene->poses = playout->poses.items;
    scene->pose_count = playout->poses.count;
    scene->events = (const anima_client_event *const *)playout->events.items;
    scene->event_count = playout->shown_events;
}

#include "clients/c/playout.h"

#include "clients/c/puppet.h"
#include "clients/c/rpc.h"

#include <stdlib.h>
#include <string.h>

typedef struct key {
    struct key *next;
    anima_puppet *puppet;
    int64_t tick;
    int64_t sets_out; /* the tick at which movement toward it begins */
    int64_t ends;     /* the tick at which its avatar is gone, or INT64_MAX */
    float row[];
} key;

struct anima_timeline {
    anima_puppet *puppet; /* of the poses to come */
    key *first, *last;
    char name[];
};

static void drop_first_key(anima_timeline *timeline)
{
    key *first = timeline->first;
    timeline->first = first->next;
    if (!timeline->first)
        timeline->last = NULL;
    anima_puppet_release(first->puppet);
    free(first);
}

static void free_timeline(anima_playout *playout, anima_timeline *timeline)
{
    anima_names_remove(&playout->by_name, timeline->name);
    while (timeline->first)
        drop_first_key(timeline);
    anima_puppet_release(timeline->puppet);
    free(timeline);
}

static anima_timeline *add_timeline(anima_playout *playout, const char *name)
{
    size_t size = strlen(name) + 1;
    anima_timeline *timeline = calloc(1, sizeof *timeline + size);
    if (!timeline)
        return NULL;
    memcpy(timeline->name, name, size);
    playout->poses.count = playout->timelines.count; /* room now, so that showing cannot fail */
    if (!ANIMA_RESERVE(&playout->timelines, 1) || !ANIMA_RESERVE(&playout->poses, 1) ||
        !anima_names_put(&playout->by_name, timeline->name, timeline)) {
        free(timeline);
        return NULL;
    }
    playout->timelines.items[playout->timelines.count++] = timeline;
    return timeline;
}

void anima_playout_restart(anima_playout *playout)
{
    while (playout->timelines.count > 0)
        free_timeline(playout, playout->timelines.items[--playout->timelines.count]);
    playout->overdue_events = playout->events.count;
}

void anima_playout_free(anima_playout *playout)
{
    anima_playout_restart(playout);
    for (uint32_t i = 0; i < playout->events.count; i++)
        free(playout->events.items[i]);
    free(playout->events.items);
    free(playout->poses.items);
    free(playout->timelines.items);
    anima_names_free(&playout->by_name);
}

bool anima_playout_describe(anima_playout *playout, const anima_description *description)
{
    anima_timeline *timeline = anima_names_find(&playout->by_name, description->avatar);
    if (!timeline)
        timeline = add_timeline(playout, description->avatar);
    if (!timeline)
        return false;
    if (timeline->puppet && anima_puppet_matches(timeline->puppet, description))
        return true;
    anima_puppet_release(timeline->puppet);
    timeline->puppet = anima_puppet_new(description, ++playout->layouts);
    return timeline->puppet != NULL;
}

bool anima_playout_pose(anima_playout *playout, const char *avatar, int64_t tick, int64_t held,
                        const float *row, uint32_t width)
{
    anima_timeline *timeline = anima_names_find(&playout->by_name, avatar);
    if (!timeline || !timeline->puppet || anima_puppet_width(timeline->puppet) != width)
        return true;
    key *last = timeline->last;
    if (last && last->puppet == timeline->puppet && tick <= last->tick) {
        memcpy(last->row, row, width * sizeof *row);
        return true;
    }
    key *added = malloc(sizeof *added + width * sizeof *row);
    if (!added)
        return false;
    *added = (key){.puppet = anima_puppet_hold(timeline->puppet),
                   .tick = tick,
                   .sets_out = last && last->tick > held ? last->tick : held,
                   .ends = INT64_MAX};
    memcpy(added->row, row, width * sizeof *row);
    *(last ? &last->next : &timeline->first) = added;
    timeline->last = added;
    return true;
}

void anima_playout_gone(anima_playout *playout, const char *avatar, int64_t tick)
{
    anima_timeline *timeline = anima_names_find(&playout->by_name, avatar);
    if (!timeline)
        return;
    if (timeline->last)
        timeline->last->ends = tick;
    anima_puppet_release(timeline->puppet);
    timeline->puppet = NULL;
}

/* Copies text to *room, and moves that past it. */
static const char *pack(char **room, const char *text)
{
    char *copy = *room;
    *room = stpcpy(copy, text) + 1;
    return copy;
}

bool anima_playout_event(anima_playout *playout, int64_t tick, const char *json)
{
    cJSON *fields = cJSON_Parse(json);
    const char *name = anima_reply_text(fields, "event", "");
    const char *avatar = anima_reply_text(fields, "avatar", "");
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

/* NULL once the avatar is gone. One that has just come is shown at once, in its first pose, so that
 * it is there for its first event. */
static const anima_client_pose *show_timeline(anima_timeline *timeline, double tick)
{
    const key *from;
    while ((from = timeline->first) &&
           (tick >= (double)from->ends || (from->next && tick >= (double)from->next->tick)))
        drop_first_key(timeline);
    if (!from)
        return NULL;
    const key *to = from->next;
    if (!to || to->puppet != from->puppet || tick <= (double)to->sets_out)
        return anima_puppet_pose(from->puppet, from->row, from->row, 0);
    double share = (tick - (double)to->sets_out) / (double)(to->tick - to->sets_out);
    return anima_puppet_pose(from->puppet, from->row, to->row, (float)share);
}

static void show_poses(anima_playout *playout, double tick)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < playout->timelines.count; i++) {
        anima_timeline *timeline = playout->timelines.items[i];
        const anima_client_pose *pose = show_timeline(timeline, tick);
        if (pose) {
            playout->poses.items[kept] = pose;
            playout->timelines.items[kept++] = timeline;
        } else {
            free_timeline(playout, timeline);
        }
    }
    playout->poses.count = playout->timelines.count = kept;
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

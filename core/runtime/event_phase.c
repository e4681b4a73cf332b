/* The event phase of a tick, and the bound on its work. It runs on one thread, in the order of the
 * blocks. Unlike a stage, the host's event handler may allocate and send.
 *
 * A short loop can pass any number of markers, seams and edges in one tick. So the phase first
 * counts them, which takes no longer for many than for few. An avatar that has too many jumps over
 * all of that tick's, and sends events.skipped instead. Starts and ends of plays are always sent.
 *
 * When the world as a whole has too many, avatars are sorted into classes by how busy they have
 * been and are, and the calmest classes are served first. A class is served whole or not at all,
 * so the outcome does not depend on the order of the blocks. */
#include "core/runtime/stages/channels_internal.h"
#include "core/runtime/stages/speech_internal.h"

/* An avatar with no more recent work than this is outside the world's limit. */
enum { CALM_WORK = 8 };

/* The keys of long curves that one tick may search, just to count their edges. */
enum { SEARCHED_KEYS = 8192 };

/* A class is a power of two of the recent work, and one of this tick's work. */
enum { POWERS = 20, CLASSES = POWERS * POWERS };

typedef struct {
    double total, of_class[CLASSES];
} competing_work;

void anima_add_event_load(anima_avatar *avatar, double work)
{
    const anima_world *world = avatar->world;
    anima_event_load *load = &avatar->event_load;
    int64_t period = (int64_t)(2 * anima_world_time(world));
    if (period > load->period)
        load->recent = ldexp(load->recent, -(int)fmin((double)(period - load->period), 64));
    load->period = period;
    load->recent += work;
}

anima_status anima_charge_seek(anima_avatar *avatar, double work, anima_error *err)
{
    anima_world *world = avatar->world;
    anima_add_event_load(avatar, 0);
    if (work == 0 || avatar->event_load.recent + work <= CALM_WORK)
        return ANIMA_OK;
    if (world->seek_work >= world->config.limits.events)
        return anima_fail(err, ANIMA_LIMIT,
                          "the seeks of this tick have crossed too many edges: the limit is %u",
                          world->config.limits.events);
    world->seek_work += work;
    return ANIMA_OK;
}

static bool is_over_own_limit(const anima_avatar *avatar)
{
    return avatar->event_load.due.work > avatar->world->config.limits.avatar_events;
}

/* Leaving out a single event would save nothing, since events.skipped takes its place. */
static bool competes(const anima_avatar *avatar)
{
    const anima_event_load *load = &avatar->event_load;
    return load->due.work > 1 && load->recent > CALM_WORK && !is_over_own_limit(avatar);
}

static unsigned power_of(double work)
{
    int power = ilogb(work);
    return power < POWERS ? (unsigned)power : POWERS - 1;
}

static unsigned class_of(const anima_avatar *avatar)
{
    return power_of(avatar->event_load.recent) * POWERS + power_of(avatar->event_load.due.work);
}

/* Tallies each eventful avatar, and adds its work to that of its class. Returns the first of
 * the blocks that have such avatars, which it links in order. */
static anima_block *tally(anima_world *world, competing_work *work)
{
    anima_block *first = NULL, **link = &first;
    double keys_left = SEARCHED_KEYS;
    for (uint32_t i = world->rewind.first_block; i < world->blocks.count; i++) {
        anima_block *block = world->blocks.items[i];
        if (!block->eventful)
            continue;
        *link = block;
        link = &block->next_eventful;
        for (unsigned lanes = block->eventful; lanes;) {
            anima_avatar *avatar = &block->avatars[anima_next_lane(&lanes)];
            anima_event_tally *due = &avatar->event_load.due;
            *due = (anima_event_tally){0};
            anima_plays_tally(avatar, due);
            anima_channels_tally(avatar, &keys_left, due);
            anima_add_event_load(avatar, due->work);
            if (competes(avatar)) {
                work->total += due->work;
                work->of_class[class_of(avatar)] += due->work;
            }
        }
    }
    *link = NULL;
    return first;
}

/* `passed_limit` names the limit that the avatar's clips have passed, or is NULL. */
static void report(anima_avatar *avatar, const char *passed_limit)
{
    anima_world *world = avatar->world;
    const anima_event_tally *due = &avatar->event_load.due;
    bool skips = passed_limit != NULL;
    world->holding = true;
    if (skips && (due->count > 0 || due->at_least || avatar->props.count > 0))
        anima_emit(avatar,
                   (anima_event){.kind = ANIMA_EVENTS_SKIPPED,
                                 .reason = passed_limit,
                                 .count = (uint64_t)due->count,
                                 .at_least = due->at_least},
                   0);
    anima_channels_report(avatar, skips);
    anima_props_report(avatar, skips);
    anima_plays_report(avatar, skips);
    if (avatar->speech)
        anima_speech_report(avatar);
    anima_send_held_events(world);
    world->holding = false;
}

void anima_run_event_phase(anima_world *world)
{
    competing_work work = {0};
    bool served[CLASSES];
    world->seek_work = 0;
    anima_block *eventful = tally(world, &work);
    double room = world->config.limits.events;
    bool has_too_many = work.total > room;
    for (unsigned i = 0; has_too_many && i < CLASSES; i++) {
        served[i] = work.of_class[i] <= room;
        room -= served[i] ? work.of_class[i] : 0;
    }
    for (anima_block *block = eventful; block; block = block->next_eventful) {
        unsigned lanes = block->eventful;
        for (block->eventful = 0; lanes;) {
            anima_avatar *avatar = &block->avatars[anima_next_lane(&lanes)];
            if (has_too_many && competes(avatar) && !served[class_of(avatar)])
                report(avatar, "events");
            else
                report(avatar, is_over_own_limit(avatar) ? "avatar_events" : NULL);
        }
    }
}

/* Finds the edges of channels as clip time moves, and turns them into events or the grips of
 * props. */
#include "core/runtime/stages/channels_internal.h"

#include "core/model/crossings.h"
#include "core/runtime/serialize.h"

/* A trigger and the use of its edges: they move `prop`, or send events if that is NULL. */
typedef struct {
    anima_avatar *avatar;
    anima_trigger *trigger;
    const anima_channel *channel;
    anima_prop *prop;
    anima_channel_owner owner;
} follower;

/* A move of the owner's clip time. Its times are the owning motion's, counted across loops. */
typedef struct {
    follower *follower;
    anima_crossing_query query;
    double pace;
    double from, to;
    bool seeking;
    int64_t lap; /* the one being walked */
    /* A walk counts the edges that it passes, and delivers those numbered first to last. */
    uint64_t passed, first_wanted, last_wanted;
    anima_crossing step[64]; /* for a move backward, which delivers them in reverse */
} time_move;

static void deliver(const follower *f, bool rising, double clip_time, anima_moment moment)
{
    f->trigger->on = rising;
    if (f->prop) {
        anima_prop_grip(f->avatar, f->prop, rising, moment);
        return;
    }
    anima_event event = {.kind = rising ? ANIMA_CHANNEL_RISE : ANIMA_CHANNEL_FALL,
                         .channel = f->channel->name,
                         .clip_time = clip_time};
    anima_play_emit(f->avatar, f->owner.play, event, moment.ago);
}

static bool is_on_at(anima_channel_owner owner, double threshold, double clip_time)
{
    double time = anima_owner_time(owner, clip_time);
    return anima_curve_value(owner.curve, time, owner.play->loop ? owner.motion->lap : 0) >
           threshold;
}

static bool follows(const anima_trigger *trigger, anima_channel_owner owner)
{
    return trigger->owner == owner.play->id && trigger->keys == owner.curve->keys;
}

static void change_owner(const follower *f, double ago)
{
    const anima_play *play = f->owner.play;
    anima_trigger *trigger = f->trigger;
    if (follows(trigger, f->owner))
        return;
    trigger->owner = play->id;
    trigger->keys = f->owner.curve->keys;
    bool on = is_on_at(f->owner, trigger->threshold, play->shown_time);
    trigger->just_handed_over = on != trigger->on;
    if (on != trigger->on)
        deliver(f, on, play->shown_time,
                (anima_moment){ago, play, anima_time_in_lap(play, play->shown_time)});
}

anima_trigger anima_trigger_new(const anima_avatar *avatar, const anima_channel *channel,
                                double threshold)
{
    anima_trigger trigger = {.threshold = threshold, .on = channel->value[0] > threshold};
    anima_channel_owner owner = anima_channel_owner_of(avatar, channel);
    /* A play that has yet to be shown has yet to take the channel over. */
    if (owner.curve && (owner.play->start < avatar->world->tick || owner.play->sought)) {
        trigger.owner = owner.play->id;
        trigger.keys = owner.curve->keys;
        trigger.on = is_on_at(owner, threshold, owner.play->shown_time);
    }
    return trigger;
}

static void cross(time_move *m, anima_crossing crossing)
{
    const follower *f = m->follower;
    bool rising = crossing.rising == (m->to > m->from);
    /* In normal play, rises and falls alternate. A seek gives every edge on its way, except one
     * that a change of owner has just given. */
    bool repeated = rising == f->trigger->on && (!m->seeking || f->trigger->just_handed_over);
    f->trigger->just_handed_over = false;
    if (repeated)
        return;
    double time = (double)m->lap * m->query.length + crossing.time;
    double share = m->seeking ? 0 : fmin(1, fmax(0, (m->to - time) / (m->to - m->from)));
    deliver(f, rising, time / m->pace,
            (anima_moment){share / f->avatar->world->config.rate, f->owner.play,
                           crossing.time / m->pace, m->seeking});
}

static void on_crossing(void *context, anima_crossing crossing)
{
    time_move *m = context;
    if (!anima_move_passes(&m->query, crossing, m->lap, fmin(m->from, m->to), fmax(m->from, m->to)))
        return;
    uint64_t number = ++m->passed;
    if (number < m->first_wanted || number > m->last_wanted)
        return;
    if (m->to > m->from)
        cross(m, crossing);
    else
        m->step[number - m->first_wanted] = crossing;
}

/* Returns how many edges the move passes in that lap. */
static uint64_t walk_lap(time_move *m, int64_t lap, uint64_t first_wanted, uint64_t last_wanted)
{
    double start = (double)lap * m->query.length;
    m->lap = lap;
    m->passed = 0;
    m->first_wanted = first_wanted;
    m->last_wanted = last_wanted;
    anima_each_crossing(&m->query, fmin(m->from, m->to) - start, fmax(m->from, m->to) - start,
                        on_crossing, m);
    return m->passed;
}

static uint64_t count_lap(time_move *m, int64_t lap)
{
    return walk_lap(m, lap, 1, 0);
}

static void walk_lap_backward(time_move *m, int64_t lap)
{
    for (uint64_t left = count_lap(m, lap); left > 0;) {
        uint64_t size = left < ANIMA_COUNT(m->step) ? left : ANIMA_COUNT(m->step);
        walk_lap(m, lap, left - size + 1, left);
        for (left -= size; size > 0;)
            cross(m, m->step[--size]);
    }
}

static void begin_move(time_move *m, follower *f, double to, bool seeking)
{
    const anima_play *play = f->owner.play;
    m->follower = f;
    m->pace = anima_pace_in(play, f->owner.motion);
    m->query = (anima_crossing_query){f->owner.curve, f->trigger->threshold,
                                      anima_length_in(play, f->owner.motion), play->loop};
    m->from = play->shown_time * m->pace;
    m->to = (play->loop ? to : fmax(0, to)) * m->pace;
    m->seeking = seeking;
}

static int64_t lap_of(const time_move *m, double time)
{
    return m->query.loop && m->query.length > 0 ? anima_lap_at(time, m->query.length) : 0;
}

/* The lap that holds its start may be the one before, since laps are found with a tolerance. */
static int64_t first_lap(const time_move *m)
{
    return lap_of(m, fmin(m->from, m->to) - 2e-9 * m->query.length);
}

static int64_t last_lap(const time_move *m)
{
    return lap_of(m, fmax(m->from, m->to) + ANIMA_INSTANT);
}

/* Every lap between the first and the last has the same edges. */
static double count_edges(time_move *m)
{
    int64_t first = first_lap(m), last = last_lap(m);
    double count = (double)count_lap(m, first);
    if (last > first)
        count += (double)count_lap(m, last);
    if (last > first + 1)
        count += (double)count_lap(m, first + 1) * (double)(last - first - 1);
    return count;
}

static void make_move(follower *f, double to, bool seeking)
{
    time_move m;
    begin_move(&m, f, to, seeking);
    int64_t first = first_lap(&m), last = last_lap(&m);
    if (m.from == m.to || (last > first + 1 && count_edges(&m) == 0))
        return;
    for (int64_t lap = first; m.to > m.from && lap <= last; lap++)
        walk_lap(&m, lap, 1, UINT64_MAX);
    for (int64_t lap = last; m.to < m.from && lap >= first; lap--)
        walk_lap_backward(&m, lap);
}

static uint32_t follower_count(const anima_avatar *avatar)
{
    return avatar->channels.all.count + avatar->props.count;
}

/* False if the channel or prop at that place has no edges to follow now. */
static bool follower_at(const anima_avatar *avatar, uint32_t index, follower *f)
{
    anima_channel *channels = avatar->channels.all.items;
    *f = (follower){.avatar = (anima_avatar *)avatar};
    if (index < avatar->channels.all.count) {
        if (!channels[index].watched)
            return false;
        f->channel = &channels[index];
        f->trigger = &channels[index].trigger;
    } else {
        f->prop = &avatar->props.items[index - avatar->channels.all.count];
        if (f->prop->channel == ANIMA_NO_SLOT || f->prop->settings.sampled)
            return false;
        f->channel = &channels[f->prop->channel];
        f->trigger = &f->prop->trigger;
    }
    f->owner = anima_channel_owner_of(avatar, f->channel);
    return f->owner.curve != NULL;
}

void anima_triggers_invalidate(anima_avatar *avatar)
{
    for (uint32_t i = 0; i < avatar->channels.all.count; i++)
        avatar->channels.all.items[i].trigger.keys = NULL;
    for (uint32_t i = 0; i < avatar->props.count; i++)
        avatar->props.items[i].trigger.keys = NULL;
}

static void move_to_now(follower *f)
{
    const anima_play *play = f->owner.play;
    bool is_new = play->start == f->avatar->world->tick;
    change_owner(f, is_new ? 0 : 1 / f->avatar->world->config.rate);
    make_move(f, anima_clip_time(play, anima_seconds_since(f->avatar, play->start)), false);
}

void anima_channels_report(anima_avatar *avatar)
{
    for (uint32_t i = 0; i < follower_count(avatar); i++) {
        follower f;
        if (!follower_at(avatar, i, &f))
            continue;
        bool is_new = f.owner.play->start == avatar->world->tick;
        /* Until this very tick, the channel was still the old owner's. */
        follower old = f;
        old.owner =
            anima_channel_in_play(avatar, f.channel, anima_play_find(avatar, f.trigger->owner));
        if (is_new && old.owner.curve && old.owner.play != f.owner.play)
            move_to_now(&old);
        move_to_now(&f);
    }
}

anima_status anima_triggers_check_seek(const anima_avatar *avatar, const anima_play *play,
                                       double time, anima_error *err)
{
    uint32_t limit = avatar->world->config.limits.seek_edges;
    for (uint32_t i = 0; i < follower_count(avatar); i++) {
        follower f;
        if (!follower_at(avatar, i, &f) || f.owner.play != play)
            continue;
        time_move m;
        begin_move(&m, &f, time, true);
        double edges = count_edges(&m);
        if (edges > limit)
            return anima_fail(err, ANIMA_LIMIT,
                              "the seek would cross %.0f edges of channel \"%s\": the limit is %u",
                              edges, f.channel->name, limit);
    }
    return ANIMA_OK;
}

void anima_triggers_seek(anima_avatar *avatar, const anima_play *play, double time)
{
    for (uint32_t i = 0; i < follower_count(avatar); i++) {
        follower f;
        if (!follower_at(avatar, i, &f) || f.owner.play != play)
            continue;
        change_owner(&f, 0);
        make_move(&f, time, true);
        f.trigger->just_handed_over = false;
    }
}

/* A trigger's curve is serialized as its number among all the curves that the trigger could follow.
 * This search finds the `number` of known `keys`, or the `keys` of a known `number`. */
typedef struct {
    const anima_key *keys;
    uint32_t number, counted;
} curve_search;

static void search_keys(curve_search *search, const anima_key *keys)
{
    if (++search->counted == search->number)
        search->keys = keys;
    else if (search->number == 0 && keys && keys == search->keys)
        search->number = search->counted;
}

static void search_motion(curve_search *search, const anima_motion *motion)
{
    for (uint32_t i = 0; motion && i < motion->channel_count; i++)
        if (motion->channels[i].curve)
            search_keys(search, motion->channels[i].curve->keys);
}

static void search_curves(const anima_avatar *avatar, curve_search *search)
{
    for (uint32_t i = 0; i < avatar->channels.added.count; i++)
        search_keys(search, avatar->channels.added.items[i].curve.keys);
    for (uint32_t i = 0; i < avatar->plays.count; i++)
        search_motion(search, avatar->plays.items[i].motion);
    for (uint32_t i = 0; i < avatar->definitions.count; i++) {
        const anima_definition *definition = avatar->definitions.items[i];
        search_motion(search, definition->entry.motion);
        for (uint32_t k = 0; k < definition->blend.point_count; k++)
            search_motion(search, definition->blend.points[k].playlist->entries->motion);
    }
    for (uint32_t i = 0; i < avatar->model->clip_count; i++)
        search_motion(search, &avatar->model->motions[i]);
}

ANIMA_ASSERT_SERIALIZED(anima_trigger, 32);
void anima_trigger_serialize(anima_archive *archive, const anima_avatar *avatar,
                             anima_trigger *trigger)
{
    ANIMA_ARCHIVE(archive, trigger->threshold);
    ANIMA_ARCHIVE(archive, trigger->owner);
    ANIMA_ARCHIVE(archive, trigger->on);
    ANIMA_ARCHIVE(archive, trigger->just_handed_over);
    curve_search search = {trigger->keys};
    if (search.keys)
        search_curves(avatar, &search);
    ANIMA_ARCHIVE(archive, search.number);
    if (anima_archive_loaded(archive) && search.number > 0) {
        search_curves(avatar, &search);
        trigger->keys = search.keys;
    }
}

/* Finds the edges of channels as clip time moves, and turns them into events or the grips of
 * props. */
#include "core/runtime/stages/channels_internal.h"

#include "core/model/crossings.h"
#include "core/runtime/serialize.h"

/* Searching this many keys of a curve takes about as long as sending an event. */
enum { KEYS_PER_EVENT = 8 };

/* A tick always counts the edges among so few keys. A move backward takes as many at a time. */
enum { FEW_KEYS = 16 };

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
    int64_t lap;             /* the one being walked */
    double earliest, latest; /* a walk takes the edges from one time in the lap up to the other */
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
    if (crossing.time < m->earliest || crossing.time >= m->latest ||
        !anima_move_passes(&m->query, crossing, m->lap, fmin(m->from, m->to), fmax(m->from, m->to)))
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
    anima_each_crossing(&m->query, fmax(fmin(m->from, m->to) - start, m->earliest),
                        fmin(fmax(m->from, m->to) - start, m->latest), on_crossing, m);
    return m->passed;
}

static uint64_t count_lap(time_move *m, int64_t lap)
{
    return walk_lap(m, lap, 1, 0);
}

static void walk_stretch_backward(time_move *m, int64_t lap)
{
    for (uint64_t left = count_lap(m, lap); left > 0;) {
        uint64_t size = left < ANIMA_COUNT(m->step) ? left : ANIMA_COUNT(m->step);
        walk_lap(m, lap, left - size + 1, left);
        for (left -= size; size > 0;)
            cross(m, m->step[--size]);
    }
}

/* The index of the first key that comes after a time of the move, as seen from a lap. */
static uint32_t key_after(const time_move *m, int64_t lap, double time)
{
    double length = m->query.length;
    return anima_curve_locate(m->query.curve, fmin(time - (double)lap * length, length));
}

/* Edges can only be found forward, so this goes through the lap in short stretches. */
static void walk_lap_backward(time_move *m, int64_t lap)
{
    uint32_t first = key_after(m, lap, m->to);
    for (uint32_t end = key_after(m, lap, m->from); end > first + FEW_KEYS; end -= FEW_KEYS) {
        m->earliest = m->query.curve->keys[end - FEW_KEYS].time;
        walk_stretch_backward(m, lap);
        m->latest = m->earliest;
    }
    m->earliest = -INFINITY;
    walk_stretch_backward(m, lap);
    m->latest = INFINITY;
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
    m->earliest = -INFINITY;
    m->latest = INFINITY;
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

static uint64_t keys_in_lap(time_move *m, int64_t lap)
{
    return 1 + key_after(m, lap, fmax(m->from, m->to)) - key_after(m, lap, fmin(m->from, m->to));
}

/* Sums something over the move's laps. All between the first and the last are alike, so just one of
 * those is looked at, and counts for no more than `most_between`. */
static double sum_laps(time_move *m, uint64_t (*of_lap)(time_move *, int64_t), double most_between)
{
    int64_t first = first_lap(m), last = last_lap(m);
    double sum = (double)of_lap(m, first);
    if (last > first)
        sum += (double)of_lap(m, last);
    if (last > first + 1)
        sum += (double)of_lap(m, first + 1) * fmin((double)(last - first - 1), most_between);
    return sum;
}

static double count_edges(time_move *m)
{
    return sum_laps(m, count_lap, INFINITY);
}

/* How many keys count_edges searches. */
static double keys_to_count(time_move *m)
{
    return sum_laps(m, keys_in_lap, 1);
}

/* The work of making a move with so many edges. Each edge of a prop poses the joints again. */
static double work_of(time_move *m, double edges)
{
    enum { CURVES_PER_EVENT = 32 };
    const anima_avatar *avatar = m->follower->avatar;
    double posing = (double)avatar->model->rig.joint_count + avatar->plays.curves;
    double each = m->follower->prop ? 1 + floor(posing / CURVES_PER_EVENT) : 1;
    return edges * each +
           floor(sum_laps(m, keys_in_lap, edges > 0 ? INFINITY : 1) / KEYS_PER_EVENT);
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

/* False if the channel or prop at that place has no edges to follow now, or if `only` is not NULL
 * and is not its owner. */
static bool follower_at(const anima_avatar *avatar, uint32_t index, const anima_play *only,
                        follower *f)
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
    return f->owner.curve && (!only || f->owner.play == only);
}

void anima_triggers_invalidate(anima_avatar *avatar)
{
    for (uint32_t i = 0; i < avatar->channels.all.count; i++)
        avatar->channels.all.items[i].trigger.keys = NULL;
    for (uint32_t i = 0; i < avatar->props.count; i++)
        avatar->props.items[i].trigger.keys = NULL;
}

/* A tick -------------------------------------------------------------------------------------- */

static double clip_time_now(const follower *f)
{
    return anima_clip_time(f->owner.play, anima_seconds_since(f->avatar, f->owner.play->start));
}

/* Visits each follower with each owner that it has in this tick. */
static void each_move(anima_avatar *avatar, void (*visit)(follower *f, void *context),
                      void *context)
{
    for (uint32_t i = 0; i < follower_count(avatar); i++) {
        follower f;
        if (!follower_at(avatar, i, NULL, &f))
            continue;
        if (f.owner.play->start == avatar->world->tick) {
            /* Until this very tick, the channel was still the old owner's. */
            follower old = f;
            old.owner =
                anima_channel_in_play(avatar, f.channel, anima_play_find(avatar, f.trigger->owner));
            if (old.owner.curve && old.owner.play != f.owner.play)
                visit(&old, context);
        }
        visit(&f, context);
    }
}

static void move_to_now(follower *f, void *context)
{
    (void)context;
    bool is_new = f->owner.play->start == f->avatar->world->tick;
    change_owner(f, is_new ? 0 : 1 / f->avatar->world->config.rate);
    make_move(f, clip_time_now(f), false);
}

static void jump_to_now(follower *f, void *context)
{
    (void)context;
    double threshold = f->trigger->threshold;
    *f->trigger = (anima_trigger){threshold, f->owner.play->id, f->owner.curve->keys,
                                  is_on_at(f->owner, threshold, clip_time_now(f))};
}

void anima_channels_report(anima_avatar *avatar, bool skips)
{
    each_move(avatar, skips ? jump_to_now : move_to_now, NULL);
}

/* 1 if the owner is about to take the trigger over with an edge, or else 0. */
static double handover_edges(const follower *f)
{
    return !follows(f->trigger, f->owner) &&
           f->trigger->on != is_on_at(f->owner, f->trigger->threshold, f->owner.play->shown_time);
}

typedef struct {
    anima_event_tally *tally;
    double keys_left;
} edge_counter;

static void tally_move(follower *f, void *context)
{
    edge_counter *counter = context;
    time_move m;
    begin_move(&m, f, clip_time_now(f), false);
    double keys = keys_to_count(&m), edges = handover_edges(f), uncounted = 0;
    if (keys <= FEW_KEYS || keys <= counter->keys_left) {
        counter->keys_left -= keys > FEW_KEYS ? keys : 0;
        edges += m.from != m.to ? count_edges(&m) : 0;
    } else {
        uncounted = sum_laps(&m, keys_in_lap, INFINITY);
    }
    counter->tally->work += work_of(&m, edges + uncounted);
    counter->tally->count += f->prop ? 0 : edges;
    counter->tally->at_least |= !f->prop && uncounted > 0;
}

void anima_channels_tally(anima_avatar *avatar, double *keys_left, anima_event_tally *tally)
{
    edge_counter counter = {tally, *keys_left};
    each_move(avatar, tally_move, &counter);
    *keys_left = counter.keys_left;
}

/* A seek -------------------------------------------------------------------------------------- */

static bool seeker_at(const anima_avatar *avatar, uint32_t index, anima_play_choice choice,
                      follower *f)
{
    return follower_at(avatar, index, NULL, f) && anima_play_is_steered(f->owner.play, choice);
}

static anima_status check_seek_work(const anima_avatar *avatar, double work, anima_error *err)
{
    const anima_limits *limits = &avatar->world->config.limits;
    double limit = (double)limits->events + limits->seek_edges;
    if (work <= limit)
        return ANIMA_OK;
    return anima_fail(err, ANIMA_LIMIT,
                      "the seek would cross too many keys and edges of channels and props "
                      "together: the limit is the work of %.0f events",
                      limit);
}

/* Counting the edges is work too, so it is charged first. */
anima_status anima_triggers_admit_seek(anima_avatar *avatar, anima_play_choice choice, double time,
                                       anima_error *err)
{
    uint32_t limit = avatar->world->config.limits.seek_edges;
    double counting = 0, work = 0;
    follower f;
    time_move m;
    for (uint32_t i = 0; i < follower_count(avatar); i++) {
        if (!seeker_at(avatar, i, choice, &f))
            continue;
        begin_move(&m, &f, time, true);
        counting += keys_to_count(&m) / KEYS_PER_EVENT;
    }
    ANIMA_TRY(check_seek_work(avatar, counting, err));
    ANIMA_TRY(anima_charge_seek(avatar, counting, err));
    for (uint32_t i = 0; i < follower_count(avatar); i++) {
        if (!seeker_at(avatar, i, choice, &f))
            continue;
        begin_move(&m, &f, time, true);
        double edges = count_edges(&m);
        if (edges > limit)
            return anima_fail(err, ANIMA_LIMIT,
                              "the seek would cross %.0f edges of channel \"%s\": the limit is %u",
                              edges, f.channel->name, limit);
        work += work_of(&m, edges + handover_edges(&f));
    }
    ANIMA_TRY(check_seek_work(avatar, work, err));
    ANIMA_TRY(anima_charge_seek(avatar, work, err));
    anima_add_event_load(avatar, work);
    return ANIMA_OK;
}

void anima_triggers_seek(anima_avatar *avatar, const anima_play *play, double time)
{
    for (uint32_t i = 0; i < follower_count(avatar); i++) {
        follower f;
        if (!follower_at(avatar, i, play, &f))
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

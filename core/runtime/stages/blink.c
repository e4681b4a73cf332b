/* The blink stage and its commands. */
#include "core/runtime/plays/mixer.h"
#include "core/runtime/serialize.h"
#include "core/runtime/slots.h"
#include "core/runtime/stages/drives_internal.h"

#include <stdlib.h>

anima_slots anima_blink_ids(const anima_avatar *avatar)
{
    return avatar->blink.ids.slots ? avatar->blink.ids : avatar->model->blink_eyes;
}

anima_slots anima_motion_eye_ids(const anima_avatar *avatar)
{
    return avatar->blink.ids.slots ? avatar->blink.ids : avatar->model->eyes;
}

/* Plans the next automatic blink, if there is to be one, a random wait after `now`. */
static void wait_from(anima_blink *blink, double now)
{
    const anima_blink_settings *settings = &blink->settings;
    blink->begun = blink->shown_closed = false;
    blink->next_start = INFINITY;
    if (settings->automatic) {
        double deviation = settings->max_deviation * (2 * anima_random_unit(&blink->random) - 1);
        blink->next_start = now + fmax(0, settings->mean + deviation);
    }
}

static bool ever_shuts(const anima_curve *curve, bool shut_at_one)
{
    for (uint32_t i = 0; curve && i < curve->key_count; i++)
        if (shut_at_one ? curve->keys[i].value > 0.5 : curve->keys[i].value < 0.5)
            return true;
    return false;
}

static bool play_shuts_eye(const anima_avatar *avatar, const anima_play *play, uint32_t slot)
{
    if (!anima_play_writes(avatar, play, slot))
        return false;
    bool shut_at_one = slot < avatar->model->param_count && avatar->model->params[slot].shuts_eye;
    for (uint32_t i = 0; i < anima_leaf_count(play); i++) {
        const anima_motion *motion = anima_leaf(play, i).motion;
        for (uint32_t k = 0; k < motion->curve_count; k++)
            if (motion->curves[k].slot == slot && ever_shuts(motion->curves[k].curve, shut_at_one))
                return true;
        if (ever_shuts(motion->eyes, false))
            return true;
    }
    return false;
}

static bool eyes_are_taken(const anima_avatar *avatar)
{
    anima_slots ids = anima_blink_ids(avatar);
    for (uint32_t i = 0; i < ids.count; i++) {
        if (anima_drives_hold(avatar, ids.slots[i]))
            return true;
        for (uint32_t k = 0; k < avatar->plays.count; k++)
            if (play_shuts_eye(avatar, &avatar->plays.items[k], ids.slots[i]))
                return true;
    }
    return false;
}

/* How open the eyes are, `elapsed` seconds into a blink; negative once it is over. */
static double openness_in_blink(anima_blink *blink, double elapsed, double *length)
{
    const anima_blink_settings *settings = &blink->settings;
    double closing = settings->closing / settings->time_scale;
    double shut_until = closing + settings->closed / settings->time_scale;
    *length = shut_until + settings->opening / settings->time_scale;
    if (closing > 0 && elapsed < closing - ANIMA_INSTANT)
        return 1 - fmax(0, elapsed) / closing;
    if (elapsed <= shut_until || !blink->shown_closed) {
        blink->shown_closed = true;
        return 0;
    }
    return elapsed < *length - ANIMA_INSTANT ? (elapsed - shut_until) / (*length - shut_until) : -1;
}

static float openness(anima_avatar *avatar, double now, double tick_length)
{
    anima_blink *blink = &avatar->blink;
    /* Twice at most: one blink may end and the next begin within a tick. */
    for (int round = 0; round < 2 && now >= blink->next_start - ANIMA_INSTANT; round++) {
        if (!blink->begun && blink->settings.yields && eyes_are_taken(avatar)) {
            wait_from(blink, now);
            break;
        }
        blink->begun = true;
        double length, open = openness_in_blink(blink, now - blink->next_start, &length);
        if (open >= 0)
            return (float)open;
        wait_from(blink, fmax(blink->next_start + length, now - 2 * tick_length));
    }
    return 1;
}

static void write_eyes(const anima_model *model, anima_avatar *avatar, float value)
{
    anima_slots ids = anima_blink_ids(avatar);
    for (uint32_t i = 0; i < ids.count; i++) {
        uint32_t slot = ids.slots[i];
        bool reversed = slot < model->param_count && model->params[slot].shuts_eye;
        float open = reversed ? 1 - avatar->values[slot] : avatar->values[slot];
        open = anima_blended(avatar->blink.settings.blend, open, value, 1);
        avatar->values[slot] = anima_fit(model, slot, reversed ? 1 - open : open);
    }
}

static bool does_nothing(anima_blend_mode blend, float value)
{
    return blend == ANIMA_MULTIPLY && value == 1;
}

static bool acts_between_blinks(const anima_blink *blink)
{
    return !does_nothing(blink->settings.blend, blink->settings.value);
}

static void run_blink(const anima_step_context *step, anima_avatar *avatar)
{
    anima_blink *blink = &avatar->blink;
    float value = blink->settings.value *
                  openness(avatar, anima_age(step, avatar->spawn_tick), 1 / step->rate);
    if (!does_nothing(blink->settings.blend, value))
        write_eyes(step->model, avatar, value);
    /* A tick early, so that rounding cannot make it late. */
    blink->due = avatar->spawn_tick + (anima_tick)fmin(blink->next_start * step->rate, 1e18) - 1;
}

static void run(anima_step_context *step)
{
    anima_block *block = step->block;
    anima_tick tick = step->tick, wake = step->wake, *due = block->hot.blink_due;
    for (unsigned lanes = step->stale; lanes;) {
        unsigned lane = anima_next_lane(&lanes);
        due[lane] = block->avatars[lane].blink.due;
    }
    for (unsigned lanes = block->occupied, special = block->special; lanes;) {
        unsigned lane = anima_next_lane(&lanes);
        if (tick >= due[lane] ||
            (special >> lane & 1 && acts_between_blinks(&block->avatars[lane].blink))) {
            anima_avatar *avatar = anima_visit(step, lane);
            run_blink(step, avatar);
            due[lane] = avatar->blink.due;
        }
        wake = due[lane] < wake ? due[lane] : wake;
    }
    step->wake = wake > tick ? wake : tick + 1;
}

anima_status anima_blink_set(anima_avatar *avatar, const anima_blink_settings *settings,
                             const anima_slots *ids, anima_error *err)
{
    anima_blink *blink = &avatar->blink;
    ANIMA_TRY(anima_slots_replace(&blink->ids, ids, err));
    bool new_rhythm = settings->automatic != blink->settings.automatic ||
                      settings->mean != blink->settings.mean ||
                      settings->max_deviation != blink->settings.max_deviation;
    blink->settings = *settings;
    blink->due = 0;
    if (new_rhythm && !blink->begun)
        wait_from(blink, anima_seconds_since(avatar, avatar->spawn_tick));
    anima_mark_dirty(avatar);
    return ANIMA_OK;
}

void anima_blink_now(anima_avatar *avatar)
{
    if (avatar->blink.begun)
        return;
    avatar->blink.begun = true;
    avatar->blink.due = 0;
    avatar->blink.next_start = anima_seconds_since(avatar, avatar->spawn_tick);
    anima_mark_dirty(avatar);
}

static anima_status start(anima_avatar *avatar, const anima_spawn *spawn, anima_error *err)
{
    (void)err;
    avatar->blink.settings = (anima_blink_settings){.automatic = spawn->blink,
                                                    .yields = true,
                                                    .blend = ANIMA_MULTIPLY,
                                                    .value = 1,
                                                    .mean = 2.5,
                                                    .max_deviation = 2,
                                                    .time_scale = 10,
                                                    .closing = 1,
                                                    .closed = 0.5,
                                                    .opening = 1.5};
    avatar->blink.random.state = anima_random_bits(&avatar->random);
    wait_from(&avatar->blink, 0);
    return ANIMA_OK;
}

static anima_status rebind_state(const anima_rebind *rebind, anima_error *err)
{
    rebind->to->blink = rebind->from->blink;
    return anima_slots_copy(&rebind->to->blink.ids, rebind->from->blink.ids, rebind->slot_map, err);
}

ANIMA_ASSERT_SERIALIZED(anima_blink, 112);
static void serialize(anima_archive *archive, anima_avatar *avatar)
{
    anima_blink *blink = &avatar->blink;
    ANIMA_ARCHIVE(archive, blink->due);
    ANIMA_ARCHIVE(archive, blink->next_start);
    ANIMA_ARCHIVE(archive, blink->begun);
    ANIMA_ARCHIVE(archive, blink->shown_closed);
    ANIMA_ARCHIVE(archive, blink->settings.automatic);
    ANIMA_ARCHIVE(archive, blink->settings.yields);
    ANIMA_ARCHIVE_BELOW(archive, blink->settings.blend, ANIMA_OVERWRITE + 1);
    ANIMA_ARCHIVE(archive, blink->settings.value);
    ANIMA_ARCHIVE(archive, blink->settings.mean);
    ANIMA_ARCHIVE(archive, blink->settings.max_deviation);
    ANIMA_ARCHIVE(archive, blink->settings.time_scale);
    ANIMA_ARCHIVE(archive, blink->settings.closing);
    ANIMA_ARCHIVE(archive, blink->settings.closed);
    ANIMA_ARCHIVE(archive, blink->settings.opening);
    ANIMA_ARCHIVE(archive, blink->random);
    anima_archive_slots(archive, &blink->ids, avatar->model->row_size);
}

/* Every blink shows a shut frame, so after a jump all avatars would otherwise blink together. */
static void skip(anima_avatar *avatar, anima_tick from)
{
    (void)from;
    double now = anima_seconds_since(avatar, avatar->spawn_tick);
    if (avatar->blink.next_start < now)
        wait_from(&avatar->blink, now);
}

static void release(anima_avatar *avatar)
{
    free(avatar->blink.ids.slots);
}

static void writers(const anima_avatar *avatar, uint32_t slot, anima_writers *found)
{
    const anima_blink *blink = &avatar->blink;
    bool active = blink->settings.automatic || blink->begun || acts_between_blinks(blink);
    if (active && anima_slots_have(anima_blink_ids(avatar), slot))
        anima_note_writer(found, "blink", 0);
}

static bool is_special(const anima_avatar *avatar)
{
    return avatar->blink.ids.slots || acts_between_blinks(&avatar->blink);
}

const anima_stage anima_blink_stage = {.name = "blink",
                                       .run = run,
                                       .is_special = is_special,
                                       .start = start,
                                       .rebind = rebind_state,
                                       .serialize = serialize,
                                       .skip = skip,
                                       .release = release,
                                       .writers = writers};

/* An avatar's physics strength and gusts, overall and for each group. */
#include "core/runtime/stages/physics_internal.h"

#include <stdlib.h>

typedef struct {
    anima_physics_level own; /* replaces the model's preset */
    float override;          /* replaces both, before the tick `until` */
    anima_tick until;
} factor_tuning;

/* An avatar has an array of these, by group number, or NULL while all would be neutral. */
struct anima_physics_tuning {
    factor_tuning of[ANIMA_PHYSICS_FACTORS];
};

static uint32_t last_group(const anima_avatar *avatar)
{
    return avatar->model->physics.group_count;
}

static anima_status make_room(anima_avatar *avatar, anima_error *err)
{
    if (!avatar->physics_tuning)
        avatar->physics_tuning =
            calloc((size_t)last_group(avatar) + 1, sizeof *avatar->physics_tuning);
    anima_mark_dirty(avatar);
    return avatar->physics_tuning ? ANIMA_OK : anima_no_memory(err);
}

anima_physics_level anima_physics_own(const anima_avatar *avatar, uint32_t group,
                                      anima_physics_factor factor)
{
    return avatar->physics_tuning ? avatar->physics_tuning[group].of[factor].own
                                  : (anima_physics_level){0};
}

float anima_physics_lasting(const anima_avatar *avatar, uint32_t group, anima_physics_factor factor)
{
    anima_physics_level own = anima_physics_own(avatar, group, factor);
    return own.given ? own.value : anima_physics_preset(&avatar->model->physics, group, factor);
}

anima_status anima_physics_tune(anima_avatar *avatar, const anima_physics_change *changes,
                                uint32_t count, anima_error *err)
{
    for (uint32_t i = 0; i < count; i++)
        if (changes[i].level.given)
            ANIMA_TRY(make_room(avatar, err));
    for (uint32_t i = 0; avatar->physics_tuning && i < count; i++)
        avatar->physics_tuning[changes[i].group].of[changes[i].factor].own = changes[i].level;
    anima_mark_dirty(avatar);
    return ANIMA_OK;
}

anima_status anima_physics_override(anima_avatar *avatar, const anima_physics_change *changes,
                                    uint32_t count, double seconds, anima_error *err)
{
    ANIMA_TRY(make_room(avatar, err));
    const anima_world *world = avatar->world;
    anima_tick ticks = (anima_tick)ceil((seconds - ANIMA_INSTANT) * world->config.rate);
    for (uint32_t i = 0; i < count; i++) {
        factor_tuning *changed = &avatar->physics_tuning[changes[i].group].of[changes[i].factor];
        changed->override = changes[i].level.value;
        changed->until = world->tick + (changes[i].level.given ? ticks : 0);
    }
    return ANIMA_OK;
}

bool anima_physics_is_overridden(const anima_avatar *avatar)
{
    for (uint32_t group = 0; avatar->physics_tuning && group <= last_group(avatar); group++)
        for (anima_physics_factor factor = 0; factor < ANIMA_PHYSICS_FACTORS; factor++)
            if (avatar->world->tick < avatar->physics_tuning[group].of[factor].until)
                return true;
    return false;
}

anima_status anima_tuning_start(anima_avatar *avatar, anima_error *err)
{
    for (uint32_t group = 0; group <= last_group(avatar); group++)
        for (anima_physics_factor factor = 0; factor < ANIMA_PHYSICS_FACTORS; factor++)
            if (anima_physics_preset(&avatar->model->physics, group, factor) !=
                anima_physics_neutral(group, factor))
                return make_room(avatar, err);
    return ANIMA_OK;
}

anima_status anima_tuning_rebind(const anima_rebind *rebind, anima_error *err)
{
    const struct anima_physics_tuning *old = rebind->from->physics_tuning;
    if (!old)
        return anima_tuning_start(rebind->to, err);
    ANIMA_TRY(make_room(rebind->to, err));
    rebind->to->physics_tuning[ANIMA_OVERALL] = old[ANIMA_OVERALL];
    for (uint32_t group = 1; group <= last_group(rebind->from); group++) {
        uint32_t same = anima_physics_group_named(
            &rebind->to->model->physics, rebind->from->model->physics.groups[group - 1].id);
        if (same != 0)
            rebind->to->physics_tuning[same] = old[group];
    }
    return ANIMA_OK;
}

ANIMA_ASSERT_SERIALIZED(factor_tuning, 24);
void anima_tuning_serialize(anima_archive *archive, anima_avatar *avatar)
{
    anima_error unread;
    if (!anima_archive_bool(archive, avatar->physics_tuning != NULL) ||
        (archive->reading && !anima_archive_try(archive, make_room(avatar, &unread))))
        return;
    for (uint32_t group = 0; group <= last_group(avatar); group++) {
        for (anima_physics_factor factor = 0; factor < ANIMA_PHYSICS_FACTORS; factor++) {
            factor_tuning *each = &avatar->physics_tuning[group].of[factor];
            ANIMA_ARCHIVE(archive, each->own.given);
            ANIMA_ARCHIVE(archive, each->own.value);
            ANIMA_ARCHIVE(archive, each->override);
            ANIMA_ARCHIVE(archive, each->until);
        }
    }
}

/* A random number from -1 to 1, which depends only on the seed and the index. */
static float random_at(uint64_t seed, int64_t index)
{
    anima_random random = {seed + (uint64_t)index};
    return (float)(2 * anima_random_unit(&random) - 1);
}

/* Value noise: eases from one random height to the next, one for each whole x. */
static float noise(uint64_t seed, double x)
{
    int64_t index = (int64_t)x;
    return anima_mix(random_at(seed, index), random_at(seed, index + 1),
                     anima_ease((float)(x - (double)index)));
}

/* From -1 to 1: a slow swell with a flutter on it. It depends on the seed and the age alone. */
static float gust_at(const anima_step_context *step, const anima_avatar *avatar)
{
    const double swell_seconds = 1.7, flutter_seconds = 0.45;
    anima_random seeds = {~avatar->seed};
    uint64_t swell = anima_random_bits(&seeds), flutter = anima_random_bits(&seeds);
    double age = anima_age(step, avatar->spawn_tick);
    return 0.7F * noise(swell, age / swell_seconds) + 0.3F * noise(flutter, age / flutter_seconds);
}

static float level_now(anima_step_context *step, const anima_avatar *avatar, uint32_t group,
                       anima_physics_factor factor)
{
    const factor_tuning *each = &avatar->physics_tuning[group].of[factor];
    if (step->tick < each->until) {
        anima_stay_awake(step);
        return each->override;
    }
    return anima_physics_lasting(avatar, group, factor);
}

static void fill_lane(anima_step_context *step, unsigned lane, anima_lanes *forces)
{
    const anima_avatar *avatar = anima_visit(step, lane);
    float strength = level_now(step, avatar, ANIMA_OVERALL, ANIMA_PHYSICS_STRENGTH);
    float gusts = level_now(step, avatar, ANIMA_OVERALL, ANIMA_PHYSICS_WIND);
    float wind_x = avatar->physics.wind[0], wind_y = avatar->physics.wind[1];
    if (gusts != 0) {
        wind_x += gusts * gust_at(step, avatar);
        anima_stay_awake(step);
    }
    for (uint32_t group = 0; group <= last_group(avatar); group++, forces += ANIMA_FORCES) {
        bool overall = group == ANIMA_OVERALL;
        float stronger = overall ? 1 : level_now(step, avatar, group, ANIMA_PHYSICS_STRENGTH);
        float windier = overall ? 1 : level_now(step, avatar, group, ANIMA_PHYSICS_WIND);
        forces[ANIMA_FORCE_WIND_X].of[lane] = wind_x * windier;
        forces[ANIMA_FORCE_WIND_Y].of[lane] = wind_y * windier;
        forces[ANIMA_FORCE_STRENGTH].of[lane] = strength * stronger;
    }
}

void anima_tuning_forces(anima_step_context *step, unsigned tuned, anima_lanes *forces)
{
    const anima_lanes *state = step->block->physics;
    for (size_t group = 0; group <= step->model->physics.group_count; group++) {
        anima_lanes *of_group = &forces[group * ANIMA_FORCES];
        of_group[ANIMA_FORCE_WIND_X] = state[ANIMA_PHYSICS_WIND_X];
        of_group[ANIMA_FORCE_WIND_Y] = state[ANIMA_PHYSICS_WIND_Y];
        for (unsigned lane = 0; lane < ANIMA_BLOCK; lane++)
            of_group[ANIMA_FORCE_STRENGTH].of[lane] = 1;
    }
    while (tuned)
        fill_lane(step, anima_next_lane(&tuned), forces);
}

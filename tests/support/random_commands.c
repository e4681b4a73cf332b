#include "tests/support/random_commands.h"

#include "tests/support/fixtures.h"

enum { BURST_TICKS = 300, CALM_SEED = 1 };

typedef struct {
    anima_avatar *avatar;
    anima_random random;
    anima_error *err;
} command_args;

static uint32_t below(command_args *w, uint32_t count)
{
    return anima_random_below(&w->random, count);
}

#define ONE_OF(w, type, ...)                                                                       \
    ((type[]){__VA_ARGS__}[below((w), sizeof((type[]){__VA_ARGS__}) / sizeof(type))])

static float share(command_args *w)
{
    return ONE_OF(w, float, 0, 1, 1, 0.37F, 0.8F);
}

static float number(command_args *w)
{
    return ONE_OF(w, float, 1, 1, 1, 12, 1e9F) * (float)(2 * anima_random_unit(&w->random) - 1);
}

static double seconds(command_args *w)
{
    return ONE_OF(w, double, 0, 1e-6, 0.05, 0.25, 0.61);
}

static double fade(command_args *w)
{
    return below(w, 3) ? seconds(w) : ANIMA_UNSET;
}

static anima_transition transition(command_args *w)
{
    return (anima_transition){seconds(w), (anima_easing)below(w, 4)};
}

static uint32_t slot(command_args *w)
{
    const char *id = ONE_OF(w, const char *, "A", "B", "C", "Dial", "ParamEyeLOpen", "ParamAngleX");
    uint32_t found = anima_model_param(w->avatar->model, id);
    return found != ANIMA_NO_SLOT ? found : anima_model_param(w->avatar->model, "A");
}

/* ANIMA_NO_SLOT if the model lacks it. */
static uint32_t joint(command_args *w)
{
    return anima_model_joint(w->avatar->model, ONE_OF(w, const char *, "root", "hand", "foot"));
}

static const char *own_name(command_args *w)
{
    return ONE_OF(w, const char *, "x", "y");
}

static const char *channel(command_args *w)
{
    return ONE_OF(w, const char *, "grip", "grip", "extra");
}

static anima_status playlist(command_args *w, const anima_playlist **found)
{
    const char *name = ONE_OF(w, const char *, "One", "Two", "Three", "clip", "x", "y");
    const char *from = below(w, 5) ? NULL : fixture_names[below(w, FIXTURE_KINDS)];
    return anima_avatar_playlist(w->avatar, name, from, found, w->err);
}

static anima_status store(command_args *w)
{
    anima_value values[] = {{slot(w), number(w)}, {slot(w), number(w)}};
    switch (below(w, 6)) {
    case 0:
        return anima_store_save(w->avatar, own_name(w), NULL, w->err);
    case 1:
        return anima_store_restore(w->avatar, own_name(w), NULL, transition(w), w->err);
    case 2:
        return anima_store_reset(w->avatar, NULL, transition(w), w->err);
    default:
        return anima_store_set(w->avatar, values, 2, transition(w), w->err);
    }
}

static anima_status drive(command_args *w)
{
    if (below(w, 3) == 0) {
        anima_drive_release(w->avatar, own_name(w), NULL, fade(w));
        return ANIMA_OK;
    }
    anima_value value = {slot(w), number(w)};
    anima_joint_value bend = {
        joint(w), 1 + below(w, 7), {{1, 2, 3}, {0.6F, 0, 0, 0.8F}, {2, 2, 2}}};
    anima_drive_update update = {own_name(w),
                                 {(anima_blend_mode)below(w, 3), share(w), below(w, 3) == 0,
                                  seconds(w) / 8, seconds(w), seconds(w)},
                                 &value,
                                 &bend,
                                 1,
                                 bend.joint != ANIMA_NO_SLOT};
    return anima_drive_set(w->avatar, &update, w->err);
}

static double speed(command_args *w)
{
    return ONE_OF(w, double, 1, 1, 1, 0, 0.3, 2.5, ANIMA_MAX_SPEED);
}

static anima_status play(command_args *w)
{
    anima_play_request request = {.layer = below(w, 3),
                                  .priority = (anima_priority)(ANIMA_PRIORITY_IDLE + below(w, 3)),
                                  .ending = (anima_ending)below(w, 3),
                                  .loop = below(w, 2),
                                  .overlay = below(w, 4) == 0,
                                  .time = seconds(w),
                                  .speed = speed(w),
                                  .weight = share(w),
                                  .fade_in = fade(w),
                                  .fade_out = fade(w)};
    const anima_play *started;
    ANIMA_TRY(playlist(w, &request.playlist));
    return anima_play_start(w->avatar, &request, &started, w->err);
}

static anima_status steer(command_args *w)
{
    const anima_plays *plays = &w->avatar->plays;
    anima_play_choice choice = {.layer = below(w, 3)};
    if (below(w, 2) && plays->count > 0)
        choice.id = plays->items[below(w, plays->count)].id;
    uint32_t changed, kind = below(w, 3);
    if (kind == 0)
        return anima_play_seek(w->avatar, choice, number(w), &changed, w->err);
    if (kind == 1)
        anima_play_stop(w->avatar, choice, fade(w));
    else
        anima_play_set_speed(w->avatar, choice, speed(w));
    return ANIMA_OK;
}

static anima_status layer(command_args *w)
{
    uint32_t param = slot(w), subtree = joint(w);
    anima_layer settings = {.index = below(w, 3),
                            .weight = share(w),
                            .masked = below(w, 3) == 0,
                            .mask_params = {&param, 1},
                            .mask_joints = {&subtree, subtree != ANIMA_NO_SLOT}};
    if (below(w, 2))
        ANIMA_TRY(playlist(w, &settings.idle));
    return anima_layer_set(w->avatar, &settings, w->err);
}

static anima_status define_clip(command_args *w)
{
    static anima_key keys[] = {{0, 0}, {0.21, 4}, {0.43, -1}};
    static anima_curve curves[] = {
        {"B", ANIMA_TARGET_PARAM, true, false, ANIMA_UNSET, ANIMA_UNSET, keys, 3},
        {"grip", ANIMA_TARGET_CHANNEL, true, false, ANIMA_UNSET, ANIMA_UNSET, keys, 2},
        {"Tail", ANIMA_TARGET_PARAM, true, false, ANIMA_UNSET, ANIMA_UNSET, keys, 1},
    };
    anima_given_clip *given = anima_given_clip_new();
    if (!given)
        return ANIMA_NO_MEMORY;
    given->clip = (anima_clip){.name = "clip",
                               .duration = seconds(w),
                               .fade_in = fade(w),
                               .fade_out = fade(w),
                               .curves = curves,
                               .curve_count = below(w, 4)};
    const anima_motion *motion;
    anima_status status = anima_define_motion(w->avatar, "clip", given, &motion, w->err);
    anima_given_clip_release(given);
    return status;
}

static anima_status blend(command_args *w)
{
    const char *name = own_name(w);
    if (below(w, 8) == 0)
        return anima_undefine(w->avatar, below(w, 2) ? name : "clip", w->err);
    if (below(w, 2)) {
        const anima_blend *found;
        ANIMA_TRY(anima_blend_find(w->avatar, name, &found, w->err));
        anima_blend_move(w->avatar, found, (float[]){number(w), number(w)});
        return ANIMA_OK;
    }
    anima_blend_point points[] = {{NULL, {-1, 0}}, {NULL, {1, 0}}, {NULL, {0, 1}}};
    uint32_t count = 1 + below(w, 3);
    for (uint32_t i = 0; i < count; i++)
        ANIMA_TRY(playlist(w, &points[i].playlist));
    return anima_define_blend(w->avatar, name, points, count, 1 + below(w, 2), w->err);
}

static anima_status blink(command_args *w)
{
    if (below(w, 3) == 0) {
        anima_blink_now(w->avatar);
        return ANIMA_OK;
    }
    anima_blink_settings settings = {below(w, 3),     below(w, 2),    (anima_blend_mode)below(w, 3),
                                     share(w),        3 * seconds(w), seconds(w),
                                     1 + below(w, 9), seconds(w),     seconds(w),
                                     seconds(w)};
    uint32_t id = slot(w);
    return anima_blink_set(w->avatar, &settings, below(w, 2) ? &(anima_slots){&id, 1} : NULL,
                           w->err);
}

static anima_status express(command_args *w)
{
    anima_expression_request wear = {NULL, share(w), fade(w), 4 * seconds(w),
                                     below(w, 2) ? "hat" : NULL};
    const char *name = ONE_OF(w, const char *, "glad", "grim");
    ANIMA_TRY(anima_model_expression(w->avatar->model, name, &wear.expression, w->err));
    switch (below(w, 6)) {
    case 0:
        anima_expression_remove(w->avatar, wear.expression, wear.fade);
        return ANIMA_OK;
    case 1:
        anima_expression_clear(w->avatar, wear.group, wear.fade);
        return ANIMA_OK;
    case 2:
    case 3:
        return anima_expression_add(w->avatar, &wear, w->err);
    default:
        return anima_expression_set(w->avatar, &wear, w->err);
    }
}

static anima_status tune_physics(command_args *w)
{
    anima_physics_change change = {below(w, w->avatar->model->physics.group_count + 1)};
    change.factor = (anima_physics_factor)below(w, ANIMA_PHYSICS_FACTORS);
    change.level.given = below(w, 4);
    change.level.value = ONE_OF(w, float, 0, 0.5F, ANIMA_MAX_PHYSICS_LEVEL);
    return below(w, 2) ? anima_physics_tune(w->avatar, &change, 1, w->err)
                       : anima_physics_override(w->avatar, &change, 1, seconds(w), w->err);
}

static anima_status set_stage(command_args *w)
{
    anima_avatar *avatar = w->avatar;
    bool on = below(w, 4);
    uint32_t id = slot(w);
    switch (below(w, 8)) {
    case 0:
        return anima_look_set(avatar, on, &(anima_look_term){id, number(w), 1, 1}, 1, w->err);
    case 1:
        return anima_breath_set(avatar, on, &(anima_breath_wave){id, 1, number(w), 1.3}, 1, w->err);
    case 2:
        return anima_lipsync_set(avatar, (anima_lipsync_settings){on, share(w), number(w)},
                                 &(anima_slots){&id, 1}, w->err);
    case 3:
        return anima_trace_next_step(avatar, w->err);
    case 4:
        if (below(w, 2))
            return tune_physics(w);
        anima_physics_set(avatar, (anima_physics){on, {ONE_OF(w, float, 0, 1, ANIMA_MAX_WIND)}});
        break;
    case 5:
        anima_pose_set(avatar, on, (float)seconds(w));
        break;
    case 6:
        anima_move_to(avatar, (anima_place){number(w), 1, 2, 3}, transition(w));
        break;
    default:
        anima_look_at(avatar, number(w), number(w));
    }
    return ANIMA_OK;
}

static anima_status watch(command_args *w)
{
    const char *name = channel(w);
    if (below(w, 6) == 0)
        return anima_channel_unwatch(w->avatar, name, w->err);
    if (below(w, 2))
        return anima_channel_watch(w->avatar, name, share(w), w->err);
    const anima_playlist *motion;
    anima_key keys[] = {{0.11, share(w)}, {0.29, number(w), .kind = ANIMA_STEPPED}, {0.59, 0}};
    ANIMA_TRY(playlist(w, &motion));
    return anima_channel_define(w->avatar, motion, name, keys, below(w, 4), w->err);
}

static anima_status prop(command_args *w)
{
    anima_prop_settings settings = {own_name(w), ANIMA_IDENTITY,
                                    joint(w),    below(w, 4) ? channel(w) : NULL,
                                    0.5,         below(w, 4) == 0};
    return below(w, 6) ? anima_prop_add(w->avatar, &settings, w->err)
                       : anima_prop_remove(w->avatar, settings.name, w->err);
}

static anima_status calm(command_args *w)
{
    for (uint32_t index = 0; index < 3; index++)
        ANIMA_TRY(anima_layer_set(w->avatar, &(anima_layer){index, 1}, w->err));
    anima_play_stop(w->avatar, (anima_play_choice){.layer = ANIMA_EVERY_LAYER}, 0.1);
    return anima_breath_set(w->avatar, false, NULL, 0, w->err);
}

anima_status random_command_give(anima_avatar *avatar, uint64_t seed)
{
    static anima_status (*const kinds[])(command_args *) = {
        store, drive, play,  play,  play,    steer,     steer,     layer, define_clip,
        blend, blend, blink, watch, express, set_stage, set_stage, prop};
    anima_error err;
    command_args w = {avatar, {seed}, &err};
    return seed == CALM_SEED ? calm(&w) : kinds[below(&w, ANIMA_COUNT(kinds))](&w);
}

uint64_t random_command_due(anima_random *random, anima_tick tick)
{
    anima_tick phase = tick % RANDOM_COMMAND_CYCLE;
    if (phase == BURST_TICKS)
        return CALM_SEED;
    bool due = anima_random_below(random, phase < BURST_TICKS ? 2 : 100) == 0;
    return due ? anima_random_bits(random) : 0;
}

#include "tests/support/performer.h"

#include "tests/support/scene.h"

static const char *const sources[] = {"tracker", "hands", "script"};

static bool one_in(anima_random *random, uint32_t count)
{
    return anima_random_below(random, count) == 0;
}

static float any_weight(anima_random *random)
{
    return one_in(random, 3) ? (float)anima_random_unit(random) : 1;
}

static double any_fade(anima_random *random)
{
    return 0.2 * anima_random_below(random, 3);
}

/* Mostly a parameter, and sometimes a part or the model's opacity. */
static uint32_t any_slot(const anima_model *model, anima_random *random)
{
    return anima_random_below(random, one_in(random, 16) ? anima_opacity_slot(model) + 1
                                                         : model->param_count);
}

static void set_drive(anima_avatar *avatar, anima_random *random)
{
    anima_value values[6];
    anima_drive_update update = {.settings = ANIMA_DEFAULT_DRIVE, .values = values};
    update.source = sources[anima_random_below(random, ANIMA_COUNT(sources))];
    update.value_count = 1 + anima_random_below(random, ANIMA_COUNT(values));
    for (uint32_t i = 0; i < update.value_count; i++) {
        values[i].slot = any_slot(avatar->model, random);
        values[i].value = 3 * (float)anima_random_unit(random) - 1;
    }
    if (one_in(random, 3))
        update.settings.blend = one_in(random, 2) ? ANIMA_ADD : ANIMA_MULTIPLY;
    update.settings.weight = any_weight(random);
    update.settings.pin = one_in(random, 5);
    update.settings.smoothing = any_fade(random) / 4;
    update.settings.ttl = any_fade(random);
    update.settings.fade = any_fade(random);
    anima_error err;
    assert_ok(anima_drive_set(avatar, &update, &err));
}

static void release_drives(anima_avatar *avatar, anima_random *random)
{
    uint32_t slot = any_slot(avatar->model, random);
    const char *source = one_in(random, 2) ? sources[0] : NULL;
    anima_slots one = {&slot, 1}, *only = one_in(random, 2) ? &one : NULL;
    anima_drive_release(avatar, source, only, any_fade(random));
}

static void start_overlay(anima_avatar *avatar, anima_random *random)
{
    const anima_model *model = avatar->model;
    anima_play_request request = ANIMA_DEFAULT_PLAY;
    request.overlay = true;
    request.additive = one_in(random, 8);
    request.layer = one_in(random, 4);
    request.loop = one_in(random, 2);
    request.ending = (anima_ending)anima_random_below(random, ANIMA_END_YIELD + 1);
    request.speed = 1 + anima_random_below(random, 8);
    request.weight = any_weight(random);
    request.fade_in = any_fade(random);
    request.fade_out = any_fade(random);
    start_motion(avatar, model->clips[anima_random_below(random, model->clip_count)].name, request);
}

static void set_layer(anima_avatar *avatar, anima_random *random)
{
    uint32_t slot = anima_random_below(random, avatar->model->param_count);
    anima_layer layer = {.index = one_in(random, 2), .mask_params = {&slot, 1}};
    layer.weight = any_weight(random);
    layer.masked = one_in(random, 3);
    anima_error err;
    assert_ok(anima_layer_tween_to(avatar, &layer, (anima_transition){.duration = any_fade(random)},
                                   &err));
}

void performer_command(anima_avatar *avatar, anima_random random)
{
    uint32_t pick = anima_random_below(&random, 32);
    if (pick < 14)
        set_drive(avatar, &random);
    else if (pick < 19)
        release_drives(avatar, &random);
    else if (pick < 28)
        start_overlay(avatar, &random);
    else if (pick < 31)
        anima_play_stop(avatar, (anima_play_choice){.layer = pick % 2}, any_fade(&random));
    else
        set_layer(avatar, &random);
}

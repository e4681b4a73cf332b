#include "tests/support/crowd.h"

#include <stdio.h>
#include <stdlib.h>

#define CROSS_FADE_SECONDS 2

static anima_error err;

static void must(anima_status status)
{
    if (status == ANIMA_OK)
        return;
    fprintf(stderr, "%s\n", err.message);
    exit(1);
}

anima_model *crowd_load(const char *path)
{
    static const char *const anywhere[] = {"/"};
    anima_files files = {.roots = anywhere, .root_count = 1};
    anima_model *model;
    must(path ? anima_import_model(&files, path, "model", &model, &err)
              : anima_import_demo(&model, &err));
    return model;
}

static float between(crowd *c, float low, float high)
{
    return low + (high - low) * (float)anima_random_unit(&c->random);
}

static const char *any_clip(crowd *c)
{
    return c->model->clips[anima_random_below(&c->random, c->model->clip_count)].name;
}

static void take_turn(crowd *c, anima_avatar *avatar, const char *motion)
{
    anima_play_request request = ANIMA_DEFAULT_PLAY;
    must(anima_avatar_playlist(avatar, motion, NULL, &request.playlist, &err));
    request.loop = true;
    request.time = between(c, 0, 10);
    if (c->model->rig.joint_count > 0)
        request.fade_in = request.fade_out = CROSS_FADE_SECONDS;
    const anima_play *play;
    must(anima_play_start(avatar, &request, &play, &err));
    float x = between(c, -1, 1);
    anima_look_at(avatar, x, between(c, -1, 1));
}

static void admit(crowd *c)
{
    const anima_model *model = c->model;
    char name[16];
    snprintf(name, sizeof name, "a%u", c->count);
    anima_spawn spawn = {name,           model->name,     .blink = true,
                         .breath = true, .physics = true, .pose = true};
    anima_avatar *avatar;
    must(anima_world_spawn(c->world, &spawn, &avatar, &err));
    c->avatars[c->count++] = avatar;
    take_turn(c, avatar, model->idle ? model->idle : any_clip(c));

    anima_lipsync_settings lips = avatar->lipsync.settings;
    lips.level = between(c, 0.1F, 1);
    must(anima_lipsync_set(avatar, lips, NULL, &err));
    if (model->expression_count > 0) {
        uint32_t pick = anima_random_below(&c->random, model->expression_count);
        must(anima_expression_set(
            avatar, &(anima_expression_request){&model->expressions[pick], 1, ANIMA_UNSET}, &err));
    }
}

crowd crowd_gather(anima_model *model, uint32_t count, anima_world_config config)
{
    crowd c = {.model = model, .avatars = calloc(count, sizeof(anima_avatar *))};
    config.rate = CROWD_RATE;
    config.limits = ANIMA_DEFAULT_LIMITS;
    must(c.avatars ? ANIMA_OK : anima_no_memory(&err));
    must(model->clip_count ? ANIMA_OK
                           : anima_fail(&err, ANIMA_BAD_FILE, "the model has no motions"));
    must(anima_world_new(&config, &c.world, &err));
    must(anima_world_put_model(c.world, model, &err));
    for (uint64_t tick = 1; tick <= CROWD_RATE; tick++) {
        while (c.count < count * tick / CROWD_RATE)
            admit(&c);
        anima_world_step(c.world);
    }
    c.first_tick = anima_world_tick(c.world);
    return c;
}

void crowd_step(crowd *c)
{
    uint64_t seconds_a_round = c->model->rig.joint_count > 0 ? CROSS_FADE_SECONDS : 10;
    uint64_t ticks = (uint64_t)(anima_world_tick(c->world) - c->first_tick) + 1;
    /* A prime stride scatters the turns over the blocks, as players' random commands would. */
    for (; c->turns < ticks * c->count / (seconds_a_round * CROWD_RATE); c->turns++)
        take_turn(c, c->avatars[c->turns * 7919 % c->count], any_clip(c));
    anima_world_step(c->world);
}

void crowd_free(crowd *c)
{
    anima_world_free(c->world);
    free(c->avatars);
}

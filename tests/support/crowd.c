#include "tests/support/crowd.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CROSS_FADE_SECONDS 2
#define SMOOTHING_SECONDS 0.04 /* what a tracker has by default */

static anima_error err;

static void must(anima_status status)
{
    if (status == ANIMA_OK)
        return;
    fprintf(stderr, "%s\n", err.message);
    exit(1);
}

static anima_model *load(const char *path, const char *name)
{
    static const char *const anywhere[] = {"/"};
    anima_files files = {.roots = anywhere, .root_count = 1};
    anima_model *model;
    must(path ? anima_import_model(&files, path, name, &model, &err)
              : anima_import_demo(&model, &err));
    return model;
}

anima_model *crowd_load(const char *path)
{
    return load(path, "model");
}

anima_model *crowd_load_lender(const char *path)
{
    return load(path, "lender");
}

static float between(crowd *c, float low, float high)
{
    return low + (high - low) * (float)anima_random_unit(&c->random);
}

static const char *any_clip(crowd *c)
{
    return c->model->clips[anima_random_below(&c->random, c->model->clip_count)].name;
}

static const char *walk_of(const anima_model *model)
{
    const char *walk = NULL;
    for (uint32_t i = 0; i < model->clip_count; i++) {
        const char *name = model->clips[i].name;
        if ((strstr(name, "walk") || strstr(name, "Walk")) &&
            (!walk || strlen(name) < strlen(walk)))
            walk = name;
    }
    return walk ? walk : model->clips[0].name;
}

static bool runs_every_stage(const crowd *c)
{
    return c->work.kind == CROWD_PLAIN || c->work.kind == CROWD_TRACKED;
}

static bool loops_one_clip(const crowd *c)
{
    return c->work.kind == CROWD_LOOPING || c->work.kind == CROWD_ALIVE;
}

static void loop(crowd *c, anima_avatar *avatar, const char *motion, anima_play_request request)
{
    const char *from = c->work.lender ? c->work.lender->name : NULL;
    must(anima_avatar_playlist(avatar, motion, from, &request.playlist, &err));
    request.loop = true;
    request.time = between(c, 0, 10);
    const anima_play *play;
    must(anima_play_start(avatar, &request, &play, &err));
}

static void look_aside(crowd *c, anima_avatar *avatar)
{
    float x = between(c, -1, 1);
    anima_look_at(avatar, x, between(c, -1, 1));
}

static void take_turn(crowd *c, anima_avatar *avatar, const char *motion)
{
    anima_play_request request = ANIMA_DEFAULT_PLAY;
    if (c->model->rig.joint_count > 0)
        request.fade_in = request.fade_out = CROSS_FADE_SECONDS;
    loop(c, avatar, motion, request);
    if (runs_every_stage(c))
        look_aside(c, avatar);
}

static void find_face(crowd *c)
{
    static const char *const ids[CROWD_FACE_PARAMS] = {
        "ParamAngleX",     "ParamAngleY",     "ParamAngleZ",     "ParamEyeLOpen",
        "ParamEyeROpen",   "ParamEyeBallX",   "ParamEyeBallY",   "ParamBrowLY",
        "ParamBrowRY",     "ParamMouthForm",  "ParamMouthOpenY", "ParamBodyAngleX",
        "ParamBodyAngleY", "ParamBodyAngleZ",
    };
    for (size_t i = 0; i < ANIMA_COUNT(ids); i++) {
        uint32_t slot = anima_model_param(c->model, ids[i]);
        if (slot != ANIMA_NO_SLOT)
            c->face[c->face_count++].slot = slot;
    }
    must(c->face_count ? ANIMA_OK
                       : anima_fail(&err, ANIMA_BAD_FILE, "the model has no standard parameters"));
}

/* One random number serves the whole face, so that making the targets costs little beside the
 * command. */
static void drive_face(crowd *c, anima_avatar *avatar)
{
    float share = between(c, 0, 1);
    for (uint32_t i = 0; i < c->face_count; i++) {
        uint32_t slot = c->face[i].slot;
        c->face[i].value = c->model->low[slot] * (1 - share) + c->model->high[slot] * share;
    }
    anima_drive_update update = {.source = "tracker",
                                 .settings = ANIMA_DEFAULT_DRIVE,
                                 .values = c->face,
                                 .value_count = c->face_count};
    update.settings.smoothing = SMOOTHING_SECONDS;
    must(anima_drive_set(avatar, &update, &err));
}

static void start_tracking(crowd *c, anima_avatar *avatar)
{
    anima_play_request request = ANIMA_DEFAULT_PLAY;
    request.overlay = true;
    loop(c, avatar, any_clip(c), request);
    drive_face(c, avatar);
}

static void speak_and_emote(crowd *c, anima_avatar *avatar)
{
    const anima_model *model = c->model;
    anima_lipsync_settings lips = avatar->lipsync.settings;
    lips.level = between(c, 0.1F, 1);
    must(anima_lipsync_set(avatar, lips, NULL, &err));
    if (model->expression_count > 0) {
        uint32_t pick = anima_random_below(&c->random, model->expression_count);
        must(anima_expression_set(
            avatar, &(anima_expression_request){&model->expressions[pick], 1, ANIMA_UNSET}, &err));
    }
}

static anima_avatar *spawn(crowd *c)
{
    char name[16];
    snprintf(name, sizeof name, "a%u", c->count);
    bool all = runs_every_stage(c), alive = c->work.kind == CROWD_ALIVE;
    anima_spawn request = {.name = name,
                           .model = c->model->name,
                           .idle = alive,
                           .blink = all,
                           .breath = all || alive,
                           .physics = all,
                           .pose = all};
    must(anima_world_spawn(c->world, &request, &c->avatars[c->count], &err));
    return c->avatars[c->count++];
}

static void admit(crowd *c)
{
    anima_avatar *avatar = spawn(c);
    if (loops_one_clip(c))
        loop(c, avatar, c->work.clip, ANIMA_DEFAULT_PLAY);
    else
        take_turn(c, avatar, c->model->idle ? c->model->idle : any_clip(c));
    if (runs_every_stage(c))
        speak_and_emote(c, avatar);
    if (c->work.kind == CROWD_TRACKED)
        start_tracking(c, avatar);
    if (c->work.kind == CROWD_ALIVE)
        look_aside(c, avatar);
}

static void prepare_work(crowd *c)
{
    const anima_model *source = c->work.lender ? c->work.lender : c->model;
    if (source->clip_count == 0)
        must(anima_fail(&err, ANIMA_BAD_FILE, "the %s has no motions", source->name));
    if (!loops_one_clip(c) && (c->work.lender || c->work.clip))
        must(anima_fail(&err, ANIMA_BAD_FILE, "this kind of crowd picks its own clips"));
    if (c->work.lender)
        must(anima_world_put_model(c->world, c->work.lender, &err));
    if (loops_one_clip(c) && !c->work.clip)
        c->work.clip = walk_of(source);
    if (c->work.kind == CROWD_TRACKED)
        find_face(c);
}

crowd crowd_gather_for(crowd_work work, anima_model *model, uint32_t count,
                       anima_world_config config)
{
    crowd c = {.model = model, .work = work, .avatars = calloc(count, sizeof(anima_avatar *))};
    config.rate = CROWD_RATE;
    config.limits = ANIMA_DEFAULT_LIMITS;
    must(c.avatars ? ANIMA_OK : anima_no_memory(&err));
    must(anima_world_new(&config, &c.world, &err));
    must(anima_world_put_model(c.world, model, &err));
    prepare_work(&c);
    for (uint64_t tick = 1; tick <= CROWD_RATE; tick++) {
        while (c.count < count * tick / CROWD_RATE)
            admit(&c);
        anima_world_step(c.world);
    }
    c.first_tick = anima_world_tick(c.world);
    return c;
}

crowd crowd_gather(anima_model *model, uint32_t count, anima_world_config config)
{
    return crowd_gather_for((crowd_work){.kind = CROWD_PLAIN}, model, count, config);
}

void crowd_track(crowd *c)
{
    enum { TICKS_APART = CROWD_RATE / CROWD_TRACKER_RATE };
    if (c->work.kind != CROWD_TRACKED)
        return;
    uint32_t first = (uint32_t)(anima_world_tick(c->world) % TICKS_APART);
    for (uint32_t i = first; i < c->count; i += TICKS_APART)
        drive_face(c, c->avatars[i]);
}

static void take_turns(crowd *c)
{
    uint64_t seconds_a_round = c->model->rig.joint_count > 0 ? CROSS_FADE_SECONDS : 10;
    uint64_t ticks = (uint64_t)(anima_world_tick(c->world) - c->first_tick) + 1;
    /* A prime stride scatters the turns over the blocks, as players' random commands would. */
    for (; c->turns < ticks * c->count / (seconds_a_round * CROWD_RATE); c->turns++)
        take_turn(c, c->avatars[c->turns * 7919 % c->count], any_clip(c));
}

void crowd_step(crowd *c)
{
    if (!loops_one_clip(c))
        take_turns(c);
    anima_world_step(c->world);
}

void crowd_free(crowd *c)
{
    anima_world_free(c->world);
    free(c->avatars);
}

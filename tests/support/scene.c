#include "tests/support/scene.h"

#include <stdlib.h>
#include <string.h>

static void note_event(scene *s, const anima_event *event)
{
    /* Times are taken to the microsecond, and without the play's id, which others move on. */
    uint64_t facts[] = {event->kind, (uint64_t)event->tick, event->layer,
                        (uint64_t)llround(event->time * 1e6 + 0.123),
                        (uint64_t)llround(event->clip_time * 1e6 + 0.123)};
    for (size_t i = 0; i < ANIMA_COUNT(facts); i++)
        s->lead_events = anima_random_bits(&(anima_random){s->lead_events ^ facts[i]});
}

static void on_event(void *context, const anima_event *event)
{
    scene *s = context;
    s->counts[event->kind]++;
    assert_true(isfinite(event->time) && isfinite(event->clip_time));
    if (event->kind != ANIMA_MODEL_RELOADED && strcmp(event->avatar->name, "lead") == 0)
        note_event(s, event);
    if (!event->play)
        return;
    assert_in_range(event->play, 1, SCENE_MOST_PLAYS - 1);
    assert_int_equal(s->playing[event->play], event->kind != ANIMA_MOTION_STARTED);
    s->playing[event->play] =
        event->kind != ANIMA_MOTION_FINISHED && event->kind != ANIMA_MOTION_INTERRUPTED;
}

scene *scene_open(double rate, unsigned lanes)
{
    scene *s = calloc(1, sizeof *s);
    if (!s)
        abort();
    anima_world_config config = {.rate = rate,
                                 .limits = ANIMA_DEFAULT_LIMITS,
                                 .lanes = lanes,
                                 .on_event = on_event,
                                 .context = s};
    anima_error err;
    if (anima_world_new(&config, &s->world, &err) != ANIMA_OK) {
        free(s);
        return NULL;
    }
    for (fixture_kind kind = 0; kind < FIXTURE_KINDS; kind++)
        scene_put(s, kind, FIXTURE_ORIGINAL);
    return s;
}

void scene_close(scene *s)
{
    for (anima_avatar *avatar; (avatar = anima_world_first_avatar(s->world));)
        anima_world_remove(s->world, avatar);
    assert_int_equal(s->counts[ANIMA_MOTION_STARTED],
                     s->counts[ANIMA_MOTION_FINISHED] + s->counts[ANIMA_MOTION_INTERRUPTED]);
    assert_int_equal(anima_world_count(s->world).unbound, 0);
    anima_world_free(s->world);
    free(s);
}

void scene_put(scene *s, fixture_kind kind, fixture_version version)
{
    anima_model *model;
    anima_error err;
    if (fixture_load(kind, version, &model, &err) != ANIMA_OK ||
        anima_world_put_model(s->world, model, &err) != ANIMA_OK)
        fail_msg("%s", err.message);
    anima_model_release(model);
}

anima_avatar *scene_spawn(scene *s, const char *name, fixture_kind kind, bool lively)
{
    anima_spawn spawn = {.name = name, .model = fixture_names[kind], .physics = true, .pose = true};
    spawn.idle = spawn.blink = spawn.breath = lively;
    anima_avatar *avatar;
    anima_error err;
    assert_ok(anima_world_spawn(s->world, &spawn, &avatar, &err));
    return avatar;
}

anima_avatar *scene_lead(const scene *s)
{
    return anima_world_find(s->world, "lead");
}

static void assert_same_bits(const anima_avatar *avatar, const char *name, const void *a,
                             const void *b, size_t size)
{
    if (memcmp(a, b, size) != 0)
        fail_msg("%s of %s differs before tick %ld: %.9g and %.9g", name, avatar->model->name,
                 (long)anima_world_tick(avatar->world), *(const float *)a, *(const float *)b);
}

void assert_same_lead(const scene *a, const scene *b)
{
    const anima_avatar *x = scene_lead(a), *y = scene_lead(b);
    const anima_model *model = x->model;
    for (uint32_t i = 0; i < model->param_count; i++) {
        const char *id = model->params[i].id;
        assert_same_bits(x, id, &x->values[i], &y->values[anima_model_param(y->model, id)],
                         sizeof(float));
    }
    for (uint32_t i = 0; i < model->part_count; i++) {
        uint32_t slot = anima_part_slot(y->model, anima_model_part(y->model, model->parts[i].id));
        assert_same_bits(x, model->parts[i].id, &x->values[anima_part_slot(model, i)],
                         &y->values[slot], sizeof(float));
    }
    assert_same_bits(x, "opacity", &x->values[anima_opacity_slot(model)],
                     &y->values[anima_opacity_slot(y->model)], sizeof(float));
    for (uint32_t i = 0; i < model->rig.joint_count; i++) {
        const char *name = model->rig.joints[i].name;
        assert_same_bits(x, name, &x->joints[i], &y->joints[anima_model_joint(y->model, name)],
                         sizeof *x->joints);
    }
    assert_int_equal(x->channels.all.count, y->channels.all.count);
    for (uint32_t i = 0; i < x->channels.all.count; i++)
        assert_same_bits(x, x->channels.all.items[i].name, x->channels.all.items[i].value,
                         y->channels.all.items[i].value, sizeof(float));
    assert_int_equal(x->props.count, y->props.count);
    for (uint32_t i = 0; i < x->props.count; i++)
        assert_same_bits(x, x->props.items[i].settings.name, &x->props.items[i].shown,
                         &y->props.items[i].shown, sizeof(anima_transform));
    anima_place places[] = {anima_place_of(x), anima_place_of(y)};
    assert_same_bits(x, "place", &places[0], &places[1], sizeof *places);
    if (a->lead_events != b->lead_events)
        fail_msg("events of %s differ before tick %ld", model->name,
                 (long)anima_world_tick(a->world));
}

static void assert_sound_transform(const anima_transform *transform)
{
    const float *r = transform->r;
    assert_close(r[0] * r[0] + r[1] * r[1] + r[2] * r[2] + r[3] * r[3], 1, 1e-4);
    for (int axis = 0; axis < 3; axis++)
        assert_true(isfinite(transform->t[axis]) && isfinite(transform->s[axis]));
}

void assert_sound_frame(const anima_avatar *avatar)
{
    const anima_model *model = avatar->model;
    for (uint32_t slot = 0; slot <= anima_opacity_slot(model); slot++) {
        bool is_param = slot < model->param_count;
        assert_true(avatar->values[slot] >= (is_param ? model->params[slot].min : 0));
        assert_true(avatar->values[slot] <= (is_param ? model->params[slot].max : 1));
    }
    for (uint32_t i = 0; i < model->rig.joint_count; i++)
        assert_sound_transform(&avatar->joints[i]);
    for (uint32_t i = 0; i < avatar->props.count; i++)
        assert_sound_transform(&avatar->props.items[i].shown);
    for (uint32_t i = 0; i < avatar->channels.all.count; i++)
        assert_true(isfinite(avatar->channels.all.items[i].value[0]));
}

uint64_t start_motion(anima_avatar *avatar, const char *name, anima_play_request request)
{
    anima_error err;
    const anima_play *play;
    assert_ok(anima_avatar_playlist(avatar, name, NULL, &request.playlist, &err));
    assert_ok(anima_play_start(avatar, &request, &play, &err));
    return play ? play->id : 0;
}

/* Random rigs and clips through the joint kernels, against textbook formulas in doubles. */
#include "core/anima.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

enum { RATE = 60, CLIPS = 4, AVATARS = 19, MOST_JOINTS = 300, MOST_KEYS = 6 };

static anima_error err;
static anima_random dice;

static void must(anima_status status)
{
    if (status != ANIMA_OK)
        fail_msg("%s", err.message);
}

static float between(double low, double high)
{
    return (float)(low + (high - low) * anima_random_unit(&dice));
}

static bool one_in(uint32_t count)
{
    return anima_random_below(&dice, count) == 0;
}

/* Making models ------------------------------------------------------------------------------- */

typedef enum { EVEN, UNEVEN, WILD } scale_kind;

/* `spread` is how far a rotation may stray from none. */
static void any_value(anima_track_path path, scale_kind scales, float spread, float *value)
{
    static const float wild[] = {0, -1, 1e9F, 1e-9F};
    if (path == ANIMA_ROTATION) {
        for (int i = 0; i < 4; i++)
            value[i] = between(-spread, spread) + (float)(i == 3 && spread < 1);
        anima_quat_normalise(value);
        return;
    }
    float even = between(0.9, 1.1);
    bool is_even = scales == EVEN || !one_in(8);
    for (int i = 0; i < 3; i++)
        value[i] = path == ANIMA_TRANSLATION ? between(-1, 1) : is_even ? even : between(0.8, 1.2);
    if (path == ANIMA_SCALE && scales == WILD && one_in(4))
        value[anima_random_below(&dice, 3)] = wild[anima_random_below(&dice, ANIMA_COUNT(wild))];
}

/* Linear or stepped, constant or not, with keys of its own, of which two may be at one time. */
static anima_track any_track(anima_model *model, uint32_t joint, anima_track_path path,
                             scale_kind scales, float spread)
{
    uint32_t width = path == ANIMA_ROTATION ? 4 : 3,
             keys = 1 + anima_random_below(&dice, MOST_KEYS);
    float *times = ANIMA_NEW(&model->arena, float, keys);
    float *values = ANIMA_NEW(&model->arena, float, (size_t)keys *width);
    bool is_constant = one_in(4);
    for (size_t key = 0; key < keys; key++) {
        times[key] = (key ? times[key - 1] : 0) + (float)anima_random_below(&dice, 4) / 16;
        any_value(path, scales, spread, values + key * width);
        if (is_constant)
            memmove(values + key * width, values, width * sizeof *values);
    }
    anima_interpolation how = one_in(5) ? ANIMA_TRACK_STEP : ANIMA_TRACK_LINEAR;
    return (anima_track){
        model->rig.joints[joint].name, ANIMA_TRACK_JOINT, path, how, width, keys, times, values};
}

static void add_joints(anima_model *model, uint32_t count, scale_kind scales)
{
    anima_joint *joints = model->rig.joints = ANIMA_NEW(&model->arena, anima_joint, count);
    for (uint32_t i = 0; i < count; i++) {
        int32_t parent = i % 12 == 0 ? -1 : (int32_t)i - 1;
        while (parent >= 0 && one_in(3))
            parent = joints[parent].parent;
        joints[i] =
            (anima_joint){anima_arena_format(&model->arena, "j%u", i), NULL, parent, .node = i};
        any_value(ANIMA_TRANSLATION, scales, 1, joints[i].rest.t);
        any_value(ANIMA_ROTATION, scales, 1, joints[i].rest.r);
        any_value(ANIMA_SCALE, scales, 1, joints[i].rest.s);
        for (int32_t up = (int32_t)i; up >= 0; up = joints[up].parent)
            joints[up].subtree_end = i + 1;
    }
    model->rig.joint_count = count;
}

/* The first two clips move every part, one by short arcs. The others move some. */
static anima_model *any_model(uint32_t joint_count, scale_kind scales)
{
    anima_model *model = anima_model_new("m", ANIMA_GLTF);
    add_joints(model, joint_count, scales);
    model->clips = ANIMA_NEW(&model->arena, anima_clip, CLIPS);
    for (uint32_t c = 0; c < CLIPS; c++) {
        anima_clip *clip = &model->clips[model->clip_count++];
        *clip =
            (anima_clip){anima_arena_format(&model->arena, "c%u", c), .duration = 1,
                         .tracks = ANIMA_NEW(&model->arena, anima_track, (size_t)3 * joint_count)};
        for (uint32_t part = 0; part < 3 * joint_count; part++)
            if (c < 2 || one_in(2))
                clip->tracks[clip->track_count++] = any_track(
                    model, part / 3, (anima_track_path)(part % 3), scales, c == 0 ? 0.1F : 1);
    }
    must(anima_model_index(model, &err));
    must(anima_model_bake(model, &err));
    return model;
}

/* NULL if this machine lacks the width. */
static anima_world *world_with(anima_model *model, unsigned lanes, anima_avatar **avatars)
{
    anima_world *world;
    anima_world_config config = {RATE, ANIMA_DEFAULT_LIMITS, .lanes = lanes};
    if (anima_world_new(&config, &world, &err) != ANIMA_OK)
        return NULL;
    must(anima_world_put_model(world, model, &err));
    for (int i = 0; i < AVATARS; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "a%d", i);
        must(anima_world_spawn(world, &(anima_spawn){name, "m"}, &avatars[i], &err));
    }
    return world;
}

static void play(anima_avatar *avatar, const anima_clip *clip, anima_play_request request)
{
    must(anima_avatar_playlist(avatar, clip->name, NULL, &request.playlist, &err));
    must(anima_play_start(avatar, &request, &(const anima_play *){NULL}, &err));
}

/* The formulas -------------------------------------------------------------------------------- */

typedef struct {
    double n[4];
} value;

static value widened(const float *numbers, uint32_t width)
{
    value wide = {0};
    for (uint32_t i = 0; i < width; i++)
        wide.n[i] = numbers[i];
    return wide;
}

static value interpolated(anima_track_path path, value a, value b, double share)
{
    double cosine = a.n[0] * b.n[0] + a.n[1] * b.n[1] + a.n[2] * b.n[2] + a.n[3] * b.n[3];
    double angle = path == ANIMA_ROTATION ? acos(fmin(1, fabs(cosine))) : 0;
    double from = angle > 1e-6 ? sin((1 - share) * angle) / sin(angle) : 1 - share;
    double to = angle > 1e-6 ? sin(share * angle) / sin(angle) : share;
    for (int i = 0; i < 4; i++)
        a.n[i] = from * a.n[i] + (path == ANIMA_ROTATION && cosine < 0 ? -to : to) * b.n[i];
    return a;
}

static value sampled(const anima_track *track, double time)
{
    size_t key = 0;
    while (key + 1 < track->key_count && track->times[key + 1] <= time)
        key++;
    value from = widened(track->values + key * track->width, track->width);
    if (key + 1 == track->key_count || time < track->times[key] ||
        track->interpolation == ANIMA_TRACK_STEP)
        return from;
    return interpolated(track->path, from,
                        widened(track->values + (key + 1) * track->width, track->width),
                        (time - track->times[key]) / (track->times[key + 1] - track->times[key]));
}

static value part_of(const anima_transform *transform, anima_track_path path)
{
    if (path == ANIMA_ROTATION)
        return widened(transform->r, 4);
    return widened(path == ANIMA_SCALE ? transform->s : transform->t, 3);
}

static void assert_part(const anima_transform *actual, anima_track_path path, value expected)
{
    value own = part_of(actual, path);
    double apart = 0, opposite = 0;
    for (int i = 0; i < 4; i++) {
        apart = fmax(apart, fabs(own.n[i] - expected.n[i]));
        opposite = fmax(opposite, fabs(own.n[i] + expected.n[i]));
    }
    if (!((path == ANIMA_ROTATION ? fmin(apart, opposite) : apart) < 2e-6))
        fail_msg("path %d is off by %g", path, apart);
}

/* The tests ----------------------------------------------------------------------------------- */

/* Each avatar holds a clip in layer 0, and another at some weight in layer 1. */
static void layers_give_the_slerp_of_their_samples(void **state)
{
    (void)state;
    anima_model *model = any_model(MOST_JOINTS, EVEN);
    anima_avatar *avatars[AVATARS];
    anima_world *world = world_with(model, 0, avatars);
    static value expected[AVATARS][MOST_JOINTS][3];
    for (size_t a = 0; a < AVATARS; a++) {
        for (size_t part = 0; part < 3 * (size_t)MOST_JOINTS; part++)
            expected[a][part / 3][part % 3] =
                part_of(&model->rig.joints[part / 3].rest, (anima_track_path)(part % 3));
        for (uint32_t layer = 0; layer < 2; layer++) {
            const anima_clip *clip = &model->clips[anima_random_below(&dice, CLIPS)];
            anima_play_request request = {.layer = layer,
                                          .priority = ANIMA_PRIORITY_FORCE,
                                          .ending = ANIMA_END_HOLD,
                                          .time = one_in(3) ? anima_random_below(&dice, 16) / 16.0
                                                            : between(0, 1),
                                          .weight = one_in(3) ? 1 : between(0, 1)};
            play(avatars[a], clip, request);
            for (const anima_track *t = clip->tracks; t < clip->tracks + clip->track_count; t++) {
                value *own = &expected[a][anima_model_joint(model, t->id)][t->path];
                *own = interpolated(t->path, *own, sampled(t, request.time), request.weight);
            }
        }
    }
    anima_world_step(world);
    for (size_t a = 0; a < AVATARS; a++)
        for (size_t part = 0; part < 3 * (size_t)MOST_JOINTS; part++)
            assert_part(&avatars[a]->local_joints[part / 3], (anima_track_path)(part % 3),
                        expected[a][part / 3][part % 3]);
    anima_world_free(world);
    anima_model_release(model);
}

static void give_any_play(const anima_model *model, anima_avatar *avatar)
{
    anima_play_request request = ANIMA_DEFAULT_PLAY;
    request.layer = one_in(3);
    request.overlay = one_in(5);
    request.additive = one_in(5);
    request.loop = one_in(2);
    request.weight = one_in(2) ? 1 : between(0, 1);
    request.fade_in = between(0, 0.5);
    request.fade_out = between(0, 0.5);
    play(avatar, &model->clips[anima_random_below(&dice, CLIPS)], request);
}

/* Plays at random, and hands each avatar's frames to `check`. False if there is no such width. */
static bool perform(anima_model *model, unsigned lanes, void (*check)(const anima_avatar *, void *),
                    void *context)
{
    anima_avatar *avatars[AVATARS];
    anima_world *world = world_with(model, lanes, avatars);
    if (!world)
        return false;
    dice.state = 1;
    for (int tick = 0; tick < 40; tick++) {
        for (int i = 0; i < 4; i++)
            give_any_play(model, avatars[anima_random_below(&dice, AVATARS)]);
        anima_world_step(world);
        for (int i = 0; i < AVATARS; i++)
            check(avatars[i], context);
    }
    anima_world_free(world);
    return true;
}

/* anima_rig_to_model_space works in doubles, and rig.c tests it against known matrices. */
static void check_model_space(const anima_avatar *avatar, void *context)
{
    (void)context;
    static anima_affine matrices[MOST_JOINTS];
    static anima_transform expected[MOST_JOINTS];
    const anima_rig *rig = &avatar->model->rig;
    anima_rig_to_model_space(rig, avatar->local_joints, matrices, expected);
    for (uint32_t i = 0; i < rig->joint_count; i++) {
        const anima_transform *own = &avatar->joints[i];
        double turn = 0;
        for (int k = 0; k < 4; k++)
            turn += (double)own->r[k] * expected[i].r[k];
        assert_true(fabs(turn) > 1 - 1e-6);
        for (int k = 0; k < 3; k++) {
            assert_float_equal(own->t[k], expected[i].t[k], 2e-5);
            assert_float_equal(own->s[k], expected[i].s[k], 2e-5);
        }
    }
}

static void model_space_is_the_product_of_matrices(void **state)
{
    (void)state;
    for (scale_kind scales = EVEN; scales <= UNEVEN; scales++) {
        anima_model *model = any_model(45, scales);
        assert_true(perform(model, 0, check_model_space, NULL));
        anima_model_release(model);
    }
}

static void fold_finite_joints(const anima_avatar *avatar, void *hash)
{
    for (uint32_t i = 0; i < avatar->model->rig.joint_count; i++) {
        float numbers[sizeof(anima_transform) / sizeof(float)];
        memcpy(numbers, &avatar->joints[i], sizeof numbers);
        for (size_t k = 0; k < ANIMA_COUNT(numbers); k++) {
            uint32_t bits;
            assert_true(isfinite(numbers[k]));
            memcpy(&bits, &numbers[k], sizeof bits);
            *(uint64_t *)hash = anima_random_bits(&(anima_random){*(uint64_t *)hash ^ bits});
        }
    }
}

static void every_width_gives_the_same_finite_bits(void **state)
{
    (void)state;
    for (scale_kind scales = EVEN; scales <= WILD; scales++) {
        anima_model *model = any_model(scales == EVEN ? 270 : 37, scales);
        uint64_t narrowest = 0;
        assert_true(perform(model, 1, fold_finite_joints, &narrowest));
        for (unsigned lanes = 4; lanes <= 16; lanes *= 2) {
            uint64_t hash = 0;
            if (perform(model, lanes, fold_finite_joints, &hash))
                assert_int_equal(hash, narrowest);
            else
                assert_true(lanes > 4);
        }
        anima_model_release(model);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layers_give_the_slerp_of_their_samples),
        cmocka_unit_test(model_space_is_the_product_of_matrices),
        cmocka_unit_test(every_width_gives_the_same_finite_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

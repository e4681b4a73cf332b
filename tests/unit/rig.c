#include "core/model/rig.h"
#include "core/base/list.h"
#include "core/base/maths.h"
#include "core/base/random.h"
#include "tests/support/close.h"

#define HALF_ROOT 0.70710678F

static float between(anima_random *random, double low, double high)
{
    return (float)(low + (high - low) * anima_random_unit(random));
}

static anima_transform any_transform(anima_random *random)
{
    anima_transform transform;
    for (int i = 0; i < 4; i++)
        transform.r[i] = between(random, -1, 1);
    anima_quat_normalise(transform.r);
    for (int i = 0; i < 3; i++) {
        transform.t[i] = between(random, -2, 2);
        transform.s[i] = between(random, 0.5, 2);
    }
    return transform;
}

static void assert_same_affine(anima_affine actual, anima_affine expected, double tolerance)
{
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            assert_close(actual.m[row][column], expected.m[row][column], tolerance);
}

static void slerp_follows_the_short_arc_at_every_angle(void **state)
{
    (void)state;
    anima_random random = {1};
    for (int round = 0; round < 20000; round++) {
        anima_transform from = any_transform(&random);
        double half = between(&random, 0, round % 2 ? 1.57 : 0.01);
        float share = between(&random, 0, 1), to[4], expected[4], actual[4];
        float sign = round % 3 ? 1 : -1;
        anima_quat_multiply(from.r, FLOATS(0, sign * sin(half), 0, sign * cos(half)), to);
        anima_quat_multiply(from.r, FLOATS(0, sin(half * share), 0, cos(half * share)), expected);
        anima_quat_slerp(from.r, to, share, actual);
        assert_all_close(actual, expected, 4, 1e-6);
        anima_quat_slerp(from.r, to, 0, actual);
        assert_all_close(actual, from.r, 4, 0);
        anima_quat_slerp(from.r, to, 1, actual);
        assert_same_rotation(actual, to, 0);
    }
}

static void splitting_a_matrix_keeps_it_even_when_mirrored_or_flat(void **state)
{
    (void)state;
    anima_random random = {2};
    static const float factors[] = {1, -1, 0};
    for (int round = 0; round < 2700; round++) {
        anima_transform transform = any_transform(&random);
        for (int axis = 0, choice = round; axis < 3; axis++, choice /= 3)
            transform.s[axis] *= factors[choice % 3];
        anima_affine affine = anima_affine_from(&transform);
        anima_transform split = anima_affine_split(&affine);
        assert_same_affine(anima_affine_from(&split), affine, 2e-6);
        assert_true(split.s[1] >= 0 && split.s[2] >= 0);
    }
}

static void an_inverse_undoes_its_matrix_unless_that_is_flat(void **state)
{
    (void)state;
    anima_random random = {3};
    anima_transform transform = any_transform(&random);
    for (int i = 0; i < 3; i++)
        transform.s[i] *= 1e-6F;
    anima_affine affine = anima_affine_from(&transform), inverse;
    assert_true(anima_affine_invert(&affine, &inverse));
    assert_same_affine(anima_affine_multiply(&affine, &inverse), anima_affine_from(&ANIMA_IDENTITY),
                       1e-12);
    transform.s[1] = 0;
    affine = anima_affine_from(&transform);
    assert_false(anima_affine_invert(&affine, &inverse));
}

enum { CHAIN = 60 };

static void pose_chain(const anima_transform *local, uint32_t count, anima_transform *model_space)
{
    anima_joint joints[CHAIN];
    anima_affine scratch[CHAIN];
    for (uint32_t i = 0; i < count; i++)
        joints[i] = (anima_joint){.parent = (int32_t)i - 1, .subtree_end = count};
    anima_rig_to_model_space(&(anima_rig){joints, count}, local, scratch, model_space);
}

static void model_space_is_the_product_of_the_ancestors_matrices(void **state)
{
    (void)state;
    anima_random random = {4};
    for (int round = 0; round < 500; round++) {
        anima_transform local[4], actual[4];
        for (int i = 0; i < 4; i++) {
            local[i] = any_transform(&random);
            if (anima_random_below(&random, 4) > 0)
                local[i].s[1] = local[i].s[2] = local[i].s[0];
            if (anima_random_below(&random, 8) == 0)
                local[i].s[1] *= -1;
        }
        pose_chain(local, 4, actual);
        anima_affine product = anima_affine_from(&ANIMA_IDENTITY);
        for (int i = 0; i < 4; i++) {
            anima_affine own = anima_affine_from(&local[i]);
            product = anima_affine_multiply(&product, &own);
            anima_transform expected = anima_affine_split(&product);
            assert_all_close(actual[i].t, expected.t, 3, 1e-5);
            assert_all_close(actual[i].s, expected.s, 3, 1e-5);
            assert_same_rotation(actual[i].r, expected.r, 1e-6);
        }
    }
}

static void scales_that_overflow_still_give_finite_joints(void **state)
{
    (void)state;
    for (int uneven = 0; uneven < 2; uneven++) {
        anima_transform local[CHAIN], posed[CHAIN];
        for (int i = 0; i < CHAIN; i++)
            local[i] =
                (anima_transform){{1, 2, 3}, {0.6F, 0, 0, 0.8F}, {uneven ? 1 : 1e9F, 1e9F, 1e9F}};
        pose_chain(local, CHAIN, posed);
        for (int i = 0; i < CHAIN; i++)
            for (int axis = 0; axis < 3; axis++)
                assert_true(isfinite(posed[i].t[axis]) && isfinite(posed[i].s[axis]) &&
                            isfinite(posed[i].r[axis] + posed[i].r[3]));
    }
}

static float sample(const anima_track *track, double time)
{
    float value[4];
    anima_track_sample(track, time, value);
    return value[0];
}

static void a_track_holds_its_ends_and_jumps_where_keys_share_a_time(void **state)
{
    (void)state;
    anima_track track = {.path = ANIMA_VECTOR,
                         .interpolation = ANIMA_TRACK_LINEAR,
                         .width = 2,
                         .key_count = 5,
                         .times = FLOATS(1, 2, 2, 3, 11),
                         .values = FLOATS(10, 0, 20, 0, 50, 0, 60, 0, 140, 0)};
    static const float linear[][2] = {{0, 10},    {1.5F, 15}, {2, 50},
                                      {2.5F, 55}, {7, 100},   {99, 140}};
    for (size_t i = 0; i < ANIMA_COUNT(linear); i++)
        assert_close(sample(&track, linear[i][0]), linear[i][1], 0);
    track.interpolation = ANIMA_TRACK_STEP;
    assert_close(sample(&track, 2.999), 50, 0);
    assert_close(sample(&track, 3 - ANIMA_INSTANT / 2), 60, 0);
    assert_close(sample(&track, NAN), 10, 0);
}

static void cubic_tangents_are_scaled_by_the_time_between_keys(void **state)
{
    (void)state;
    /* t^3 from t = 1 to 3. */
    anima_track track = {.path = ANIMA_VECTOR,
                         .interpolation = ANIMA_TRACK_CUBIC,
                         .width = 2,
                         .key_count = 2,
                         .times = FLOATS(1, 3),
                         .values = FLOATS(99, 0, 1, 0, 3, 0, 27, 0, 27, 0, 99, 0)};
    assert_close(sample(&track, 1.5), 3.375, 1e-6);
    assert_close(sample(&track, 4), 27, 0);
}

static void a_product_of_rotations_keeps_steps_and_follows_arcs(void **state)
{
    (void)state;
    anima_track turn = {.path = ANIMA_ROTATION,
                        .interpolation = ANIMA_TRACK_LINEAR,
                        .width = 4,
                        .key_count = 2,
                        .times = FLOATS(0, 2),
                        .values = FLOATS(0, 0, 0, 1, 0, HALF_ROOT, 0, HALF_ROOT)};
    anima_track nod = turn, roll = turn, product;
    nod.values = FLOATS(0, 0, 0, 1, HALF_ROOT, 0, 0, HALF_ROOT);
    roll.interpolation = ANIMA_TRACK_STEP;
    roll.times = FLOATS(0.25F, 0.7F);
    roll.values = FLOATS(0, 0, 0, 1, 0, 0, HALF_ROOT, HALF_ROOT);
    const anima_track *factors[] = {&turn, &roll, &nod};
    anima_arena arena = {0};
    assert_true(anima_track_product(factors, 3, &arena, &product));
    for (int step = 0; step < 2100; step++) {
        float expected[4] = {0, 0, 0, 1}, value[4];
        for (int i = 0; i < 3; i++) {
            anima_track_sample(factors[i], step / 1000.0, value);
            anima_quat_multiply(expected, value, expected);
        }
        anima_track_sample(&product, step / 1000.0, value);
        assert_same_rotation(value, expected, 2e-5);
    }
    anima_arena_free(&arena);
}

static void joint_tracks_bind_by_name_and_list_each_missing_joint_once(void **state)
{
    (void)state;
    anima_joint joints[] = {{.name = "root", .parent = -1}, {.name = "tail"}};
    anima_track tracks[] = {{.id = "wing"},
                            {.id = "tail", .key_count = 1},
                            {.id = "tail", .key_count = 2},
                            {.id = "wing", .path = ANIMA_SCALE},
                            {.id = "root", .target = ANIMA_TRACK_CHANNEL}};
    anima_clip clip = {.tracks = tracks, .track_count = ANIMA_COUNT(tracks)};
    anima_arena arena = {0};
    anima_rig_binding binding;
    anima_error err;
    assert_int_equal(anima_rig_bind(&(anima_rig){joints, 2}, &clip, &arena, &binding, &err),
                     ANIMA_OK);
    assert_int_equal(binding.track_count, 1);
    assert_int_equal(binding.tracks[0].joint, 1);
    assert_int_equal(binding.tracks[0].track.key_count, 1);
    assert_int_equal(binding.unbound_count, 1);
    assert_string_equal(binding.unbound[0], "wing");
    anima_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slerp_follows_the_short_arc_at_every_angle),
        cmocka_unit_test(splitting_a_matrix_keeps_it_even_when_mirrored_or_flat),
        cmocka_unit_test(an_inverse_undoes_its_matrix_unless_that_is_flat),
        cmocka_unit_test(model_space_is_the_product_of_the_ancestors_matrices),
        cmocka_unit_test(scales_that_overflow_still_give_finite_joints),
        cmocka_unit_test(a_track_holds_its_ends_and_jumps_where_keys_share_a_time),
        cmocka_unit_test(cubic_tangents_are_scaled_by_the_time_between_keys),
        cmocka_unit_test(a_product_of_rotations_keeps_steps_and_follows_arcs),
        cmocka_unit_test(joint_tracks_bind_by_name_and_list_each_missing_joint_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* No error builds up over hours and weeks. */
#include "tests/support/scene.h"

enum { LOOPS = 1000, LOOP_SECONDS = 4, MONTH_SECONDS = 30 * 24 * 3600 };

static const anima_transform box_at_start = {{-0.52F, 0.1F, 0.49F}, {0, 0, 0, 1}, {1, 1, 1}};

/* The example arm, starting to carry its box. */
static scene *open_arm(double rate, bool sampled)
{
    scene *s = scene_open(rate, 0);
    anima_files files = {.roots = (const char *[]){"config/examples"}, .root_count = 1};
    anima_model *model;
    anima_error err;
    const char *name = fixture_names[FIXTURE_SOLID];
    assert_ok(anima_import_model(&files, "config/examples/arm/arm.gltf", name, &model, &err));
    assert_ok(anima_world_put_model(s->world, model, &err));
    anima_avatar *arm = scene_spawn(s, "lead", FIXTURE_SOLID, false);
    anima_prop_settings box = {"box",  box_at_start, anima_model_joint(model, "hand"),
                               "grip", 0.5,          sampled};
    anima_model_release(model);
    assert_ok(anima_prop_add(arm, &box, &err));
    assert_ok(anima_channel_watch(arm, "grip", 0.5, &err));
    anima_play_request request = ANIMA_DEFAULT_PLAY;
    request.loop = true;
    start_motion(arm, "Carry", request);
    return s;
}

static void run_for(scene *s, int seconds)
{
    for (int left = seconds * (int)anima_world_settings(s->world)->rate; left > 0; left--)
        anima_world_step(s->world);
}

static const anima_transform *box_of(const scene *s)
{
    return &scene_lead(s)->props.items[0].shown;
}

static void assert_box_is_back(const scene *s)
{
    assert_int_equal(s->counts[ANIMA_CHANNEL_RISE], 2 * LOOPS);
    assert_all_close(box_of(s)->t, box_at_start.t, 3, 1e-4);
    assert_same_rotation(box_of(s)->r, box_at_start.r, 1e-4);
    assert_all_close(box_of(s)->s, box_at_start.s, 3, 1e-4);
}

static void seek_to(scene *s, double time)
{
    uint32_t changed;
    anima_error err;
    assert_ok(anima_play_seek(scene_lead(s), (anima_play_choice){0}, time, &changed, &err));
    anima_world_step(s->world);
}

static void the_box_is_in_its_place_after_a_thousand_loops_at_any_rate(void **state)
{
    (void)state;
    static const double rates[] = {24, 60, 144};
    for (size_t i = 0; i < ANIMA_COUNT(rates); i++) {
        scene *s = open_arm(rates[i], false);
        run_for(s, LOOPS * LOOP_SECONDS);
        assert_box_is_back(s);
        scene_close(s);
    }
}

/* Even in the tick that starts the play, when it has yet to fade in. */
static void the_box_is_in_its_place_after_one_seek(void **state)
{
    (void)state;
    for (int ticks_before = 0; ticks_before <= 40; ticks_before += 10) {
        scene *s = open_arm(60, false);
        for (int tick = 0; tick < ticks_before; tick++)
            anima_world_step(s->world);
        seek_to(s, LOOPS * LOOP_SECONDS);
        assert_box_is_back(s);
        seek_to(s, LOOPS * LOOP_SECONDS + 2);
        assert_all_close(box_of(s)->t, FLOATS(0.49F, 0.1F, 0.52F), 3, 1e-4);
        scene_close(s);
    }
}

static void a_sampled_box_drifts(void **state)
{
    (void)state;
    scene *s = open_arm(24, true);
    run_for(s, 100 * LOOP_SECONDS);
    const float *t = box_of(s)->t, *start = box_at_start.t;
    assert_true(fabsf(t[0] - start[0]) + fabsf(t[1] - start[1]) + fabsf(t[2] - start[2]) > 0.01F);
    scene_close(s);
}

/* Its motion runs C from -5 to 5 in 1.1 s, and it blinks every 4.013 s. */
static void a_loop_and_the_blinks_are_as_exact_after_a_month(void **state)
{
    (void)state;
    scene *s = scene_open(1, 0);
    anima_avatar *lead = scene_spawn(s, "lead", FIXTURE_FLAT, false);
    anima_error err;
    anima_physics_set(lead, (anima_physics){0});
    uint32_t c = anima_model_param(lead->model, "C"), a = anima_model_param(lead->model, "A");
    anima_blink_settings blink = lead->blink.settings;
    blink.automatic = true;
    blink.yields = false;
    blink.mean = 3.713;
    blink.max_deviation = 0;
    assert_ok(anima_layer_set(lead, &(anima_layer){0, 1, NULL, true, {&c, 1}}, &err));
    assert_ok(anima_blink_set(lead, &blink, &(anima_slots){&a, 1}, &err));
    anima_play_request request = ANIMA_DEFAULT_PLAY;
    request.loop = true;
    start_motion(lead, "Two", request);

    int64_t blinks = 0;
    for (int64_t second = 0; second <= MONTH_SECONDS; second++) {
        anima_world_step(s->world);
        blinks += lead->values[a] == 0;
        if (second > 60 && second < MONTH_SECONDS - 60)
            continue;
        assert_close(lead->values[c], -5 + 10 * (double)(second * 10 % 11) / 11, 1e-5);
        assert_int_equal(s->counts[ANIMA_MOTION_LOOPED], second * 10 / 11);
        assert_int_equal(blinks, (second * 1000 + 200) / 4013);
    }
    scene_close(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_box_is_in_its_place_after_a_thousand_loops_at_any_rate),
        cmocka_unit_test(the_box_is_in_its_place_after_one_seek),
        cmocka_unit_test(a_sampled_box_drifts),
        cmocka_unit_test(a_loop_and_the_blinks_are_as_exact_after_a_month),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

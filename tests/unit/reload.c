/* Swapping a model under live avatars. */
#include "tests/support/random_commands.h"
#include "tests/support/scene.h"

/* One avatar is reloaded again and again, and its twin never. */
static void assert_reloads_change_nothing(bool reorder)
{
    for (unsigned seed = 0; seed < 24; seed++) {
        scene *steady = scene_open(60, 0), *reloaded = scene_open(60, 0);
        scene_spawn(steady, "lead", seed % FIXTURE_KINDS, true);
        scene_spawn(reloaded, "lead", seed % FIXTURE_KINDS, true);
        anima_random random = {seed};
        for (anima_tick tick = 0; tick < (anima_tick)2 * RANDOM_COMMAND_CYCLE; tick++) {
            uint64_t command_seed = random_command_due(&random, tick);
            if (command_seed)
                assert_int_equal(random_command_give(scene_lead(steady), command_seed),
                                 random_command_give(scene_lead(reloaded), command_seed));
            if (anima_random_below(&random, 20) == 0)
                scene_put(reloaded, anima_random_below(&random, FIXTURE_KINDS),
                          reorder && tick % 2 ? FIXTURE_REORDERED : FIXTURE_ORIGINAL);
            anima_world_step(steady->world);
            anima_world_step(reloaded->world);
            assert_same_lead(steady, reloaded);
        }
        assert_true(reloaded->counts[ANIMA_MODEL_RELOADED] > 0);
        scene_close(steady);
        scene_close(reloaded);
    }
}

static void reloading_an_unchanged_model_changes_no_later_frame(void **state)
{
    (void)state;
    assert_reloads_change_nothing(false);
}

static void every_kind_of_state_follows_its_name_to_a_new_place(void **state)
{
    (void)state;
    assert_reloads_change_nothing(true);
}

static float value_of(const scene *s, const char *id)
{
    return scene_lead(s)->values[anima_model_param(scene_lead(s)->model, id)];
}

static void what_is_gone_is_dropped_and_the_rest_is_kept(void **state)
{
    (void)state;
    scene *s = scene_open(60, 0);
    anima_avatar *lead = scene_spawn(s, "lead", FIXTURE_FLAT, false);
    anima_error err;
    anima_value values[] = {{anima_model_param(lead->model, "C"), 7},
                            {anima_model_param(lead->model, "B"), 5}};
    assert_ok(anima_store_set(lead, values, 2, (anima_transition){0}, &err));
    assert_ok(anima_store_save(lead, "copy", NULL, &err));
    assert_ok(anima_store_reset(lead, NULL, (anima_transition){0}, &err));
    for (uint32_t i = 0; i < lead->model->expression_count; i++)
        assert_ok(anima_expression_add(
            lead, &(anima_expression_request){&lead->model->expressions[i], 1}, &err));
    anima_play_request overlay = ANIMA_DEFAULT_PLAY;
    overlay.overlay = true;
    uint64_t play = start_motion(lead, "Three", overlay);
    anima_world_step(s->world);
    assert_close(value_of(s, "B"), -4, 0);

    scene_put(s, FIXTURE_FLAT, FIXTURE_REDUCED);
    assert_false(s->playing[play]);
    assert_int_equal(s->counts[ANIMA_MOTION_INTERRUPTED], 1);
    assert_ok(anima_store_restore(scene_lead(s), "copy", NULL, (anima_transition){0}, &err));
    anima_world_step(s->world);
    assert_close(value_of(s, "A"), 1 + 2, 0);
    assert_close(value_of(s, "B"), 5, 0);
    scene_close(s);
}

static void a_prop_whose_joint_is_gone_stays_where_it_was(void **state)
{
    (void)state;
    scene *s = scene_open(60, 0);
    anima_avatar *lead = scene_spawn(s, "lead", FIXTURE_SOLID, false);
    anima_error err;
    anima_prop_settings shoe = {"shoe", ANIMA_IDENTITY, anima_model_joint(lead->model, "foot")};
    assert_ok(anima_prop_add(lead, &shoe, &err));
    anima_world_step(s->world);
    scene_put(s, FIXTURE_SOLID, FIXTURE_REDUCED);
    start_motion(scene_lead(s), "Two", ANIMA_DEFAULT_PLAY);
    for (int tick = 0; tick < 30; tick++)
        anima_world_step(s->world);
    assert_all_close(scene_lead(s)->props.items[0].shown.t, FLOATS(0, -1, 0), 3, 0);
    scene_close(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reloading_an_unchanged_model_changes_no_later_frame),
        cmocka_unit_test(every_kind_of_state_follows_its_name_to_a_new_place),
        cmocka_unit_test(what_is_gone_is_dropped_and_the_rest_is_kept),
        cmocka_unit_test(a_prop_whose_joint_is_gone_stays_where_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

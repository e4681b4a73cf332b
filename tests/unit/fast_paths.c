/* What a tick learns to skip changes no frame. This uses the demo, since the fixtures are never
 * plain. */
#include "core/runtime/avatar_pool.h"
#include "tests/support/crowd.h"
#include "tests/support/performer.h"
#include "tests/support/scene.h"

enum { SEEDS = 16, TICKS = 3000, TICKS_PER_COMMAND = 90 };

static scene *open_with_demo(anima_model *demo, bool idle)
{
    scene *s = scene_open(60, 0);
    anima_spawn spawn = {.name = "lead", .model = demo->name, .idle = idle, .pose = true};
    anima_avatar *avatar;
    anima_error err;
    assert_ok(anima_world_put_model(s->world, demo, &err));
    assert_ok(anima_world_spawn(s->world, &spawn, &avatar, &err));
    return s;
}

/* Changes something that the block keeps a copy of in its hot state. */
static void change_hot_state(anima_avatar *avatar, anima_random random, double seconds)
{
    const anima_model *model = avatar->model;
    float amount = (float)anima_random_unit(&random);
    anima_expression_request wear = {
        &model->expressions[anima_random_below(&random, model->expression_count)], 1, seconds,
        .duration = anima_random_below(&random, 2)};
    anima_error err;
    switch (anima_random_below(&random, 7)) {
    case 0:
        anima_look_at(avatar, amount, -amount);
        break;
    case 1:
        assert_ok(anima_lipsync_set(avatar, (anima_lipsync_settings){true, amount, 1}, NULL, &err));
        break;
    case 2:
        assert_ok(anima_breath_set(avatar, !avatar->breath.enabled, NULL, 0, &err));
        break;
    case 3:
        anima_blink_now(avatar);
        break;
    case 4:
        assert_ok(anima_expression_set(avatar, &wear, &err));
        break;
    case 5:
        assert_ok(anima_expression_add(avatar, &wear, &err));
        break;
    default:
        anima_expression_clear(avatar, NULL, seconds);
    }
}

static void give_command(anima_avatar *avatar, anima_random random)
{
    static const char *const motions[] = {"Idle", "Wave", "Nod"};
    const anima_model *model = avatar->model;
    double seconds = 0.3 * anima_random_below(&random, 3);
    anima_transition transition = {.duration = seconds};
    anima_value values[] = {{anima_random_below(&random, model->param_count), 0.5F},
                            {anima_part_slot(model, 0), (float)anima_random_unit(&random)}};
    anima_play_request request = {
        .priority = ANIMA_PRIORITY_FORCE, .weight = 1, .fade_in = seconds, .fade_out = seconds};
    request.loop = anima_random_below(&random, 2);
    request.speed = 1 + anima_random_below(&random, 4);
    anima_error err;
    switch (anima_random_below(&random, 9)) {
    case 0:
        assert_ok(anima_store_set(avatar, values, ANIMA_COUNT(values), transition, &err));
        break;
    case 1:
        assert_ok(anima_store_reset(avatar, NULL, transition, &err));
        break;
    case 2:
        anima_play_stop(avatar, (anima_play_choice){0}, seconds);
        break;
    case 3:
    case 4:
    case 5:
        change_hot_state(avatar, random, seconds);
        break;
    default:
        start_motion(avatar, motions[anima_random_below(&random, ANIMA_COUNT(motions))], request);
    }
}

static void leave_fast_paths(anima_avatar *avatar)
{
    anima_mark_dirty(avatar);
    avatar->block->steady = avatar->block->posed = 0;
}

static void an_avatar_left_alone_matches_one_that_is_worked_out_afresh(void **state)
{
    (void)state;
    anima_model *demo = crowd_load(NULL);
    unsigned steady = 0, posed = 0, rested = 0, posed_and_tracked = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        scene *quick = open_with_demo(demo, seed % 2), *thorough = open_with_demo(demo, seed % 2);
        anima_random random = {seed};
        bool is_tracked = seed >= SEEDS / 2;
        for (anima_tick tick = 0; tick < TICKS; tick++) {
            if (anima_random_below(&random, TICKS_PER_COMMAND) == 0) {
                anima_random command = {anima_random_bits(&random)};
                give_command(scene_lead(quick), command);
                give_command(scene_lead(thorough), command);
            }
            if (is_tracked && anima_random_below(&random, TICKS_PER_COMMAND / 3) == 0) {
                anima_random command = {anima_random_bits(&random)};
                performer_command(scene_lead(quick), command);
                performer_command(scene_lead(thorough), command);
            }
            leave_fast_paths(scene_lead(thorough));
            anima_world_step(quick->world);
            anima_world_step(thorough->world);
            assert_same_lead(quick, thorough);
            const anima_block *block = scene_lead(quick)->block;
            steady += block->steady != 0;
            posed += block->posed != 0;
            rested += block->rested;
            posed_and_tracked += (block->posed & block->holding & block->overlaid) != 0;
        }
        scene_close(quick);
        scene_close(thorough);
    }
    anima_model_release(demo);
    assert_true(steady > 1000 && posed > 1000 && rested > 1000 && posed_and_tracked > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_avatar_left_alone_matches_one_that_is_worked_out_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

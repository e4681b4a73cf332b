/* A world that jumps ahead while it has avatars. The scene checks that each play ends once. */
#include "tests/support/random_commands.h"
#include "tests/support/scene.h"

enum { MOST_EVENTS_A_LAP = 8 };

static const anima_tick gaps[] = {1, 37, 200, 60L * 86400 * 30};

static void step(scene *s, anima_tick ticks)
{
    while (ticks-- > 0)
        anima_world_step(s->world);
}

static void skip_ticks(scene *s, anima_tick ticks)
{
    anima_world_skip_to(s->world, anima_world_tick(s->world) + ticks);
}

static void a_loop_stays_in_phase(void **state)
{
    (void)state;
    for (fixture_kind kind = 0; kind < FIXTURE_KINDS; kind++) {
        scene *both[] = {scene_open(60, 0), scene_open(60, 0)};
        anima_play_request loop = ANIMA_DEFAULT_PLAY;
        loop.loop = true;
        for (int i = 0; i < 2; i++) {
            start_motion(scene_spawn(both[i], "lead", kind, false), "Two", loop);
            step(both[i], 10);
        }
        step(both[0], 1000);
        skip_ticks(both[1], 1000);
        uint64_t laps = both[0]->counts[ANIMA_MOTION_LOOPED];
        uint32_t slot = anima_model_param(scene_lead(both[0])->model, "C");
        for (int tick = 0; tick < 200; tick++) {
            step(both[0], 1);
            step(both[1], 1);
            assert_close(scene_lead(both[1])->values[slot], scene_lead(both[0])->values[slot], 0);
        }
        assert_int_equal(both[1]->counts[ANIMA_MOTION_LOOPED],
                         both[0]->counts[ANIMA_MOTION_LOOPED] - laps);
        scene_close(both[0]);
        scene_close(both[1]);
    }
}

static void a_play_that_ran_out_ends_once_and_leaves_its_last_pose(void **state)
{
    (void)state;
    scene *s = scene_open(60, 0);
    anima_avatar *lead = scene_spawn(s, "lead", FIXTURE_FLAT, false);
    start_motion(lead, "One", ANIMA_DEFAULT_PLAY);
    step(s, 5);
    skip_ticks(s, 500);
    step(s, 1);
    assert_int_equal(s->counts[ANIMA_MOTION_FINISHED], 1);
    assert_int_equal(s->counts[ANIMA_MOTION_EVENT], 0);
    assert_int_equal(lead->plays.count, 0);
    assert_close(lead->values[anima_model_param(lead->model, "A")], 3, 1e-4);
    scene_close(s);
}

static void a_blink_that_was_missed_is_not_made_up_for(void **state)
{
    (void)state;
    scene *s = scene_open(60, 0);
    anima_avatar *lead = scene_spawn(s, "lead", FIXTURE_FLAT, true);
    step(s, 1);
    skip_ticks(s, 6000);
    step(s, 1);
    assert_false(lead->blink.begun);
    int waited = 0;
    for (; !lead->blink.begun && waited < 6000; waited++)
        step(s, 1);
    assert_in_range(waited, 20, 5999);
    scene_close(s);
}

static uint64_t passing_events(const scene *s)
{
    return s->counts[ANIMA_MOTION_LOOPED] + s->counts[ANIMA_MOTION_EVENT] +
           s->counts[ANIMA_CHANNEL_RISE] + s->counts[ANIMA_CHANNEL_FALL];
}

/* That its plays touch, rounded up. */
static uint64_t laps_in_a_tick(const anima_avatar *avatar)
{
    uint64_t laps = 0;
    for (uint32_t i = 0; i < avatar->plays.count; i++) {
        const anima_play *play = &avatar->plays.items[i];
        laps += 1 + (play->loop ? (uint64_t)(play->speed / 60 / play->length) : 0);
    }
    return laps;
}

static void no_skip_brings_a_flood_or_an_unsound_frame(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 12; seed++) {
        scene *s = scene_open(60, 0);
        anima_avatar *lead = scene_spawn(s, "lead", seed % FIXTURE_KINDS, true);
        anima_random random = {seed};
        for (int round = 0; round < 200; round++) {
            for (int i = 0; i < 5; i++)
                random_command_give(lead, anima_random_bits(&random));
            step(s, anima_random_below(&random, 4));
            uint64_t before = passing_events(s), laps = laps_in_a_tick(lead);
            skip_ticks(s, gaps[anima_random_below(&random, ANIMA_COUNT(gaps))]);
            step(s, 1);
            assert_in_range(passing_events(s) - before, 0, MOST_EVENTS_A_LAP * (laps + 1));
            assert_sound_frame(lead);
        }
        scene_close(s);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_stays_in_phase),
        cmocka_unit_test(a_play_that_ran_out_ends_once_and_leaves_its_last_pose),
        cmocka_unit_test(a_blink_that_was_missed_is_not_made_up_for),
        cmocka_unit_test(no_skip_brings_a_flood_or_an_unsound_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

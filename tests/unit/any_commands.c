/* What holds for any sequence of commands. The scene itself checks that each play ends once. */
#include "tests/support/random_commands.h"
#include "tests/support/scene.h"

#include <stdio.h>

enum { SEEDS = 6, TICKS = 4 * RANDOM_COMMAND_CYCLE, CROWD = 37 };

static double rate_for(unsigned seed)
{
    return (const double[]){60, 24, 144}[seed % 3];
}

static void frames_stay_finite_and_in_range_and_each_play_ends_once(void **state)
{
    (void)state;
    uint64_t counts[ANIMA_CHANNEL_FALL + 1] = {0};
    for (unsigned seed = 0; seed < 2 * SEEDS; seed++) {
        scene *s = scene_open(rate_for(seed), 0);
        scene_spawn(s, "lead", seed % FIXTURE_KINDS, true);
        anima_random random = {seed};
        for (anima_tick tick = 0; tick < TICKS; tick++) {
            for (uint32_t n = anima_random_below(&random, 3); n > 0; n--)
                random_command_give(scene_lead(s), anima_random_bits(&random));
            if (anima_random_below(&random, 100) == 0)
                scene_put(s, anima_random_below(&random, FIXTURE_KINDS),
                          anima_random_below(&random, FIXTURE_VERSIONS));
            anima_world_step(s->world);
            assert_sound_frame(scene_lead(s));
        }
        for (size_t kind = 0; kind < ANIMA_COUNT(counts); kind++)
            counts[kind] += s->counts[kind];
        scene_close(s);
    }
    for (size_t kind = ANIMA_MOTION_STARTED; kind <= ANIMA_MOTION_EVENT; kind++)
        assert_true(counts[kind] > 100);
    assert_true(counts[ANIMA_CHANNEL_RISE] > 100 && counts[ANIMA_CHANNEL_FALL] > 100);
}

/* Gives both leads the same commands, and the second scene's other avatars ones of their own.
 * Closes both scenes, and returns for how many ticks the first lead rested. */
static unsigned compare(scene *a, scene *b, unsigned seed)
{
    unsigned rested = 0;
    anima_random random = {seed}, others = {~seed};
    for (anima_tick tick = 0; tick < TICKS; tick++) {
        uint64_t command_seed = random_command_due(&random, tick);
        if (command_seed)
            assert_int_equal(random_command_give(scene_lead(a), command_seed),
                             random_command_give(scene_lead(b), command_seed));
        for (anima_avatar *other = anima_world_first_avatar(b->world); other; other = other->next)
            if (other != scene_lead(b) && anima_random_below(&others, 16) == 0)
                random_command_give(other, anima_random_bits(&others));
        anima_world_step(a->world);
        anima_world_step(b->world);
        assert_same_lead(a, b);
        rested += anima_world_count(a->world).resting;
    }
    scene_close(a);
    scene_close(b);
    return rested;
}

/* Alone it rests in each lull, while in the crowd its neighbours keep it awake. */
static void an_avatar_gives_the_same_bits_alone_as_in_a_crowd(void **state)
{
    (void)state;
    unsigned rested[FIXTURE_KINDS] = {0};
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        fixture_kind kind = seed % FIXTURE_KINDS;
        scene *alone = scene_open(rate_for(seed), 0), *crowded = scene_open(rate_for(seed), 0);
        scene_spawn(alone, "lead", kind, true);
        for (unsigned i = 0; i < CROWD; i++) {
            char name[16];
            (void)snprintf(name, sizeof name, "extra%u", i);
            scene_spawn(crowded, i == seed * 7 % CROWD ? "lead" : name, kind, true);
        }
        rested[kind] += compare(alone, crowded, seed);
    }
    assert_true(rested[FIXTURE_FLAT] > 100 && rested[FIXTURE_SOLID] > 100);
}

static void every_vector_width_gives_the_same_bits(void **state)
{
    (void)state;
    for (unsigned lanes = 4; lanes <= 16; lanes *= 2) {
        for (unsigned seed = 0; seed < SEEDS; seed++) {
            scene *wide = scene_open(rate_for(seed), lanes);
            assert_true(wide || lanes > 4);
            if (!wide)
                break;
            scene *narrow = scene_open(rate_for(seed), 1);
            scene_spawn(narrow, "lead", seed % FIXTURE_KINDS, true);
            scene_spawn(wide, "lead", seed % FIXTURE_KINDS, true);
            compare(narrow, wide, seed + lanes * SEEDS);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_stay_finite_and_in_range_and_each_play_ends_once),
        cmocka_unit_test(an_avatar_gives_the_same_bits_alone_as_in_a_crowd),
        cmocka_unit_test(every_vector_width_gives_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

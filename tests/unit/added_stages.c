/* Stages that a host adds to a world. tests/e2e/adding-a-feature.test.mjs runs one in daemons. */
#include "core/anima.h"
#include "core/runtime/stage.h"
#include "tests/support/crowd.h"
#include "tests/support/scene.h"

#include <stdlib.h>

static void run(anima_step_context *step)
{
    (void)step;
}

static void writers(const anima_avatar *avatar, uint32_t slot, anima_writers *found)
{
    (void)avatar, (void)slot, (void)found;
}

#define STAGE(text, previous, size)                                                                \
    {                                                                                              \
        .name = (text), .run = run, .writers = writers, .after = (previous), .state_size = (size)  \
    }

static const anima_stage first = STAGE("first", &anima_blink_stage, sizeof(uint32_t));
static const anima_stage second = STAGE("second", &first, sizeof(uint32_t));
static const anima_stage wider_first = STAGE("first", &anima_blink_stage, sizeof(uint64_t));
static const anima_stage early = STAGE("early", &anima_store_stage, sizeof(uint32_t));

static anima_world *open_world(const anima_stage *const *stages, size_t count)
{
    anima_world_config config = {60, ANIMA_DEFAULT_LIMITS, .stages = stages, .stage_count = count};
    anima_world *world;
    anima_model *model = crowd_load(NULL);
    anima_error err;
    assert_ok(anima_world_new(&config, &world, &err));
    assert_ok(anima_world_put_model(world, model, &err));
    anima_model_release(model);
    return world;
}

static uint32_t state_of(const anima_world *world, const anima_stage *stage)
{
    return *(const uint32_t *)anima_stage_state(anima_world_find(world, "a"), stage);
}

static void a_stage_must_follow_one_that_the_world_has(void **state)
{
    (void)state;
    const anima_stage *const stages[] = {&second};
    anima_world_config config = {60, ANIMA_DEFAULT_LIMITS, .stages = stages, .stage_count = 1};
    anima_world *world;
    anima_error err;
    assert_int_equal(anima_world_new(&config, &world, &err), ANIMA_BAD_VALUE);
    assert_null(world);
    assert_non_null(strstr(err.message, "\"second\""));
}

static void state_goes_by_name_and_is_refused_if_it_does_not_fit(void **state)
{
    (void)state;
    anima_world *from = open_world((const anima_stage *[]){&first, &second}, 2);
    anima_avatar *avatar;
    anima_error err;
    assert_ok(anima_world_spawn(from, &(anima_spawn){"a", "demo"}, &avatar, &err));
    *(uint32_t *)anima_edit_stage_state(avatar, &first) = 7;
    assert_int_equal(state_of(from, &second), 0);
    anima_archive sent = {0};
    anima_avatar_serialize(avatar, &sent);

    anima_world *to[] = {open_world((const anima_stage *[]){&early, &first}, 2),
                         open_world((const anima_stage *[]){&wider_first}, 1), open_world(NULL, 0)};
    for (size_t i = 0; i < ANIMA_COUNT(to); i++) {
        anima_archive got = anima_archive_reader(sent.written.items, sent.written.count);
        assert_int_equal(anima_avatar_deserialize(to[i], "a", &got, &err),
                         i == 0 ? ANIMA_OK : ANIMA_BAD_VALUE);
        assert_int_equal(anima_world_avatar_count(to[i]), i == 0);
    }
    assert_int_equal(state_of(to[0], &first), 7);
    assert_int_equal(state_of(to[0], &early), 0);
    for (size_t i = 0; i < ANIMA_COUNT(to); i++)
        anima_world_free(to[i]);
    anima_world_free(from);
    free(sent.written.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stage_must_follow_one_that_the_world_has),
        cmocka_unit_test(state_goes_by_name_and_is_refused_if_it_does_not_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What IK keeps in an avatar. tests/e2e/ik.test.mjs checks its poses. */
#include "core/runtime/stages/ik.h"
#include "core/runtime/world.h"
#include "tests/support/model_versions.h"
#include "tests/support/scene.h"

#include <stdlib.h>

static size_t serialized_size(const anima_avatar *avatar)
{
    anima_archive archive = {0};
    anima_avatar_serialize(avatar, &archive);
    free(archive.written.items);
    return archive.written.count;
}

static void step(anima_world *world, int ticks)
{
    while (ticks--)
        anima_world_step(world);
}

static void a_goal_that_has_faded_out_leaves_nothing_to_serialize(void **state)
{
    (void)state;
    anima_world *world;
    anima_model *model;
    anima_avatar *avatar;
    anima_error err;
    assert_ok(anima_world_new(&(anima_world_config){60, ANIMA_DEFAULT_LIMITS}, &world, &err));
    assert_ok(model_version_load_limbs(0, &model, &err));
    assert_ok(anima_world_put_model(world, model, &err));
    anima_model_release(model);
    assert_ok(anima_world_spawn(world, &(anima_spawn){"a", "limbs"}, &avatar, &err));
    step(world, 1);
    size_t bare = serialized_size(avatar);

    assert_ok(anima_ik_set(avatar, ANIMA_LEFT_ARM, &(anima_ik_goal){.weight = 1}, 0, &err));
    assert_true(anima_ik_release(avatar, ANIMA_LEFT_ARM, 0.5));
    step(world, 30); /* the next tick's props still look back into the fade */
    assert_true(serialized_size(avatar) > bare);
    step(world, 2);
    assert_int_equal(serialized_size(avatar), bare);
    anima_world_free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_goal_that_has_faded_out_leaves_nothing_to_serialize),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "core/import/import.h"
#include "core/model/playlists.h"
#include "tests/support/live2d_promises.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static anima_model *demo;

static const anima_playlist *playlist(const char *name)
{
    const anima_playlist *found = anima_names_find(&demo->playlists, name);
    assert_non_null(found);
    return found;
}

static void the_demo_loads_whole_and_without_a_warning(void **state)
{
    (void)state;
    live2d_check_model(demo);
    assert_int_equal(demo->warnings.count, 0);
    assert_null(demo->path);
    assert_string_equal(demo->idle, "Idle");
    assert_true(demo->eyes.count == 2 && demo->lips.count == 1 && demo->expression_count == 6);
    assert_non_null(demo->physics_plan);
    assert_int_equal(playlist("Wave")->entries->motion->clip->marker_count, 1);
    assert_int_equal(playlist("Nod")->count, 1);
    for (uint32_t i = 0; i < demo->param_count; i++)
        assert_true(demo->params[i].name && demo->params[i].group);
}

static void every_curve_starts_and_ends_at_rest_and_leaves_the_eyelids_to_blink(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < demo->clip_count; i++) {
        const anima_clip *clip = &demo->clips[i];
        for (uint32_t k = 0; k < clip->curve_count; k++) {
            const anima_curve *curve = &clip->curves[k];
            uint32_t slot = anima_model_param(demo, curve->id);
            assert_true(slot != demo->eyes.slots[0] && slot != demo->eyes.slots[1]);
            assert_true(anima_curve_value(curve, 0, 0) == demo->params[slot].initial);
            assert_true(anima_curve_value(curve, clip->duration, 0) == demo->params[slot].initial);
        }
    }
}

static int load(void **state)
{
    (void)state;
    anima_error err;
    return anima_import_demo(&demo, &err) == ANIMA_OK ? 0 : -1;
}

static int release(void **state)
{
    (void)state;
    anima_model_release(demo);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_demo_loads_whole_and_without_a_warning),
        cmocka_unit_test(every_curve_starts_and_ends_at_rest_and_leaves_the_eyelids_to_blink),
    };
    return cmocka_run_group_tests(tests, load, release);
}

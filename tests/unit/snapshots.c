/* Snapshots are taken only for readers that are due, and never change once taken. */
#include "tests/support/stream_rig.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static stream_rig rig;

static int start(void **state)
{
    (void)state;
    rig_start(&rig, NULL);
    rig_call(&rig, "avatar.spawn", "{'avatar':'a','model':'demo'}");
    rig_call(&rig, "avatar.spawn", "{'avatar':'b','model':'arm'}");
    rig_step(&rig, 1);
    return 0;
}

static int stop(void **state)
{
    (void)state;
    rig_stop(&rig);
    return 0;
}

static uint64_t taken(void)
{
    return anima_capturer_count(anima_service_capturer(rig.service)).snapshots;
}

static anima_snapshot *take(anima_source *source)
{
    assert_true(anima_source_refresh(source));
    assert_non_null(source->shared);
    return source->ops->take(source);
}

static void an_avatar_costs_nothing_unless_a_renderer_pulls_it(void **state)
{
    (void)state;
    rig_step(&rig, 30);
    assert_int_equal(taken(), 0);
    rig_renderer renderer;
    rig_open(&renderer, &rig, true, "'avatars':['a']");
    rig_step(&rig, 30);
    assert_int_equal(taken(), 0);

    rig_pull(&renderer, 0, false);
    rig_drain(&renderer);
    assert_int_equal(taken(), 1);
    rig_follow(&renderer, 30);
    assert_int_equal(taken(), 1 + 30); /* and none of "b" */
    rig_step(&rig, 30);
    assert_int_equal(taken(), 1 + 30 + 4); /* for the next pull, until that is three ticks late */
    rig_close(&renderer);
}

static void a_slow_stream_costs_only_its_own_rate(void **state)
{
    (void)state;
    rig_renderer renderer;
    rig_open(&renderer, &rig, false, "'avatars':['a'],'rate':5");
    rig_follow(&renderer, 120);
    assert_int_equal(taken(), 2 + 2 * 5); /* at the first pull and its answer, then two seconds */
    rig_close(&renderer);
}

static void renderers_share_a_snapshot_whatever_their_format(void **state)
{
    (void)state;
    rig_renderer renderers[2];
    for (size_t i = 0; i < 2; i++)
        rig_open(&renderers[i], &rig, i, "'avatars':['a']");
    for (unsigned tick = 0; tick < 10; tick++) {
        rig_step(&rig, 1);
        for (size_t i = 0; i < 2; i++) {
            rig_pull(&renderers[i], renderers[i].after, false);
            rig_drain(&renderers[i]);
        }
    }
    assert_int_equal(taken(), 10);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(rig_shown(&renderers[i], "a")->tick, 10);
        rig_close(&renderers[i]);
    }
}

static void memory_is_reused_once_no_reader_holds_it(void **state)
{
    (void)state;
    anima_source *source = anima_capturer_open(anima_service_capturer(rig.service), "a", false);
    anima_snapshot *first = anima_snapshot_retain(take(source));
    rig_step(&rig, 1);
    anima_snapshot *second = anima_snapshot_retain(take(source));
    assert_ptr_not_equal(second, first);
    anima_snapshot_release(first);
    rig_step(&rig, 1);
    assert_ptr_equal(take(source), first);
    anima_snapshot_release(second);
    source->ops->close(source);
}

static void avatars_of_one_model_share_its_description(void **state)
{
    (void)state;
    rig_call(&rig, "avatar.spawn", "{'avatar':'c','model':'demo'}");
    rig_step(&rig, 1);
    const char *const names[] = {"a", "b", "c"};
    anima_source *sources[3];
    const anima_description *described[3];
    for (size_t i = 0; i < 3; i++) {
        sources[i] = anima_capturer_open(anima_service_capturer(rig.service), names[i], false);
        described[i] = &take(sources[i])->shared->description;
        assert_string_equal(described[i]->avatar, names[i]);
    }
    assert_ptr_equal(described[2]->params, described[0]->params);
    assert_ptr_not_equal(described[1]->params, described[0]->params);
    for (size_t i = 0; i < 3; i++)
        sources[i]->ops->close(sources[i]);
}

static void assert_frame(const anima_snapshot *snapshot, const char *expected)
{
    anima_out out = {0};
    anima_snapshot_write_frame(snapshot, 1, &out);
    assert_string_equal(out.bytes, expected);
    anima_out_free(&out);
}

static void a_snapshot_outlives_ticks_a_reload_and_its_avatar(void **state)
{
    (void)state;
    rig_call(&rig, "prop.add", "{'avatar':'b','prop':'hat','t':[1,2,3]}");
    rig_call(&rig, "avatar.move", "{'avatar':'b','x':5,'duration':1}");
    rig_step(&rig, 1);
    const char *frame = anima_names_find(&rig.frames, "1 b");
    anima_source *source = anima_capturer_open(anima_service_capturer(rig.service), "b", false);
    anima_snapshot *held = anima_snapshot_retain(take(source));

    for (unsigned tick = 0; tick < 5; tick++) {
        rig_step(&rig, 1);
        assert_memory_not_equal(take(source)->row, held->row, held->shared->width * sizeof(float));
    }
    assert_frame(held, frame);

    rig_load_models(&rig);
    rig_step(&rig, 1);
    assert_ptr_not_equal(take(source)->shared, held->shared);
    assert_frame(held, frame);

    rig_call(&rig, "avatar.remove", "{'avatar':'b'}");
    assert_true(anima_source_refresh(source));
    assert_null(source->shared);
    source->ops->close(source);
    rig_step(&rig, 1);
    assert_frame(held, frame);
    anima_snapshot_release(held);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(an_avatar_costs_nothing_unless_a_renderer_pulls_it, start,
                                        stop),
        cmocka_unit_test_setup_teardown(a_slow_stream_costs_only_its_own_rate, start, stop),
        cmocka_unit_test_setup_teardown(renderers_share_a_snapshot_whatever_their_format, start,
                                        stop),
        cmocka_unit_test_setup_teardown(memory_is_reused_once_no_reader_holds_it, start, stop),
        cmocka_unit_test_setup_teardown(avatars_of_one_model_share_its_description, start, stop),
        cmocka_unit_test_setup_teardown(a_snapshot_outlives_ticks_a_reload_and_its_avatar, start,
                                        stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

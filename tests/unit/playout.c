#include "clients/c/playout.h"

#include "tests/support/close.h"

#include <stdlib.h>

/* Where each number of the test avatar lies in a row. */
enum { TURN, OUTFIT, WHEEL, ARM, OPACITY, GRIP, FORCE, HEAD, HEAD_R = HEAD + 3, WIDTH = HEAD + 10 };

static anima_description described(void)
{
    static anima_described_param params[] = {
        {"Turn", -30, 30, .bounded = true},
        {"Outfit", 0, 3, .bounded = true, .only_steps = true},
        {"Wheel", 0, 360, .bounded = true, .repeats = true},
    };
    static const char *parts[] = {"Arm"};
    static anima_described_channel channels[] = {{"Grip", 1, true}, {"Force", 1, false}};
    static anima_described_joint joints[] = {{"Head", "head", -1}};
    return (anima_description){"a", "m", params, parts, channels, joints, NULL, 3, 1, 2, 1};
}

typedef struct {
    anima_playout playout;
    anima_client_scene scene;
} fixture;

static int set_up(void **state)
{
    fixture *f = *state = calloc(1, sizeof *f);
    anima_description description = described();
    return f && anima_playout_describe(&f->playout, &description) ? 0 : -1;
}

static int tear_down(void **state)
{
    anima_playout_free(&((fixture *)*state)->playout);
    free(*state);
    return 0;
}

static void add(fixture *f, int64_t tick, int64_t held, const float row[WIDTH])
{
    assert_true(anima_playout_pose(&f->playout, "a", tick, held, row, WIDTH));
}

static void add_turn(fixture *f, int64_t tick, float turn)
{
    add(f, tick, -1, (float[WIDTH]){[TURN] = turn});
}

static const anima_client_pose *show(fixture *f, double tick)
{
    anima_playout_show(&f->playout, tick, &f->scene);
    return anima_client_find(&f->scene, "a");
}

static float turn_at(fixture *f, double tick)
{
    return anima_client_param(show(f, tick), "Turn", -999);
}

#define assert_near(actual, expected) assert_close((actual), (expected), 1e-4)

static void poses_at_20_hz_give_a_straight_line_at_144(void **state)
{
    fixture *f = *state;
    for (int tick = 0; tick <= 60; tick += 3)
        add_turn(f, tick, (float)tick / 2);
    for (int frame = 0; frame <= 144; frame++)
        assert_near(turn_at(f, frame * 60.0 / 144), frame * 30.0 / 144);
}

static void the_first_and_the_newest_pose_hold(void **state)
{
    fixture *f = *state;
    add_turn(f, 30, 1);
    add_turn(f, 33, 2);
    assert_true(turn_at(f, 27) == 1);
    assert_true(turn_at(f, 9000) == 2);
}

static void movement_after_stillness_starts_where_it_did(void **state)
{
    fixture *f = *state;
    add_turn(f, 0, 0);
    add(f, 600, 597, (float[WIDTH]){[TURN] = 3});
    assert_true(turn_at(f, 596) == 0);
    assert_near(turn_at(f, 598), 1);
}

static void what_only_steps_is_never_between(void **state)
{
    fixture *f = *state;
    add(f, 0, -1, (float[WIDTH]){0});
    add(f, 4, -1, (float[WIDTH]){[OUTFIT] = 3, [ARM] = 1, [OPACITY] = 1, [GRIP] = 1, [FORCE] = 8});
    const anima_client_pose *pose = show(f, 3);
    assert_true(pose->params[OUTFIT].value == 0 && pose->channels[0].value[0] == 0);
    assert_near(pose->parts[0].value, 0.75);
    assert_near(pose->opacity, 0.75);
    assert_near(pose->channels[1].value[0], 6);
    pose = show(f, 4);
    assert_true(pose->params[OUTFIT].value == 3 && pose->channels[0].value[0] == 1);
}

static void a_parameter_that_wraps_goes_the_short_way(void **state)
{
    fixture *f = *state;
    add(f, 0, -1, (float[WIDTH]){[WHEEL] = 350});
    add(f, 4, -1, (float[WIDTH]){[WHEEL] = 10});
    add(f, 8, -1, (float[WIDTH]){[WHEEL] = 330});
    assert_near(show(f, 1)->params[WHEEL].value, 355);
    assert_near(show(f, 3)->params[WHEEL].value, 5);
    assert_near(show(f, 6)->params[WHEEL].value, 350);
}

static void a_joint_turns_the_short_way(void **state)
{
    fixture *f = *state;
    add(f, 0, -1, (float[WIDTH]){[HEAD_R + 3] = 1});
    /* A quarter turn about z, written with the other sign and not of unit length. */
    add(f, 2, -1, (float[WIDTH]){[HEAD] = 4, [HEAD_R + 2] = -0.7F, [HEAD_R + 3] = -0.7F});
    const anima_client_node *head = &show(f, 1)->joints[0];
    assert_string_equal(head->bone, "head");
    assert_near(head->t[0], 2);
    assert_near(2 * atan((double)head->r[2] / head->r[3]), M_PI / 4);
    assert_near(hypot((double)head->r[2], head->r[3]), 1);
}

static void a_pose_for_the_same_tick_replaces_the_one_before(void **state)
{
    fixture *f = *state;
    add_turn(f, 0, 0);
    add_turn(f, 2, 30);
    add_turn(f, 2, 10);
    assert_near(turn_at(f, 1), 5);
}

static void the_same_description_again_causes_no_break(void **state)
{
    fixture *f = *state;
    add_turn(f, 0, 0);
    uint64_t layout = show(f, 0)->layout;
    anima_description description = described();
    assert_true(anima_playout_describe(&f->playout, &description));
    add_turn(f, 2, 10);
    assert_near(turn_at(f, 1), 5);
    assert_int_equal(show(f, 2)->layout, layout);
}

static void a_new_description_takes_over_at_its_tick_unmixed(void **state)
{
    fixture *f = *state;
    add_turn(f, 0, 7);
    anima_description description = described();
    anima_described_param *old = description.params, swapped[] = {old[2], old[1], old[0]};
    description.params = swapped;
    assert_true(anima_playout_describe(&f->playout, &description));
    add(f, 4, -1, (float[WIDTH]){200, 0, 9});
    uint64_t layout = show(f, 3)->layout;
    assert_true(turn_at(f, 3) == 7);
    assert_true(turn_at(f, 4) == 9);
    assert_int_not_equal(show(f, 4)->layout, layout);
}

static void an_avatar_leaves_at_its_tick_and_its_name_can_return(void **state)
{
    fixture *f = *state;
    add_turn(f, 0, 1);
    anima_playout_gone(&f->playout, "a", 6);
    anima_description description = described();
    assert_true(anima_playout_describe(&f->playout, &description));
    add_turn(f, 6, 20);
    anima_playout_gone(&f->playout, "a", 12);
    assert_true(turn_at(f, 5) == 1);
    assert_true(turn_at(f, 11) == 20);
    assert_null(show(f, 12));
    assert_int_equal(f->scene.pose_count, 0);
}

static void add_event(fixture *f, int64_t tick, const char *json)
{
    assert_true(anima_playout_event(&f->playout, tick, json));
}

static void events_come_once_in_order_with_their_pose(void **state)
{
    fixture *f = *state;
    add_event(f, 2, "{\"event\":\"first\",\"avatar\":\"a\"}");
    add_event(f, 2, "{\"event\":\"second\"}");
    add_event(f, 5, "{\"event\":\"third\"}");
    show(f, 1.99);
    assert_int_equal(f->scene.event_count, 0);
    show(f, 2);
    assert_int_equal(f->scene.event_count, 2);
    assert_string_equal(f->scene.events[0]->avatar, "a");
    assert_string_equal(f->scene.events[1]->name, "second");
    show(f, 4);
    assert_int_equal(f->scene.event_count, 0);
    show(f, 100);
    assert_int_equal(f->scene.event_count, 1);
    assert_string_equal(f->scene.events[0]->json, "{\"event\":\"third\"}");
}

static void a_restart_hands_over_the_events_that_waited(void **state)
{
    fixture *f = *state;
    add_turn(f, 900, 1);
    add_event(f, 900, "{\"event\":\"shown\"}");
    add_event(f, 905, "{\"event\":\"waiting\"}");
    show(f, 900);
    anima_playout_restart(&f->playout);
    add_event(f, 8, "{\"event\":\"new\"}");
    assert_null(show(f, 3));
    assert_int_equal(f->scene.event_count, 1);
    assert_string_equal(f->scene.events[0]->name, "waiting");
    show(f, 8);
    assert_int_equal(f->scene.event_count, 1);
    assert_string_equal(f->scene.events[0]->name, "new");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(poses_at_20_hz_give_a_straight_line_at_144),
        TEST(the_first_and_the_newest_pose_hold),
        TEST(movement_after_stillness_starts_where_it_did),
        TEST(what_only_steps_is_never_between),
        TEST(a_parameter_that_wraps_goes_the_short_way),
        TEST(a_joint_turns_the_short_way),
        TEST(a_pose_for_the_same_tick_replaces_the_one_before),
        TEST(the_same_description_again_causes_no_break),
        TEST(a_new_description_takes_over_at_its_tick_unmixed),
        TEST(an_avatar_leaves_at_its_tick_and_its_name_can_return),
        TEST(events_come_once_in_order_with_their_pose),
        TEST(a_restart_hands_over_the_events_that_waited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

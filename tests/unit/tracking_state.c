/* Which packets the tracking state accepts, on a clock of the test's own. */
#include "daemon/adapters/tracking/tracking_state.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define FRAME (1.0 / 60)

typedef struct {
    double time, stamp; /* 0 for none */
    float mouth;        /* 0 for no weights */
    bool head, commits;
    anima_face_status face_status;
    uint64_t sender;
} packet;

static anima_tracking_state tracking;
static double now;

static int start_afresh(void **state)
{
    (void)state;
    tracking = (anima_tracking_state){0};
    now = 100;
    return 0;
}

static bool hear(packet p)
{
    static anima_sample sample;
    anima_sample_clear(&sample);
    sample.timed = p.time > 0;
    sample.time = p.time;
    sample.stamp = p.stamp;
    sample.face_status = p.face_status;
    sample.sender = p.sender;
    sample.commits = p.commits;
    sample.holds = p.mouth > 0;
    if (sample.holds)
        anima_mocap_frame_set_weight(&sample.mocap, "A", p.mouth);
    if (p.head)
        anima_body_set(&sample.mocap.body, ANIMA_HEAD, (float[]){0, 0, 0, 1});
    return anima_tracking_state_update(&tracking, &sample, now);
}

static void assert_mouth(float expected)
{
    assert_float_equal(tracking.shown.face.values[ANIMA_SIGNAL_aa], expected, 0);
}

static void the_loose_packets_of_a_late_frame_are_ignored(void **state)
{
    (void)state;
    assert_true(hear((packet){.time = 5}) && hear((packet){.mouth = 0.2F}));
    assert_false(hear((packet){.time = 4.9}));
    assert_false(hear((packet){.mouth = 0.9F}));
    assert_mouth(0.2F);
    assert_true(hear((packet){.time = 5.1}) && hear((packet){.mouth = 0.3F}));
    assert_mouth(0.3F);
}

static void a_late_time_holds_up_one_frame_at_most(void **state)
{
    (void)state;
    hear((packet){.time = 500});
    assert_false(hear((packet){.time = 499}));
    now += 0.11;
    assert_true(hear((packet){.mouth = 0.2F}));
    assert_false(hear((packet){.time = 3})); /* another clock */
    assert_true(hear((packet){.mouth = 0.3F}));
}

static void stamps_order_the_face_and_the_body_apart(void **state)
{
    (void)state;
    assert_true(hear((packet){.stamp = 7.002, .head = true}));
    assert_true(hear((packet){.stamp = 7.001, .mouth = 0.2F}));
    assert_true(hear((packet){.stamp = 7.001, .mouth = 0.3F}));
    assert_false(hear((packet){.stamp = 7.001, .head = true}));
    assert_false(hear((packet){.stamp = 7, .mouth = 0.9F}));
    assert_mouth(0.3F);
}

/* How many frames of two packets pass before the first packet is believed again. */
static int frames_to_follow(packet first)
{
    int frames = 0;
    for (; frames < 600 && !hear(first); frames++) {
        hear((packet){.mouth = 0.5F});
        now += FRAME;
    }
    return frames;
}

static void a_clock_that_is_set_back_is_followed_while_other_packets_flow(void **state)
{
    (void)state;
    hear((packet){.time = 900, .head = true});
    assert_in_range(frames_to_follow((packet){.time = 1, .head = true}), 45, 46);
    hear((packet){.stamp = 900, .head = true});
    assert_in_range(frames_to_follow((packet){.stamp = 1, .head = true}), 45, 46);
}

static void signs_of_life_keep_no_face_and_nothing_of_it(void **state)
{
    (void)state;
    hear((packet){.mouth = 0.9F, .commits = true});
    for (int frame = 1; frame <= 90; frame++) {
        now += FRAME;
        hear((packet){.time = now, .commits = true, .face_status = ANIMA_FACE_FOUND});
        if (frame != 60)
            assert_int_equal(anima_tracking_state_has_face(&tracking, now), frame < 60);
    }
    hear((packet){.head = true});
    assert_true(anima_tracking_state_has_face(&tracking, now));
    assert_mouth(0);
}

static void a_sender_that_denies_a_face_is_believed_between_its_denials(void **state)
{
    (void)state;
    for (int frame = 0; frame < 180; frame++) {
        now += FRAME;
        hear((packet){.face_status = ANIMA_FACE_LOST});
        hear((packet){.mouth = 0.9F});
        assert_false(anima_tracking_state_has_face(&tracking, now));
    }
}

static void each_sender_has_its_own_clock_whoever_else_comes_and_goes(void **state)
{
    (void)state;
    for (uint64_t frame = 1; frame <= 100; frame++) {
        double time = (double)frame * FRAME;
        now += FRAME;
        assert_true(hear((packet){.sender = 1, .time = 900 + time, .head = true}));
        assert_true(hear((packet){.sender = 2, .time = time, .stamp = time, .mouth = 0.2F}));
        assert_true(hear((packet){.sender = 100 + frame, .time = 50, .head = true}));
        assert_false(hear((packet){.sender = 1, .time = 899.9 + time, .head = true}));
        assert_true(hear((packet){.sender = 2, .mouth = 0.3F}));
    }
}

static void one_senders_denial_does_not_silence_another(void **state)
{
    (void)state;
    for (int frame = 0; frame < 180; frame++) {
        now += FRAME;
        hear((packet){.sender = 1, .mouth = 0.2F});
        hear((packet){.sender = 2, .face_status = ANIMA_FACE_LOST});
        hear((packet){.sender = 2, .mouth = 0.9F});
        assert_true(anima_tracking_state_has_face(&tracking, now));
        assert_mouth(0.2F);
    }
}

static void a_copy_of_a_recent_frame_is_known_for_a_while(void **state)
{
    (void)state;
    anima_recent_frames recent = {0};
    for (uint64_t digest = 1; digest <= 100; digest++)
        assert_int_equal(anima_recent_frames_note(&recent, digest, now += FRAME), ANIMA_FRAME_NEW);
    assert_int_equal(anima_recent_frames_note(&recent, 60, now), ANIMA_FRAME_OLDER);
    assert_int_equal(anima_recent_frames_note(&recent, 100, now + 60), ANIMA_FRAME_UNCHANGED);
    assert_int_equal(anima_recent_frames_note(&recent, 99, now + 60), ANIMA_FRAME_NEW);
}

#define TEST(name) cmocka_unit_test_setup(name, start_afresh)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_loose_packets_of_a_late_frame_are_ignored),
        TEST(a_late_time_holds_up_one_frame_at_most),
        TEST(stamps_order_the_face_and_the_body_apart),
        TEST(a_clock_that_is_set_back_is_followed_while_other_packets_flow),
        TEST(signs_of_life_keep_no_face_and_nothing_of_it),
        TEST(a_sender_that_denies_a_face_is_believed_between_its_denials),
        TEST(each_sender_has_its_own_clock_whoever_else_comes_and_goes),
        TEST(one_senders_denial_does_not_silence_another),
        TEST(a_copy_of_a_recent_frame_is_known_for_a_while),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

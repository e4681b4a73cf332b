#include "clients/c/playhead.h"

#include "core/base/random.h"
#include "tests/support/close.h"

static const double STEP = 1.0 / 20, FRAME = 1.0 / 144;

/* A daemon that sends at 20 Hz, a network, and a screen at 144 Hz, all on made-up time. */
typedef struct {
    anima_playhead playhead;
    anima_random random;
    double now;
    double skew;  /* our clock less the daemon's */
    double drift; /* seconds of skew gained each second */
    double journey, jitter, stalled_until;
    double sending, arrival; /* of the next message */
    double newest, shown;    /* in the daemon's time */
} show;

typedef struct {
    unsigned frames, dry_frames; /* dry: no pose lay ahead */
    double slowest, fastest;
} tally;

static show start_show(double journey, double jitter)
{
    return (show){.now = 5000,
                  .skew = 5000,
                  .journey = journey,
                  .jitter = jitter,
                  .arrival = 5000 + journey,
                  .shown = -INFINITY};
}

static void deliver(show *s)
{
    while (fmax(s->arrival, s->stalled_until) <= s->now) {
        anima_playhead_observe(&s->playhead, s->sending, fmax(s->arrival, s->stalled_until));
        s->newest = s->sending;
        s->sending += STEP;
        double journey = s->journey + s->jitter * anima_random_unit(&s->random);
        s->arrival = fmax(s->arrival, s->sending + s->skew + journey);
    }
}

static tally run(show *s, double seconds)
{
    tally seen = {.slowest = INFINITY, .fastest = -INFINITY};
    for (; seen.frames * FRAME < seconds; seen.frames++) {
        s->now += FRAME;
        s->skew += s->drift * FRAME;
        deliver(s);
        double shown = anima_playhead_move(&s->playhead, s->now, STEP);
        if (isfinite(s->shown)) {
            seen.slowest = fmin(seen.slowest, (shown - s->shown) / FRAME);
            seen.fastest = fmax(seen.fastest, (shown - s->shown) / FRAME);
        }
        seen.dry_frames += shown > s->newest;
        s->shown = shown;
    }
    return seen;
}

static void assert_steady(tally seen)
{
    assert_true(seen.slowest > 0.89 && seen.fastest < 1.04);
}

static void nothing_is_shown_before_a_message(void **state)
{
    (void)state;
    anima_playhead playhead = {0};
    assert_true(anima_playhead_move(&playhead, 10, STEP) == -INFINITY);
    assert_true(anima_playhead_buffer(&playhead) == 0);
}

static void a_perfect_network_costs_one_step_of_delay(void **state)
{
    (void)state;
    show s = start_show(0.075, 0);
    tally seen = run(&s, 10);
    assert_int_equal(seen.dry_frames, 0);
    assert_true(fabs(seen.slowest - 1) < 1e-6 && fabs(seen.fastest - 1) < 1e-6);
    assert_true(fabs(anima_playhead_buffer(&s.playhead) - STEP) < 0.003);
}

static void a_clusters_time_may_be_large_and_skip_a_stall(void **state)
{
    (void)state;
    show s = start_show(0.075, 0);
    s.sending = 0x1p33 / 60;
    s.skew -= s.sending;
    assert_steady(run(&s, 3));
    s.sending += 2;
    s.arrival += 2;
    assert_steady(run(&s, 2.5));
    tally seen = run(&s, 3);
    assert_steady(seen);
    assert_int_equal(seen.dry_frames, 0);
}

static void the_buffer_grows_with_jitter_and_shrinks_after_it(void **state)
{
    (void)state;
    show s = start_show(0.075, 0.06);
    assert_steady(run(&s, 3));
    tally seen = run(&s, 60);
    assert_steady(seen);
    assert_true(seen.dry_frames < seen.frames / 200);
    assert_true(anima_playhead_buffer(&s.playhead) > STEP + 0.045);

    s.jitter = 0;
    assert_steady(run(&s, 8));
    assert_true(anima_playhead_buffer(&s.playhead) < STEP + 0.003);
}

static void a_stall_neither_jolts_it_nor_leaves_it_behind(void **state)
{
    (void)state;
    show s = start_show(0.01, 0);
    run(&s, 6);
    s.stalled_until = s.now + 2;
    assert_steady(run(&s, 4));
    assert_true(anima_playhead_buffer(&s.playhead) < STEP + 0.26);
    assert_steady(run(&s, 15));
    assert_true(anima_playhead_buffer(&s.playhead) < STEP + 0.003);
}

static void it_follows_a_clock_that_drifts(void **state)
{
    (void)state;
    for (int sign = -1; sign <= 1; sign += 2) {
        show s = start_show(0.01, 0);
        s.drift = sign * 500e-6;
        tally seen = run(&s, 1200);
        assert_steady(seen);
        assert_int_equal(seen.dry_frames, 0);
        assert_true(s.newest - s.shown < STEP + 0.01);
    }
}

static void it_starts_afresh_after_the_daemon_slept(void **state)
{
    (void)state;
    show s = start_show(0.01, 0);
    run(&s, 6);
    s.skew += 30;
    run(&s, 31);
    tally seen = run(&s, 2);
    assert_steady(seen);
    assert_int_equal(seen.dry_frames, 0);
    assert_true(s.newest - s.shown < STEP + 0.01);
}

static void very_slow_poses_are_not_waited_for(void **state)
{
    (void)state;
    anima_playhead playhead = {0};
    anima_playhead_observe(&playhead, 100, 7);
    assert_true(fabs(anima_playhead_move(&playhead, 7, 10) - 100) < 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_shown_before_a_message),
        cmocka_unit_test(a_perfect_network_costs_one_step_of_delay),
        cmocka_unit_test(a_clusters_time_may_be_large_and_skip_a_stall),
        cmocka_unit_test(the_buffer_grows_with_jitter_and_shrinks_after_it),
        cmocka_unit_test(a_stall_neither_jolts_it_nor_leaves_it_behind),
        cmocka_unit_test(it_follows_a_clock_that_drifts),
        cmocka_unit_test(it_starts_afresh_after_the_daemon_slept),
        cmocka_unit_test(very_slow_poses_are_not_waited_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

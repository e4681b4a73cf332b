/* Nodes whose clocks differ, keeping to the server's. */
#include "daemon/cluster/membership/timeline.h"
#include "daemon/clock/deadlines.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define MS INT64_C(1000000)
#define SECOND (1000 * MS)
#define SERVER (1800000000 * SECOND) /* its clock, when the node's is 0 */

static void sample(anima_timeline *timeline, int64_t server, int64_t sent, int64_t up, int64_t down)
{
    anima_timeline_sample(timeline, (uint64_t)sent, server + sent + up,
                          (uint64_t)(sent + up + down));
}

static void the_quickest_round_trip_gives_the_time(void **state)
{
    (void)state;
    anima_timeline timeline = {0};
    sample(&timeline, SERVER, 1 * SECOND, 90 * MS, 1 * MS);
    sample(&timeline, SERVER, 2 * SECOND, 1 * MS, 1 * MS);
    sample(&timeline, SERVER, 3 * SECOND, 1 * MS, 70 * MS);
    assert_int_equal(anima_timeline_steer(&timeline, 4 * SECOND), SERVER + 4 * SECOND);
}

/* Gives the time a second later, after the server's clock has been set by `change`. */
static int64_t a_second_after(int64_t change)
{
    anima_timeline timeline = {0};
    sample(&timeline, SERVER, SECOND, MS, MS);
    anima_timeline_steer(&timeline, 2 * SECOND);
    for (unsigned i = 0; i < ANIMA_CLOCK_SAMPLES; i++)
        sample(&timeline, SERVER + change, 2 * SECOND, 2 * MS, 2 * MS);
    return anima_timeline_steer(&timeline, 3 * SECOND) - (SERVER + 2 * SECOND);
}

static void it_slews_and_never_stops_or_runs_backward(void **state)
{
    (void)state;
    assert_int_equal(a_second_after(5 * MS), 1005 * MS);
    assert_int_equal(a_second_after(500 * MS), 1020 * MS);
    assert_int_equal(a_second_after(-500 * MS), 980 * MS);
    assert_int_equal(a_second_after(-3600 * SECOND), 980 * MS);
    assert_int_equal(a_second_after(3600 * SECOND), 3601 * SECOND);
}

static void a_node_that_booted_after_the_cluster_began_has_the_same_deadlines(void **state)
{
    (void)state;
    const int64_t age = 400 * (86400 * SECOND) + 7 * MS, old_now = age + SECOND, new_now = SECOND;
    anima_deadlines old = anima_deadlines_start(60, 1, SECOND), new = old;
    anima_deadlines_align(&new, age, new_now);
    anima_tick tick = anima_deadlines_upcoming(&old, old_now);
    assert_int_equal(anima_deadlines_upcoming(&new, new_now), tick);
    for (anima_tick at = tick - 30; at < tick + 30; at++)
        assert_in_range(anima_deadline_of(&new, at) + age, anima_deadline_of(&old, at) - 16,
                        anima_deadline_of(&old, at) + 16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_quickest_round_trip_gives_the_time),
        cmocka_unit_test(it_slews_and_never_stops_or_runs_backward),
        cmocka_unit_test(a_node_that_booted_after_the_cluster_began_has_the_same_deadlines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

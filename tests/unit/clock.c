#include "core/base/list.h"
#include "daemon/clock/deadlines.h"
#include "daemon/clock/timings.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define SECOND UINT64_C(1000000000)
#define START (12345 * SECOND + 678)

static void deadlines_do_not_drift_in_a_year(void **state)
{
    (void)state;
    anima_deadlines deadlines = anima_deadlines_start(60, 1, START);
    assert_int_equal(anima_deadline_of(&deadlines, 0), START);
    assert_int_equal(anima_deadline_of(&deadlines, 1), START + 16666667);
    for (uint64_t seconds = 1; seconds < UINT64_C(366) * 86400; seconds = seconds * 3 + 1) {
        uint64_t exact = START + seconds * SECOND;
        assert_in_range(anima_deadline_of(&deadlines, (anima_tick)seconds * 60), exact - 4,
                        exact + 4);
    }
}

static void a_tick_is_due_at_its_deadline_and_not_a_nanosecond_before(void **state)
{
    (void)state;
    static const double rates[] = {1, 29.97, 59.94, 60, 64, 144, 1000};
    for (size_t r = 0; r < ANIMA_COUNT(rates); r++) {
        anima_deadlines deadlines = anima_deadlines_start(rates[r], 1, START);
        for (anima_tick tick = 1; tick < 2000000000; tick += tick / 50 + 1) {
            uint64_t deadline = anima_deadline_of(&deadlines, tick);
            assert_int_equal(anima_deadlines_upcoming(&deadlines, deadline - 1), tick);
            assert_int_equal(anima_deadlines_upcoming(&deadlines, deadline), tick + 1);
        }
    }
}

static void a_short_stall_leaves_its_ticks_due(void **state)
{
    (void)state;
    anima_deadlines deadlines = anima_deadlines_start(60, 1, START);
    assert_int_equal(anima_deadlines_drop_backlog(&deadlines, 60, START + 2 * SECOND), 0);
    assert_int_equal(anima_deadlines_upcoming(&deadlines, START + 2 * SECOND), 121);
}

static void a_long_stall_moves_the_deadlines_and_is_counted(void **state)
{
    (void)state;
    anima_deadlines deadlines = anima_deadlines_start(60, 1, START);
    uint64_t resumed = START + 61 * SECOND + 5;
    assert_int_equal(anima_deadlines_drop_backlog(&deadlines, 60, resumed), 3600);
    assert_int_equal(anima_deadlines_upcoming(&deadlines, resumed), 61);
    assert_int_equal(anima_deadline_of(&deadlines, 120), START + 62 * SECOND);
    assert_int_equal(anima_deadlines_drop_backlog(&deadlines, 60, resumed), 0);
}

static void every_period_is_either_run_or_counted_as_lost(void **state)
{
    (void)state;
    anima_deadlines deadlines = anima_deadlines_start(50, 0.1, START);
    anima_tick next = 0, lost = 0;
    uint64_t now = START;
    for (uint64_t turn = 0; turn < 5000; turn++) {
        now += turn * turn * 7919 % (SECOND / 4);
        lost += anima_deadlines_drop_backlog(&deadlines, next, now);
        anima_tick upcoming = anima_deadlines_upcoming(&deadlines, now);
        assert_in_range(upcoming - next, 0, 6);
        next = upcoming;
        assert_int_equal(next + lost, (now - START) / (SECOND / 50) + 1);
    }
    assert_true(lost > 0);
}

static void percentiles_are_at_most_one_step_high(void **state)
{
    (void)state;
    for (uint64_t unit = 1; unit < SECOND; unit *= 7) {
        anima_timings timings = {0};
        for (uint64_t i = 1; i <= 1000; i++)
            anima_timings_add(&timings, i * unit, 600);
        anima_timing_summary summary = anima_timings_summary(&timings);
        assert_int_equal(summary.mean, 1001 * unit / 2);
        assert_in_range(summary.p50, 500 * unit, 500 * unit * 33 / 32);
        assert_in_range(summary.p99, 990 * unit, 1000 * unit);
        assert_int_equal(summary.max, 1000 * unit);
    }
}

static void old_timings_are_forgotten(void **state)
{
    (void)state;
    anima_timings timings = {0};
    assert_int_equal(anima_timings_summary(&timings).p99, 0);
    anima_timings_add(&timings, UINT64_MAX / 2, 10);
    for (int i = 0; i < 19; i++)
        anima_timings_add(&timings, 5, 10);
    assert_int_equal(anima_timings_summary(&timings).p99, UINT64_MAX / 2);
    anima_timings_add(&timings, 5, 10);
    assert_int_equal(anima_timings_summary(&timings).max, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(deadlines_do_not_drift_in_a_year),
        cmocka_unit_test(a_tick_is_due_at_its_deadline_and_not_a_nanosecond_before),
        cmocka_unit_test(a_short_stall_leaves_its_ticks_due),
        cmocka_unit_test(a_long_stall_moves_the_deadlines_and_is_counted),
        cmocka_unit_test(every_period_is_either_run_or_counted_as_lost),
        cmocka_unit_test(percentiles_are_at_most_one_step_high),
        cmocka_unit_test(old_timings_are_forgotten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "daemon/adapters/tracking/blinker.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static const anima_blink_settings regular = {
    .automatic = true, .mean = 1, .time_scale = 2, .closing = 1, .closed = 0.5, .opening = 2};

static void a_blink_waits_closes_stays_and_opens_as_set(void **state)
{
    (void)state;
    const float quarters[] = {1, 1, 1, 1, 0.5F, 0, 0, 0.25F, 0.5F, 0.75F, 1};
    const size_t count = sizeof quarters / sizeof *quarters;
    anima_blinker blinker = {0};
    for (size_t i = 0; i < 3 * count; i++)
        assert_float_equal(anima_blinker_step(&blinker, &regular, 0.25), quarters[i % count], 0);
}

static void a_blink_shorter_than_a_step_still_closes(void **state)
{
    (void)state;
    anima_blinker blinker = {0};
    for (int i = 0; i < 9; i++)
        assert_float_equal(anima_blinker_step(&blinker, &regular, 10), (i % 3 != 1), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_blink_waits_closes_stays_and_opens_as_set),
        cmocka_unit_test(a_blink_shorter_than_a_step_still_closes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Finding stalls and their causes, mostly on clocks that the tests move. */
#include "daemon/clock/loop_watch.h"
#include "daemon/platform/scheduling.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define MS UINT64_C(1000000)

static uint64_t now, cpu;
static anima_stalls stalls;
static FILE *log_file;
static int real_stderr;

static uint64_t read_clock(void)
{
    return now;
}

static uint64_t read_cpu_clock(void)
{
    return cpu;
}

static void pause_for(uint64_t ms)
{
    now += ms * MS;
}

static void work_for(uint64_t ms)
{
    pause_for(ms);
    cpu += ms * MS;
}

static void start(uint64_t usual_ms)
{
    anima_stalls_start(
        &stalls, (anima_stall_settings){"no tick for", usual_ms * MS, read_clock, read_cpu_clock});
}

static int setup(void **state)
{
    (void)state;
    log_file = tmpfile();
    real_stderr = dup(STDERR_FILENO);
    dup2(fileno(log_file), STDERR_FILENO);
    start(16);
    return 0;
}

static int teardown(void **state)
{
    (void)state;
    anima_stalls_stop(&stalls);
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    return fclose(log_file);
}

static const char *logged(void)
{
    static char text[1024];
    ssize_t size = pread(fileno(log_file), text, sizeof text - 1, 0);
    text[size > 0 ? size : 0] = '\0';
    return text;
}

static void request(const char *method, uint64_t connection, const char *token, uint64_t ms)
{
    ANIMA_ACTIVITY("a request for", method, connection);
    anima_activity_set_token(token);
    work_for(ms);
}

static void a_gap_is_a_stall_only_past_50_ms(void **state)
{
    (void)state;
    work_for(50);
    assert_int_equal(anima_stalls_end_span(&stalls), 50 * MS);
    assert_int_equal(stalls.count, 0);
    assert_int_equal(stalls.longest.length, 50 * MS);
    assert_string_equal(stalls.longest.cause, "");
    work_for(51);
    anima_stalls_end_span(&stalls);
    assert_int_equal(stalls.count, 1);
    assert_string_equal(logged(), "animad: warning: no tick for 51 ms: work that has no name\n");
}

static void the_wait_of_a_slow_rate_is_no_stall(void **state)
{
    (void)state;
    start(100);
    pause_for(149);
    anima_stalls_end_span(&stalls);
    assert_int_equal(stalls.count, 0);
    pause_for(151);
    anima_stalls_end_span(&stalls);
    assert_int_equal(stalls.count, 1);
}

static void many_short_pieces_outweigh_one_longer_one(void **state)
{
    (void)state;
    request("avatar.list", 3, "bystander", 20);
    for (int i = 0; i < 300; i++)
        request("avatar.get", 7, "0a1b", 8);
    request("avatar.get", 3, "bystander", 1);
    anima_stalls_end_span(&stalls);
    assert_string_equal(stalls.longest.cause,
                        "a request for avatar.get (301 times), token 0a1b, connection 7");
}

static void time_counts_for_the_innermost_activity(void **state)
{
    (void)state;
    {
        ANIMA_ACTIVITY("the tick itself");
        work_for(30);
        request("model.list", 0, "", 70);
        work_for(30);
    }
    anima_stalls_end_span(&stalls);
    assert_string_equal(stalls.longest.cause, "a request for model.list");
    {
        ANIMA_ACTIVITY("the tick itself");
        work_for(40);
        request("model.list", 0, "", 70);
        work_for(40);
    }
    anima_stalls_end_span(&stalls);
    assert_string_equal(stalls.longest.cause, "the tick itself");
}

static void a_long_activity_is_not_forgotten_among_many_kinds(void **state)
{
    (void)state;
    static const char methods[3 * ANIMA_PROFILE_ROWS][2] = {0};
    request("long", 0, "", 100);
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        request(methods[i], 0, "", 1);
    anima_stalls_end_span(&stalls);
    assert_string_equal(stalls.longest.cause, "a request for long");
}

static void a_thread_that_did_not_run_is_told_from_a_busy_one(void **state)
{
    (void)state;
    request("server.ping", 1, "", 1);
    pause_for(216);
    anima_stalls_end_span(&stalls);
    assert_string_equal(stalls.longest.cause, "the process did not run for 200 ms");
    {
        ANIMA_ACTIVITY("a commit");
        pause_for(916);
    }
    anima_stalls_end_span(&stalls);
    assert_string_equal(stalls.longest.cause,
                        "the process did not run for 900 ms, during a commit");
}

static void a_line_each_second_tells_of_the_longest_since_the_last(void **state)
{
    (void)state;
    static const uint64_t lengths[] = {60, 70, 300, 80};
    for (uint64_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        request("m", i + 1, "", lengths[i]);
        anima_stalls_end_span(&stalls);
    }
#define FIRST "animad: warning: no tick for 60 ms: a request for m, connection 1\n"
    assert_string_equal(logged(), FIRST);
    for (int tick = 0; tick < 60; tick++) {
        pause_for(16);
        anima_stalls_end_span(&stalls);
    }
    assert_string_equal(logged(), FIRST "animad: warning: no tick for 300 ms (the longest of 3 "
                                        "stalls): a request for m, connection 3\n");
    assert_int_equal(stalls.count, 4);
}

static void a_loop_that_waits_has_no_stall_until_it_is_busy(void **state)
{
    (void)state;
    start(0);
    pause_for(5000);
    work_for(2);
    assert_int_equal(anima_stalls_end_busy_span(&stalls), 2 * MS);
    pause_for(5000);
    request("m", 0, "", 40);
    work_for(20);
    assert_int_equal(anima_stalls_end_busy_span(&stalls), 60 * MS);
    assert_int_equal(stalls.count, 1);
    assert_string_equal(stalls.longest.cause, "a request for m");
}

static void stay_busy(uv_timer_t *timer)
{
    ANIMA_ACTIVITY("a long turn");
    for (uint64_t began = anima_thread_cpu_time();
         anima_thread_cpu_time() - began <= ANIMA_STALL_NS;)
        ;
    uv_close((uv_handle_t *)timer, NULL);
}

static void a_watched_loop_logs_its_long_turn(void **state)
{
    (void)state;
    static anima_loop_watch watch;
    uv_loop_t loop;
    uv_timer_t busy;
    assert_int_equal(uv_loop_init(&loop), 0);
    uv_timer_init(&loop, &busy);
    uv_timer_start(&busy, stay_busy, 1, 0);
    anima_run_watched_loop(&watch, &loop, "busy for");
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&loop), 0);
    assert_int_equal(watch.count, 1);
    assert_non_null(strstr(logged(), "a long turn\n"));
}

#define STALLS_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STALLS_TEST(a_gap_is_a_stall_only_past_50_ms),
        STALLS_TEST(the_wait_of_a_slow_rate_is_no_stall),
        STALLS_TEST(many_short_pieces_outweigh_one_longer_one),
        STALLS_TEST(time_counts_for_the_innermost_activity),
        STALLS_TEST(a_long_activity_is_not_forgotten_among_many_kinds),
        STALLS_TEST(a_thread_that_did_not_run_is_told_from_a_busy_one),
        STALLS_TEST(a_line_each_second_tells_of_the_longest_since_the_last),
        STALLS_TEST(a_loop_that_waits_has_no_stall_until_it_is_busy),
        STALLS_TEST(a_watched_loop_logs_its_long_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

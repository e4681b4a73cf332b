/* Each test runs twice: with JSON streams, and with binary ones. */
#include "tests/support/stream_rig.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define STILL "'model':'demo','idle':false,'blink':false,'breath':false,'physics':false"
#define EVERYONE "'avatars':['*']"

static bool binary;
static stream_rig the_rig, *const rig = &the_rig;
static rig_renderer the_renderer, *const renderer = &the_renderer;

static void spawn_still(const char *name)
{
    rig_call(rig, "avatar.spawn", "{'avatar':'%s'," STILL "}", name);
}

static void turn_head(const char *name, double to, double seconds)
{
    rig_call(rig, "param.set", "{'avatar':'%s','values':{'ParamAngleX':%g},'duration':%g}", name,
             to, seconds);
}

/* One that changes in every tick of the next 10 s, and has no events. */
static void spawn_moving(const char *name)
{
    spawn_still(name);
    turn_head(name, -30, 0);
    rig_step(rig, 1);
    turn_head(name, 30, 10);
}

static void each_avatar_comes_at_its_own_rate(void **state)
{
    (void)state;
    rig_start(rig, NULL);
    const char *const names[] = {"near", "far", "far-but-named", "usual", "uneven"};
    const unsigned expected[] = {120, 10, 60, 40, 50};
    for (size_t i = 0; i < ANIMA_COUNT(expected); i++)
        spawn_moving(names[i]);
    rig_open(renderer, rig, binary,
             "'rate':20,'avatars':[{'avatar':'far*','rate':5},{'avatar':'near','rate':144},"
             "{'avatar':'far-but-named','rate':30},{'avatar':'uneven','rate':25},'*']");
    rig_follow(renderer, 1);
    rig_follow(renderer, 120);
    for (size_t i = 0; i < ANIMA_COUNT(expected); i++)
        assert_int_equal(rig_shown(renderer, names[i])->poses, 1 + expected[i]);

    unsigned descriptions = renderer->descriptions;
    rig_call(rig, "stream.set", "{'stream':%" PRIu64 ",'avatars':{'far':60}}", renderer->stream);
    rig_follow(renderer, 60);
    assert_int_equal(rig_shown(renderer, "far")->poses, 1 + 10 + 60);
    assert_null(rig_shown(renderer, "near"));
    assert_int_equal(renderer->descriptions, descriptions);
}

static void a_still_avatar_costs_only_a_heartbeat(void **state)
{
    (void)state;
    rig_start(rig, NULL);
    spawn_still("a");
    rig_open(renderer, rig, binary, EVERYONE);
    rig_follow(renderer, 15 * 60);
    assert_int_equal(renderer->messages, 1);
    rig_follow(renderer, 2);
    assert_int_equal(renderer->messages, 2);
    assert_int_equal(rig_shown(renderer, "a")->poses, 1);
}

static void the_resting_pose_arrives_and_the_next_move_says_how_long_it_was_held(void **state)
{
    (void)state;
    rig_start(rig, NULL);
    spawn_still("a");
    rig_open(renderer, rig, binary, EVERYONE ",'rate':5");
    rig_follow(renderer, 1);
    turn_head("a", 20, 0.25); /* ends between the steps at 12 and 24 */
    rig_follow(renderer, 99);
    rig_assert_up_to_date(renderer);
    const rig_shown_avatar *seen = rig_shown(renderer, "a");
    assert_true(seen->tick == 24 && seen->held == -1);

    turn_head("a", 0, 1);
    rig_follow(renderer, 9);
    assert_true(seen->tick == 108 && seen->held == 96);
}

static void a_stalled_renderer_gets_its_pulls_answered_and_then_the_newest_pose(void **state)
{
    (void)state;
    rig_start(rig, NULL);
    spawn_moving("a");
    rig_open(renderer, rig, binary, EVERYONE);
    for (int i = 0; i < 3; i++)
        rig_pull(renderer, 0, true);
    rig_step(rig, 100);
    rig_call(rig, "motion.play", "{'avatar':'a','motion':'Wave'}");
    rig_step(rig, 300);
    assert_int_equal(renderer->inbox.count, 3);
    rig_drain(renderer);
    rig_pull(renderer, renderer->after, true);
    rig_drain(renderer);
    assert_int_equal(renderer->messages, 4);
    rig_assert_up_to_date(renderer);
}

static void a_pose_is_written_once_for_all_who_share_it(void **state)
{
    (void)state;
    rig_start(rig, NULL);
    spawn_moving("a");
    static rig_renderer others[20];
    rig_open(renderer, rig, binary, EVERYONE ",'rate':20");
    for (size_t i = 0; i < ANIMA_COUNT(others); i++)
        rig_open(&others[i], rig, binary, "'avatars':{'a':20}");
    uint64_t before = 0;
    for (size_t tick = 0; tick < 120; tick++) {
        before = tick == 60 ? rig_counts(rig).encodings : before;
        for (size_t i = 0; i < ANIMA_COUNT(others) && i < tick; i++) {
            rig_drain(&others[i]);
            if (others[i].in_flight == 0)
                rig_pull(&others[i], others[i].after, false);
        }
        rig_follow(renderer, 1);
    }
    assert_int_equal(rig_counts(rig).encodings - before, 20);
    for (size_t i = 0; i < ANIMA_COUNT(others); i++) {
        assert_true(others[i].messages > 30);
        rig_close(&others[i]);
    }
}

static void a_renderer_that_stays_away_is_reset_and_then_forgotten(void **state)
{
    (void)state;
    rig_start(rig, NULL);
    spawn_still("a");
    spawn_still("b");
    rig_open(renderer, rig, binary, EVERYONE);
    rig_follow(renderer, 1);
    rig_call(rig, "motion.play", "{'avatar':'a','motion':'Wave'}");
    rig_step(rig, 30 * 60);
    assert_int_equal(rig_counts(rig).resets, 0);
    rig_call(rig, "avatar.remove", "{'avatar':'b'}");
    rig_step(rig, 1);
    rig_pull(renderer, renderer->after, true);
    rig_drain(renderer);
    assert_int_equal(renderer->resets, 1);
    rig_assert_up_to_date(renderer);

    rig_call(rig, "avatar.remove", "{'avatar':'a'}");
    rig_step(rig, 120 * 60);
    assert_true(anima_service_needs_steps(rig->service));
    rig_step(rig, 1);
    assert_false(anima_service_needs_steps(rig->service));
    rig_follow(renderer, 1);
    assert_string_equal(renderer->refusal, "unknown_stream");
}

static void too_many_unacknowledged_events_reset_the_stream(void **state)
{
    (void)state;
    anima_stream_limits limits = ANIMA_DEFAULT_STREAM_LIMITS;
    limits.event_bytes = 2000;
    rig_start(rig, &limits);
    spawn_still("a");
    rig_open(renderer, rig, binary, EVERYONE);
    for (int i = 0; i < 100; i++) {
        rig_call(rig, "motion.play", "{'avatar':'a','motion':'Wave'}");
        if (i < 50)
            rig_follow(renderer, 1);
        else
            rig_step(rig, 1);
        assert_true(i >= 50 || rig_counts(rig).resets == 0);
    }
    rig_pull(renderer, renderer->after, false);
    rig_drain(renderer);
    assert_int_equal(renderer->resets, 1);
    rig_assert_up_to_date(renderer);
}

static void an_after_of_0_asks_for_everything_afresh(void **state)
{
    (void)state;
    rig_start(rig, NULL);
    spawn_still("still");
    spawn_moving("moving");
    rig_open(renderer, rig, binary, EVERYONE);
    rig_follow(renderer, 5);
    rig_call(rig, "avatar.remove", "{'avatar':'moving'}");
    rig_follow(renderer, 1);
    *rig_shown(renderer, "still") = (rig_shown_avatar){0};
    rig_pull(renderer, 0, false);
    rig_follow(renderer, 1);
    rig_assert_up_to_date(renderer);
}

static void a_name_can_be_waited_for(void **state)
{
    (void)state;
    rig_start(rig, NULL);
    rig_open(renderer, rig, binary, "'avatars':['late','late'],'wait':true");
    rig_follow(renderer, 2);
    assert_int_equal(renderer->messages, 1);
    spawn_still("late");
    rig_follow(renderer, 1);
    rig_assert_up_to_date(renderer);
}

static void limits_refuse_and_change_nothing(void **state)
{
    (void)state;
    anima_stream_limits limits = ANIMA_DEFAULT_STREAM_LIMITS;
    limits.streams = limits.avatars = limits.pulls = 2;
    limits.watches = 3;
    rig_start(rig, &limits);
    spawn_still("a1");
    spawn_still("a2");
    spawn_still("b");
    assert_string_equal(rig_try(rig, "stream.open", "{" EVERYONE "}"), "limit");
    rig_open(renderer, rig, binary, "'avatars':['a*']");
    assert_string_equal(rig_try(rig, "stream.open", "{'avatars':['a*']}"), "limit");
    rig_call(rig, "stream.open", "{'avatars':['b']}");
    assert_string_equal(rig_try(rig, "stream.open", "{'avatars':[]}"), "limit");
    assert_string_equal(
        rig_try(rig, "stream.set", "{'stream':%" PRIu64 "," EVERYONE "}", renderer->stream),
        "limit");
    assert_true(rig_counts(rig).streams == 2 && rig_counts(rig).watches == 3);

    rig_follow(renderer, 2);
    rig_pull(renderer, renderer->after, true);
    rig_pull(renderer, renderer->after, true);
    rig_drain(renderer);
    assert_int_equal(renderer->in_flight, 2);
    assert_string_equal(renderer->refusal, "limit");

    spawn_still("a3");
    rig_step(rig, 1);
    assert_int_equal(renderer->in_flight, 0);
    rig_call(rig, "stream.set", "{'stream':%" PRIu64 ",'avatars':['a3']}", renderer->stream);
    rig_follow(renderer, 1);
    assert_true(rig_shown(renderer, "a3") && !rig_shown(renderer, "a1"));
}

static void when_work_runs_short_the_large_stream_slows_most(void **state)
{
    (void)state;
    anima_stream_limits limits = ANIMA_DEFAULT_STREAM_LIMITS;
    limits.work = binary ? 30e3 : 200e3;
    rig_start(rig, &limits);
    for (char name[] = "a"; name[0] <= 'p'; name[0]++)
        spawn_moving(name);
    static rig_renderer large;
    rig_open(&large, rig, binary, EVERYONE);
    rig_open(renderer, rig, binary, "'avatars':['a']");
    for (int tick = 0; tick < 400; tick++) {
        rig_drain(&large);
        if (large.in_flight == 0)
            rig_pull(&large, large.after, false);
        rig_follow(renderer, 1);
    }
    assert_in_range(large.messages, 10, 100);
    assert_true(renderer->messages > 3 * large.messages);
    rig_close(&large);
}

static void credit_brings_one_message_a_step_and_no_more_than_was_granted(void **state)
{
    (void)state;
    rig_start(rig, NULL);
    spawn_moving("a");
    rig_open(renderer, rig, binary, EVERYONE ",'rate':20");
    rig_follow(renderer, 3);
    unsigned before = renderer->messages;
    rig_grant(renderer, renderer->after, false, 10);
    rig_step(rig, 5 * 3);
    assert_int_equal(renderer->inbox.count, 5);
    assert_int_equal(rig_counts(rig).pulls, 5);
    rig_call(rig, "motion.play", "{'avatar':'a','motion':'Wave'}");
    rig_step(rig, 300);
    rig_drain(renderer);
    assert_int_equal(renderer->messages, before + 10);
    rig_grant(renderer, renderer->after, true, 1);
    rig_drain(renderer);
    rig_assert_up_to_date(renderer);
}

static void credit_for_a_still_avatar_is_spent_one_heartbeat_at_a_time(void **state)
{
    (void)state;
    rig_start(rig, NULL);
    spawn_still("a");
    rig_open(renderer, rig, binary, EVERYONE);
    rig_grant(renderer, 0, false, 3);
    for (unsigned expected = 1; expected <= 3; expected++) {
        rig_step(rig, 15 * 60);
        assert_int_equal(renderer->inbox.count, expected);
    }
}

static void a_renderer_that_has_stopped_pulling_costs_no_snapshots(void **state)
{
    (void)state;
    rig_start(rig, NULL);
    spawn_moving("a");
    rig_open(renderer, rig, binary, EVERYONE);
    rig_follow(renderer, 10);
    rig_step(rig, 10);
    const anima_capturer *capturer = anima_service_capturer(rig->service);
    uint64_t before = anima_capturer_count(capturer).snapshots;
    rig_step(rig, 50);
    assert_int_equal(anima_capturer_count(capturer).snapshots, before);
    rig_pull(renderer, renderer->after, false);
    rig_drain(renderer);
    rig_assert_up_to_date(renderer);
}

static uint64_t open_over_new_connection(rig_renderer *opened, const char *params)
{
    rig->connection = anima_service_connect(rig->service);
    rig_open(opened, rig, binary, params);
    return opened->connection;
}

static const char *try_set(const rig_renderer *client)
{
    return rig_try(rig, "stream.set", "{'stream':%" PRIu64 "}", client->stream);
}

static void at_a_limit_the_longest_abandoned_stream_gives_way(void **state)
{
    (void)state;
    anima_stream_limits limits = ANIMA_DEFAULT_STREAM_LIMITS;
    limits.streams = 3;
    limits.watches = 5;
    rig_start(rig, &limits);
    spawn_moving("a");
    static rig_renderer first, second, newcomer;
    uint64_t left[] = {open_over_new_connection(renderer, EVERYONE),
                       open_over_new_connection(&first, EVERYONE),
                       open_over_new_connection(&second, EVERYONE)};
    assert_string_equal(rig_try(rig, "stream.open", "{" EVERYONE "}"), "limit");
    for (size_t i = 0; i < ANIMA_COUNT(left); i++)
        anima_service_disconnect(rig->service, left[i]);
    renderer->connection = anima_service_connect(rig->service); /* it has come back */
    rig_follow(renderer, 2);

    /* A request that could not succeed even then closes nothing. */
    assert_string_equal(rig_try(rig, "stream.set",
                                "{'stream':%" PRIu64 ",'avatars':['1','2','3','4','5','6'],"
                                "'wait':true}",
                                renderer->stream),
                        "limit");
    assert_int_equal(rig_counts(rig).streams, 3);

    open_over_new_connection(&newcomer, EVERYONE);
    assert_string_equal(try_set(&first), "unknown_stream");
    assert_string_equal(try_set(&second), "ok");

    spawn_still("b"); /* three streams of two avatars do not fit */
    rig_follow(renderer, 2);
    assert_string_equal(try_set(&second), "unknown_stream");
    assert_string_equal(try_set(&newcomer), "ok");
    rig_assert_up_to_date(renderer);
    rig_close(&first);
    rig_close(&second);
    rig_close(&newcomer);
}

static void a_connection_with_many_streams_gets_one_share_of_the_work(void **state)
{
    (void)state;
    anima_stream_limits limits = ANIMA_DEFAULT_STREAM_LIMITS;
    limits.work = binary ? 120e3 : 200e3;
    rig_start(rig, &limits);
    spawn_moving("a");
    enum { WARM_UP_TICKS = 240 }; /* in which each stream gets its description */
    static rig_renderer many[600];
    open_over_new_connection(&many[0], EVERYONE);
    for (size_t i = 1; i < ANIMA_COUNT(many); i++)
        rig_open(&many[i], rig, binary, EVERYONE);
    open_over_new_connection(renderer, EVERYONE);
    for (int tick = -WARM_UP_TICKS; tick < 120; tick++) {
        renderer->messages *= tick > 0;
        for (size_t i = 0; i < ANIMA_COUNT(many); i++) {
            many[i].messages *= tick > 0;
            rig_drain(&many[i]);
            if (many[i].in_flight == 0)
                rig_pull(&many[i], many[i].after, false);
        }
        rig_follow(renderer, 1);
    }
    assert_int_equal(renderer->messages, 120);
    for (size_t i = 0; i < ANIMA_COUNT(many); i++) {
        assert_in_range(many[i].messages, many[0].messages - 2, many[0].messages + 2);
        assert_in_range(many[i].messages, 3, 60);
    }
    for (size_t i = 0; i < ANIMA_COUNT(many); i++)
        rig_close(&many[i]);
}

static void a_newcomer_is_offered_to_just_the_streams_that_choose_it(void **state)
{
    (void)state;
#define LONG "0123456789012345678901234567890123456789012345678901234567890123456789"
    static const struct {
        const char *choice;
        unsigned watches;
    } cases[] = {{"npc-1", 1}, {"npc-", 0},  {"npc-*", 2},    {"npc-1*", 2}, {"npc-12*", 1},
                 {"*2", 1},    {"n*-*3", 0}, {LONG "-a*", 1}, {LONG "*", 2}, {"*", 4}};
    static const char *const names[] = {"npc-1", "npc-12", LONG "-a", LONG "-b"};
    rig_start(rig, NULL);
    rig_open(renderer, rig, binary, "'avatars':[]");
    for (size_t i = 0; i < ANIMA_COUNT(cases); i++) {
        rig_call(rig, "stream.set", "{'stream':%" PRIu64 ",'avatars':['%s'],'wait':true}",
                 renderer->stream, cases[i].choice);
        for (size_t n = 0; n < ANIMA_COUNT(names); n++)
            spawn_still(names[n]);
        assert_int_equal(rig_counts(rig).watches, cases[i].watches);
        for (size_t n = 0; n < ANIMA_COUNT(names); n++)
            rig_call(rig, "avatar.remove", "{'avatar':'%s'}", names[n]);
    }
}

enum { CROWD = 3000 };

static void open_crowd(void)
{
    for (int i = 0; i < CROWD; i++)
        rig_call(rig, "stream.open", "{" EVERYONE "}");
}

static void avatars_that_thousands_of_streams_choose_join_over_several_ticks(void **state)
{
    (void)state;
    rig_start(rig, NULL);
    open_crowd();
    rig_open(renderer, rig, binary, EVERYONE);
    rig_follow(renderer, 1);
    for (char name[] = "a"; name[0] <= 'l'; name[0]++)
        spawn_still(name);
    rig_call(rig, "avatar.remove", "{'avatar':'l'}");
    spawn_still("l");
    rig_call(rig, "motion.play", "{'avatar':'l','motion':'Wave'}");
    rig_call(rig, "stream.set", "{'stream':%" PRIu64 ",'rate':60}", renderer->stream);
    assert_in_range(rig_counts(rig).watches, CROWD, 6 * CROWD);
    rig_follow(renderer, 8); /* 39,000 tries, at 5,000 a tick */
    assert_int_equal(rig_counts(rig).watches, 12 * (CROWD + 1));
    rig_assert_up_to_date(renderer);
}

static void too_many_events_of_avatars_that_wait_to_join_reset_only_their_streams(void **state)
{
    (void)state;
    anima_stream_limits limits = ANIMA_DEFAULT_STREAM_LIMITS;
    limits.event_bytes = 4000;
    rig_start(rig, &limits);
    open_crowd();
    static rig_renderer bystander;
    rig_open(&bystander, rig, binary, "'avatars':['other*']");
    rig_open(renderer, rig, binary, EVERYONE);
    for (int i = 0; i < 50; i++) {
        spawn_still("a");
        rig_call(rig, "avatar.remove", "{'avatar':'a'}");
    }
    spawn_still("a");
    rig_step(rig, 20);
    rig_follow(renderer, 1);
    rig_follow(&bystander, 1);
    assert_true(renderer->resets == 1 && bystander.resets == 0);
    rig_assert_up_to_date(renderer);
    rig_close(&bystander);
}

static void give_random_command(anima_random *random)
{
    char name = (char)('a' + anima_random_below(random, 4));
    unsigned n = anima_random_below(random, 3);
    switch (anima_random_below(random, 20)) {
    case 0:
    case 1:
        rig_try(rig, "avatar.spawn",
                n ? "{'avatar':'%c'," STILL "}" : "{'avatar':'%c','model':'arm','idle':false}",
                name);
        break;
    case 2:
        if (n == 0)
            rig_try(rig, "avatar.remove", "{'avatar':'%c'}", name);
        break;
    case 3:
        rig_try(rig, "motion.play", "{'avatar':'%c','motion':'%s','speed':4}", name,
                n ? "Carry" : "Wave");
        break;
    case 4:
    case 5:
    case 6:
        rig_try(rig, "param.set", "{'avatar':'%c','values':{'ParamAngleY':%g},'duration':%g}", name,
                30 * anima_random_unit(random), n * 0.1);
        break;
    case 7:
        rig_try(rig, "avatar.move", "{'avatar':'%c','x':%u,'duration':0.2}", name, 700 * n);
        break;
    case 8:
        rig_try(rig, "prop.add", "{'avatar':'%c','prop':'p%u','t':[1,2,%u]}", name, n, n);
        break;
    case 9:
        rig_try(rig, "prop.remove", "{'avatar':'%c','prop':'p%u'}", name, n);
        break;
    case 10:
        if (anima_random_below(random, 10) == 0)
            rig_load_models(rig);
        break;
    default:
        break;
    }
}

/* Answers come late, twice, out of order or never; pulls may be stale, chained or not. */
static void use_bad_network(rig_renderer *client, anima_random *random, unsigned one_lost_in)
{
    while (client->inbox.count > 0 && anima_random_below(random, 3) > 0) {
        uint32_t index = anima_random_below(random, client->inbox.count);
        if (anima_random_below(random, one_lost_in) > 0)
            rig_apply(client, index);
        if (anima_random_below(random, 10) > 0)
            rig_discard(client, index);
    }
    bool stale = client->after > 0 && anima_random_below(random, 40) == 0;
    if (client->in_flight < 4)
        rig_pull(client, client->after - stale, anima_random_below(random, 2));
    if (anima_random_below(random, 100) == 0)
        rig_call(rig, "stream.set", "{'stream':%" PRIu64 ",'rate':%u}", client->stream,
                 10 + 10 * anima_random_below(random, 6));
}

static void follow_over_bad_network(const anima_stream_limits *limits, int catch_up_ticks)
{
    anima_random random = {7};
    static rig_renderer clients[4];
    rig_start(rig, limits);
    rig_open(renderer, rig, binary, EVERYONE ",'rate':20");
    for (size_t i = 0; i < ANIMA_COUNT(clients); i++)
        rig_open(&clients[i], rig, binary, EVERYONE);

    for (int round = 0; round < 4; round++) {
        for (int tick = 0; tick < 600; tick++) {
            if (tick < 500)
                give_random_command(&random);
            for (unsigned i = 0; i < ANIMA_COUNT(clients); i++)
                use_bad_network(&clients[i], &random, 3 << i);
            rig_follow(renderer, 1);
        }
        /* A gap that chained pulls hide shows with the next message, at the latest a heartbeat. */
        for (int tick = 0; tick < 15 * 60 + catch_up_ticks; tick++) {
            for (size_t i = 0; i < ANIMA_COUNT(clients); i++) {
                rig_drain(&clients[i]);
                if (clients[i].in_flight == 0)
                    rig_pull(&clients[i], clients[i].after, false);
            }
            rig_follow(renderer, 1);
        }
        for (size_t i = 0; i < ANIMA_COUNT(clients); i++) {
            rig_drain(&clients[i]);
            rig_assert_up_to_date(&clients[i]);
        }
        rig_assert_up_to_date(renderer);
    }
    assert_true(rig->events.count > 100 && rig_counts(rig).resets == 0);
    for (size_t i = 0; i < ANIMA_COUNT(clients); i++)
        rig_close(&clients[i]);
}

static void on_a_bad_network_no_pose_is_wrong_and_no_event_is_lost(void **state)
{
    (void)state;
    follow_over_bad_network(NULL, 60);
}

static void nor_when_each_message_is_written_over_several_ticks(void **state)
{
    (void)state;
    anima_stream_limits limits = ANIMA_DEFAULT_STREAM_LIMITS;
    limits.work = binary ? 12e3 : 60e3;
    follow_over_bad_network(&limits, 300);
}

static int stop(void **state)
{
    (void)state;
    rig_close(renderer);
    rig_stop(rig);
    return 0;
}

#define TEST(name) cmocka_unit_test_teardown(name, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_avatar_comes_at_its_own_rate),
        TEST(a_still_avatar_costs_only_a_heartbeat),
        TEST(the_resting_pose_arrives_and_the_next_move_says_how_long_it_was_held),
        TEST(a_stalled_renderer_gets_its_pulls_answered_and_then_the_newest_pose),
        TEST(a_pose_is_written_once_for_all_who_share_it),
        TEST(a_renderer_that_stays_away_is_reset_and_then_forgotten),
        TEST(too_many_unacknowledged_events_reset_the_stream),
        TEST(an_after_of_0_asks_for_everything_afresh),
        TEST(a_name_can_be_waited_for),
        TEST(limits_refuse_and_change_nothing),
        TEST(when_work_runs_short_the_large_stream_slows_most),
        TEST(credit_brings_one_message_a_step_and_no_more_than_was_granted),
        TEST(credit_for_a_still_avatar_is_spent_one_heartbeat_at_a_time),
        TEST(a_renderer_that_has_stopped_pulling_costs_no_snapshots),
        TEST(at_a_limit_the_longest_abandoned_stream_gives_way),
        TEST(a_connection_with_many_streams_gets_one_share_of_the_work),
        TEST(a_newcomer_is_offered_to_just_the_streams_that_choose_it),
        TEST(avatars_that_thousands_of_streams_choose_join_over_several_ticks),
        TEST(too_many_events_of_avatars_that_wait_to_join_reset_only_their_streams),
        TEST(on_a_bad_network_no_pose_is_wrong_and_no_event_is_lost),
        TEST(nor_when_each_message_is_written_over_several_ticks),
    };
    int failures = cmocka_run_group_tests_name("JSON", tests, NULL, NULL);
    binary = true;
    return failures + cmocka_run_group_tests_name("binary", tests, NULL, NULL);
}

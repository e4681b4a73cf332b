/* The limits on a tick's events and on the curves that play: nothing is lost without a word, and a
 * calm avatar loses nothing at all. */
#include "tests/support/quotes.h"
#include "tests/support/rpc.h"

#include <stdio.h>
#include <string.h>

/* Calls a method. `members` is emptied, and is JSON with single quotes. */
static void call_with(rpc *client, const char *method, const char *avatar, anima_out *members)
{
    anima_out request = {0};
    anima_out_format(&request, "{'method':'%s','params':{'avatar':'%s',%s}}", method, avatar,
                     members->bytes);
    anima_service_receive(client->service, &client->caller, double_the_quotes(request.bytes),
                          request.size);
    anima_out_free(&request);
    anima_out_free(members);
}

static void command(rpc *client, const char *method, const char *avatar, const char *members)
{
    rpc_send(client, "{'method':'%s','params':{'avatar':'%s',%s}}", method, avatar, members);
    if (json_at(client->reply, "error"))
        fail_msg("%s: %s", method, client->text.bytes);
}

static void spawn(rpc *client, const char *avatar)
{
    command(client, "avatar.spawn", avatar, "'model':'demo','idle':false,'blink':false");
}

typedef struct {
    double length;
    unsigned markers; /* evenly spaced, each in the middle of its share of the clip */
    unsigned curves;  /* beyond the first */
    unsigned marker_bytes;
} clip;

static void define(rpc *client, const char *avatar, const char *name, clip c)
{
    anima_out out = {0};
    anima_out_format(&out, "'name':'%s','motion':{'Version':3,'Meta':{'Duration':%g},'Curves':[",
                     name, c.length);
    for (unsigned i = 0; i <= c.curves; i++)
        anima_out_format(&out,
                         "%s{'Target':'Parameter','Id':'ParamAngleX','Segments':[0,0,0,%g,9]}",
                         i ? "," : "", c.length);
    anima_out_format(&out, "],'UserData':[");
    for (unsigned i = 0; i < c.markers; i++)
        anima_out_format(&out, "%s{'Time':%.17g,'Value':'%0*d'}", i ? "," : "",
                         c.length * (i + 0.5) / c.markers, (int)c.marker_bytes, 0);
    anima_out_format(&out, "]}");
    call_with(client, "motion.define", avatar, &out);
}

/* Adds a watched channel that has an edge between each two of its keys. */
static void add_zigzag(rpc *client, const char *motion, const char *channel, double length,
                       unsigned edges)
{
    anima_out out = {0};
    anima_out_format(&out, "'motion':'%s','channel':'%s','keys':[", motion, channel);
    for (unsigned i = 0; i <= edges; i++)
        anima_out_format(&out, "%s{'time':%.17g,'value':%u}", i ? "," : "", length * i / edges,
                         i % 2);
    anima_out_format(&out, "]");
    call_with(client, "channel.define", "a", &out);
    assert_non_null(json_at(client->reply, "result"));
    anima_out_format(&out, "'channel':'%s'", channel);
    call_with(client, "channel.watch", "a", &out);
}

typedef struct {
    unsigned sent, skipped, notices, inexact;
} totals;

static bool has_text(const cJSON *event, const char *member, const char *start)
{
    return strncmp(json_at(event, member)->valuestring, start, strlen(start)) == 0;
}

/* Sums the markers, loops and edges of the avatars whose names start so. */
static totals sum_events(const rpc *client, const char *avatar)
{
    totals sum = {0};
    for (const cJSON *event = client->events->child; event; event = event->next) {
        if (!has_text(event, "avatar", avatar))
            continue;
        sum.sent += has_text(event, "event", "motion.event") ||
                    has_text(event, "event", "motion.looped") ||
                    has_text(event, "event", "channel.");
        if (has_text(event, "event", "events.skipped")) {
            sum.notices++;
            sum.skipped += (unsigned)json_at(event, "count")->valueint;
            sum.inexact += cJSON_IsFalse(json_at(event, "exact"));
        }
    }
    return sum;
}

static void set_event_limits(rpc *client, uint32_t avatar_events, uint32_t events)
{
    anima_limits limits = ANIMA_DEFAULT_LIMITS;
    limits.avatar_events = avatar_events;
    limits.events = events;
    anima_world_set_limits(anima_service_world(client->service), &limits);
}

static void a_play_or_speed_that_is_sure_to_send_too_many_is_refused(void **state)
{
    rpc *client = *state;
    define(client, "a", "dense", (clip){0.01, 1000});
    rpc_send(client, "{'method':'motion.play','params':{'avatar':'a','motion':'dense','loop':true,"
                     "'speed':100}}");
    assert_error(client, "limit", "166834 events a tick: the limit is 1000");
    rpc_command(client, "motion.play", "'motion':'dense','loop':true,'speed':0.5");
    rpc_send(client, "{'method':'motion.speed','params':{'avatar':'a','speed':1}}");
    assert_error(client, "limit", "1669 events a tick");
    rpc_step(client, 7); /* five laps */
    assert_int_equal(sum_events(client, "a").sent, 5 * 1001);

    define(client, "a", "wordy", (clip){1, 1, .marker_bytes = 1 << 20});
    rpc_send(client,
             "{'method':'motion.play','params':{'avatar':'a','motion':'wordy','speed':60}}");
    assert_error(client, "limit", "events a tick");
}

/* A document is what a state file holds. */
static void an_imported_play_runs_and_counts_what_it_skips(void **state)
{
    rpc *client = *state;
    set_event_limits(client, 1000000, 1000000);
    define(client, "a", "dense", (clip){0.01, 1000});
    rpc_command(client, "motion.play", "'motion':'dense','loop':true,'speed':100");
    rpc_command(client, "avatar.export", "");
    set_event_limits(client, 1000, 16384);
    anima_out out = {0};
    anima_out_value(&out, "document", json_at(client->reply, "result.document"));
    call_with(client, "avatar.import", "a", &out);
    assert_non_null(json_at(client->reply, "result"));
    rpc_step(client, 61);
    totals sum = sum_events(client, "a");
    assert_int_equal(sum.sent, 0);
    assert_int_equal(sum.notices, 60);
    assert_int_equal(sum.skipped, 10000 * 1001);
    assert_json(cJSON_GetArrayItem(client->events, cJSON_GetArraySize(client->events) - 1),
                "reason", "'avatar_events'");
}

static void layers_and_edges_add_up_and_skipping_leaves_the_pose_alone(void **state)
{
    rpc *clients[] = {*state, rpc_open(0)};
    spawn(clients[1], "a");
    set_event_limits(clients[1], 1000000, 1000000);
    char members[128];
    for (int i = 0; i < 2; i++) {
        define(clients[i], "a", "m", (clip){0.125, 300});
        add_zigzag(clients[i], "m", "c", 0.125, 100);
        for (int layer = 0; layer < 8; layer++) {
            (void)snprintf(members, sizeof members, "'motion':'m','loop':true,'speed':4,'layer':%d",
                           layer);
            rpc_command(clients[i], "motion.play", members);
        }
        rpc_step(clients[i], 16); /* eight laps */
        rpc_command(clients[i], "motion.speed", "'speed':0,'layer':3");
        rpc_command(clients[i], "motion.speed", "'speed':0,'layer':4");
        rpc_command(clients[i], "motion.speed", "'speed':0,'layer':5");
    }
    totals sum = sum_events(clients[0], "a");
    assert_int_equal(sum.sent, 0);
    assert_int_equal(sum.skipped, 8 * (8 * 301 + 100));
    assert_int_equal(sum.inexact, 0);

    for (int i = 0; i < 2; i++)
        rpc_step(clients[i], 5);
    sum = sum_events(clients[0], "a");
    assert_true(sum.sent > 0);
    assert_int_equal(sum.sent + sum.skipped, sum_events(clients[1], "a").sent);
    const anima_avatar *limited = anima_world_find(anima_service_world(clients[0]->service), "a");
    const anima_avatar *unlimited = anima_world_find(anima_service_world(clients[1]->service), "a");
    assert_memory_equal(limited->stored, unlimited->stored,
                        limited->model->row_size * sizeof(float));
    rpc_close(clients[1]);
}

static void curves_too_long_to_search_are_said_to_be_uncounted(void **state)
{
    rpc *client = *state;
    define(client, "a", "m", (clip){0.1});
    add_zigzag(client, "m", "c", 0.1, 9000);
    rpc_command(client, "motion.play", "'motion':'m','loop':true,'speed':60");
    rpc_step(client, 3);
    totals sum = sum_events(client, "a");
    assert_int_equal(sum.sent, 0);
    assert_int_equal(sum.inexact, 2);
}

static void a_noisy_crowd_costs_a_bystander_nothing(void **state)
{
    enum { CROWD = 200, TICKS = 60 };
    rpc *client = *state;
    set_event_limits(client, 1000, 512);
    char name[32];
    for (unsigned i = 0; i < CROWD; i++) {
        (void)snprintf(name, sizeof name, "noisy%u", i);
        spawn(client, name);
        define(client, name, "m", (clip){0.5, 30 * (10 + i % 7)});
        command(client, "motion.play", name, "'motion':'m','loop':true");
    }
    spawn(client, "bystander");
    define(client, "bystander", "m", (clip){0.5, 100});
    command(client, "motion.play", "bystander", "'motion':'m','loop':true");
    rpc_step(client, 1 + TICKS);

    assert_int_equal(sum_events(client, "bystander").sent, 2 * 101);
    unsigned passed = 0;
    for (unsigned i = 0; i < CROWD; i++)
        passed += 2 * (30 * (10 + i % 7) + 1);
    totals crowd = sum_events(client, "noisy");
    assert_in_range(crowd.sent, 0, TICKS * 512);
    assert_int_equal(crowd.sent + crowd.skipped, passed);
}

static void a_calm_crowd_in_step_loses_nothing(void **state)
{
    rpc *client = *state;
    set_event_limits(client, 1000, 16);
    char name[32];
    for (unsigned i = 0; i < 100; i++) {
        (void)snprintf(name, sizeof name, "calm%u", i);
        spawn(client, name);
        define(client, name, "m", (clip){1, 1});
        command(client, "motion.play", name, "'motion':'m','loop':true");
        command(client, "motion.play", name, "'motion':'m','loop':true,'layer':1");
    }
    rpc_step(client, 181);
    assert_int_equal(sum_events(client, "calm").sent, 100 * 2 * 3 * 2);
}

static void seek_to(rpc *client, double time)
{
    rpc_send(client, "{'method':'motion.seek','params':{'avatar':'a','time':%g}}", time);
}

static void seeks_have_a_limit_for_each_and_for_each_tick(void **state)
{
    rpc *client = *state;
    define(client, "a", "m", (clip){1});
    add_zigzag(client, "m", "c", 1, 9000);
    rpc_command(client, "motion.play", "'motion':'m','loop':true,'speed':0");
    seek_to(client, 1);
    rpc_step(client, 1);
    seek_to(client, 0);
    assert_int_equal(sum_events(client, "a").sent, 18000);
    double last = 1;
    for (const cJSON *edge = cJSON_GetArrayItem(client->events, 9002); edge; edge = edge->next) {
        assert_true(json_at(edge, "clip_time")->valuedouble < last);
        last = json_at(edge, "clip_time")->valuedouble;
    }
    seek_to(client, 1);
    assert_error(client, "limit", "the seeks of this tick");

    rpc_step(client, 1);
    add_zigzag(client, "m", "d", 1, 9000);
    add_zigzag(client, "m", "e", 1, 9000);
    seek_to(client, 1);
    assert_error(client, "limit", "channels and props together");
    seek_to(client, 0.5);
    assert_int_equal(sum_events(client, "a").sent, 18000 + 3 * 4500);
}

static void play_in_layer(rpc *client, const char *avatar, unsigned layer)
{
    rpc_send(
        client,
        "{'method':'motion.play','params':{'avatar':'%s','motion':'m','loop':true,'layer':%u}}",
        avatar, layer);
}

static void curves_beyond_an_avatars_own_share_one_limit(void **state)
{
    rpc *client = *state;
    spawn(client, "b");
    const clip wide = {1, .curves = 1015}; /* 32 + 1 + 4 * 1015 is just under 4096 */
    define(client, "a", "m", wide);
    define(client, "b", "m", wide);
    for (unsigned layer = 0; layer < 34; layer++) {
        play_in_layer(client, "a", layer);
        assert_json(client->reply, "result.started", "true");
    }
    play_in_layer(client, "a", 34);
    assert_error(client, "limit", "too many curves");
    rpc_send(client, "{'method':'layer.set','params':{'avatar':'a','layer':40,'idle':'m'}}");
    assert_error(client, "limit", "too many curves");
    define(client, "a", "m", (clip){1, .curves = 1200});
    assert_error(client, "limit", "too many curves");

    play_in_layer(client, "b", 0);
    play_in_layer(client, "b", 1);
    assert_json(client->reply, "result.started", "true");
    play_in_layer(client, "b", 2);
    assert_error(client, "limit", "too many curves");
    rpc_command(client, "avatar.remove", "");
    play_in_layer(client, "b", 2);
    assert_json(client->reply, "result.started", "true");
}

static void a_blend_along_a_line_and_a_default_state_count_only_what_can_play(void **state)
{
    rpc *client = *state;
    anima_limits limits = ANIMA_DEFAULT_LIMITS;
    limits.extra_curves = 1;
    anima_world_set_limits(anima_service_world(client->service), &limits);
    define(client, "a", "m", (clip){1, .curves = 500}); /* counts as 2,033, of which four fit */
    rpc_command(
        client, "blend.define",
        "'name':'line','points':[{'motion':'m','position':0},{'motion':'m','position':1},"
        "{'motion':'m','position':2},{'motion':'m','position':3},{'motion':'m','position':4}]");
    rpc_command(client, "layer.set", "'idle':'line'");
    rpc_step(client, 2);
    command(client, "motion.play", "a", "'motion':'line','layer':1");
    play_in_layer(client, "a", 2);
    assert_error(client, "limit", "limits.extra_curves");
}

static void a_long_marker_costs_only_the_tick_that_passes_it(void **state)
{
    rpc *client = *state;
    anima_out out = {0};
    anima_out_format(
        &out, "'name':'m','motion':{'Version':3,'Meta':{'Duration':1},'Curves':[],'UserData':[");
    for (int i = 0; i < 40; i++)
        anima_out_format(&out, "{'Time':0.1,'Value':'short'},");
    anima_out_format(&out, "{'Time':0.5,'Value':'%08000d'}]}", 0);
    call_with(client, "motion.define", "a", &out);
    rpc_command(client, "motion.play", "'motion':'m'");
    rpc_step(client, 45);
    totals sum = sum_events(client, "a");
    assert_true(sum.sent == 41 && sum.notices == 0);
}

static void an_avatars_layers_share_a_limit_of_plays(void **state)
{
    rpc *client = *state;
    define(client, "a", "m", (clip){1});
    for (unsigned i = 0; i < 512; i++)
        play_in_layer(client, "a", i % 64);
    assert_json(client->reply, "result.started", "true");
    play_in_layer(client, "a", 0);
    assert_error(client, "limit", "in this avatar: the limit is 512");
}

static void a_program_that_sets_only_the_released_limits_gets_the_others_defaults(void **state)
{
    rpc *client = *state;
    anima_world_set_limits(anima_service_world(client->service),
                           &(anima_limits){10, 128, 256, 64, 256, 256, 256, 64, 10000});
    an_avatars_layers_share_a_limit_of_plays(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RPC_TEST(a_play_or_speed_that_is_sure_to_send_too_many_is_refused),
        RPC_TEST(an_imported_play_runs_and_counts_what_it_skips),
        RPC_TEST(layers_and_edges_add_up_and_skipping_leaves_the_pose_alone),
        RPC_TEST(curves_too_long_to_search_are_said_to_be_uncounted),
        RPC_TEST(a_noisy_crowd_costs_a_bystander_nothing),
        RPC_TEST(a_calm_crowd_in_step_loses_nothing),
        RPC_TEST(seeks_have_a_limit_for_each_and_for_each_tick),
        RPC_TEST(curves_beyond_an_avatars_own_share_one_limit),
        RPC_TEST(a_blend_along_a_line_and_a_default_state_count_only_what_can_play),
        RPC_TEST(a_long_marker_costs_only_the_tick_that_passes_it),
        RPC_TEST(an_avatars_layers_share_a_limit_of_plays),
        RPC_TEST(a_program_that_sets_only_the_released_limits_gets_the_others_defaults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

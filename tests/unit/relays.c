/* Streams across nodes. Each test runs twice: with JSON streams, and with binary ones. The rig
 * fails a test on any frame that is not the owner's own for that tick, any tick that goes back, and
 * any event that is repeated or out of order. */
#include "tests/support/relay_rig.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#define STILL ",'model':'demo','idle':false,'blink':false,'breath':false,'physics':false"
#define EVERYONE "'avatars':['*']"

static bool binary;
static relay_rig *cluster;

#define COMMAND(name, method, members)                                                             \
    rig_call(relays_owner(cluster, name), method, "{'avatar':'%s'," members "}", name)

/* One that changes in every tick of the next 10 s, and has no events. */
static void spawn_moving(unsigned node, const char *name)
{
    relays_spawn(cluster, node, name, STILL);
    COMMAND(name, "param.set", "'values':{'ParamAngleX':30},'duration':10,'easing':'linear'");
    relays_step(cluster, 1);
}

static void wave(const char *name)
{
    COMMAND(name, "motion.play", "'motion':'Wave'");
}

static int64_t now(void)
{
    return (int64_t)cluster->tick - 1;
}

static void assert_has_every_event(const rig_renderer *renderer)
{
    assert_int_equal(renderer->resets, 0);
    assert_int_equal(renderer->next_event, cluster->nodes[0].rig.events.count);
}

/* Steps, and checks that each tick's pose is there before the next tick. */
static void assert_keeps_up(rig_renderer *renderer, const char *name, unsigned ticks)
{
    for (; ticks > 0; ticks--) {
        relays_step(cluster, 1);
        assert_non_null(rig_shown(renderer, name));
        assert_int_equal(rig_shown(renderer, name)->tick, now());
    }
}

static void one_message_a_tick_holds_every_node_s_pose(void **state)
{
    (void)state;
    spawn_moving(NODE_A, "a");
    spawn_moving(NODE_B, "b");
    spawn_moving(NODE_C, "c");
    rig_renderer *renderer = relays_open(cluster, NODE_B, binary, EVERYONE);
    for (unsigned i = 1; i <= 60; i++) {
        assert_keeps_up(renderer, "a", 1);
        assert_int_equal(renderer->messages, i);
        assert_int_equal(rig_shown(renderer, "b")->tick, now());
        assert_int_equal(rig_shown(renderer, "c")->tick, now());
    }
}

static void poses_cross_once_and_only_as_needed(void **state)
{
    (void)state;
    spawn_moving(NODE_A, "a");
    spawn_moving(NODE_A, "unwatched");
    assert_int_equal(relays_counts(cluster, NODE_A).messages_sent, 0);
    rig_renderer *renderers[6];
    for (unsigned i = 0; i < 6; i++)
        renderers[i] = relays_open(cluster, NODE_B, i < 3 ? binary : !binary,
                                   i % 2 ? "'avatars':{'a':20}" : "'avatars':{'a':30}");
    relays_step(cluster, 10);
    anima_replicator_counts before = relays_counts(cluster, NODE_A);
    for (unsigned tick = 0; tick < 60; tick++) {
        relays_step(cluster, 1);
        for (unsigned i = 0; i < 6; i++)
            assert_int_equal(rig_shown(renderers[i], "a")->tick, now() - now() % (2 + i % 2));
    }
    /* Of every 6 ticks, 4 are a step of one rate or the other. */
    assert_int_equal(relays_counts(cluster, NODE_A).poses_sent - before.poses_sent, 40);
    assert_int_equal(relays_counts(cluster, NODE_A).messages_sent - before.messages_sent, 40);

    for (unsigned i = 0; i < 6; i++)
        relays_close(cluster, renderers[i]);
    before = relays_counts(cluster, NODE_A);
    relays_step(cluster, 60);
    assert_int_equal(relays_counts(cluster, NODE_A).messages_sent, before.messages_sent);
    assert_int_equal(relays_counts(cluster, NODE_A).exported, 0);
    assert_int_equal(relays_counts(cluster, NODE_B).mirrored, 0);
}

static void no_pose_crosses_for_a_renderer_that_is_away(void **state)
{
    (void)state;
    spawn_moving(NODE_A, "a");
    rig_renderer *renderer = relays_open(cluster, NODE_B, binary, EVERYONE);
    relays_step(cluster, 5);
    cluster->renderers.count = 0;
    relays_step(cluster, 130);
    uint64_t sent = relays_counts(cluster, NODE_A).poses_sent;
    wave("a");
    relays_step(cluster, 60);
    assert_int_equal(relays_counts(cluster, NODE_A).poses_sent, sent);
    cluster->renderers.count = 1;
    assert_keeps_up(renderer, "a", 3);
    assert_has_every_event(renderer);
}

static void a_still_avatar_says_how_long_it_held(void **state)
{
    (void)state;
    relays_spawn(cluster, NODE_A, "a", STILL);
    relays_step(cluster, 1);
    rig_renderer *renderer = relays_open(cluster, NODE_B, binary, "'avatars':{'a':20}");
    relays_step(cluster, 30);
    assert_int_equal(renderer->messages, 1);
    assert_int_equal(relays_counts(cluster, NODE_A).poses_sent, 1);
    COMMAND("a", "param.set", "'values':{'ParamAngleX':9},'duration':0");
    relays_step(cluster, 3);
    assert_int_equal(rig_shown(renderer, "a")->tick, 33);
    assert_int_equal(rig_shown(renderer, "a")->held, 30);

    rig_renderer *late = relays_open(cluster, NODE_B, binary, "'avatars':{'a':0.1}");
    relays_step(cluster, 100);
    rig_renderer *later = relays_open(cluster, NODE_B, false, "'avatars':{'a':0.1}");
    assert_keeps_up(later, "a", 1);
    assert_int_equal(late->messages, 1);
}

static void what_follows_the_opening_is_heard_though_maps_lag(void **state)
{
    (void)state;
    spawn_moving(NODE_A, "a");
    wave("a"); /* before the stream, so not its business */
    cluster->nodes[NODE_B].map_delay = 5;
    rig_renderer *renderer =
        relays_open(cluster, NODE_B, binary, "'avatars':['a','n*','w'],'wait':true");
    wave("a");
    relays_spawn(cluster, NODE_C, "new", STILL);
    wave("new");
    relays_spawn(cluster, NODE_A, "w", STILL);
    relays_step(cluster, 10);
    relays_remove(cluster, "w");
    relays_spawn(cluster, NODE_A, "w", STILL);
    relays_step(cluster, 10);
    assert_has_every_event(renderer);
    assert_non_null(rig_shown(renderer, "new"));
    assert_non_null(rig_shown(renderer, "w"));
}

static void names_are_those_of_the_whole_cluster(void **state)
{
    (void)state;
    spawn_moving(NODE_A, "alice");
    stream_rig *b = &cluster->nodes[NODE_B].rig;
    assert_string_equal(rig_try(b, "stream.open", "{'avatars':['alicia']}"), "unknown_avatar");
    assert_string_equal(rig_try(b, "stream.open", "{'avatars':['alice']}"), "ok");
}

static void a_move_is_invisible(void **state)
{
    (void)state;
    spawn_moving(NODE_A, "a");
    rig_renderer *renderer = relays_open(cluster, NODE_B, binary, "'avatars':['a']");
    const unsigned route[] = {NODE_C, NODE_B, NODE_A, NODE_B, NODE_C, NODE_A};
    for (size_t i = 0; i < ANIMA_COUNT(route); i++) {
        assert_keeps_up(renderer, "a", 5);
        wave("a");
        relays_move(cluster, "a", route[i], 0);
        wave("a");
    }
    assert_keeps_up(renderer, "a", 5);
    assert_has_every_event(renderer);
    assert_int_equal(renderer->departures, 0);
    assert_int_equal(renderer->descriptions, binary);
}

static void an_avatar_that_only_passes_through_is_heard(void **state)
{
    (void)state;
    spawn_moving(NODE_A, "a");
    rig_renderer *renderer = relays_open(cluster, NODE_B, binary, "'avatars':['a']");
    relays_step(cluster, 5);
    cluster->nodes[NODE_A].delay = 10;
    for (unsigned node = NODE_B; node <= NODE_C; node++) {
        wave("a");
        relays_move(cluster, "a", node, 2);
        relays_step(cluster, 1);
    }
    relays_step(cluster, 20);
    assert_keeps_up(renderer, "a", 5);
    assert_has_every_event(renderer);
    assert_int_equal(renderer->departures, 0);
}

static void an_avatar_that_comes_back_is_heard_in_order(void **state)
{
    (void)state;
    spawn_moving(NODE_A, "a");
    rig_renderer *renderer = relays_open(cluster, NODE_B, binary, "'avatars':['a']");
    relays_step(cluster, 5);
    cluster->nodes[NODE_B].cut_off = true;
    for (unsigned i = 0; i < 2; i++) {
        wave("a");
        relays_move(cluster, "a", i ? NODE_A : NODE_C, 1);
        relays_step(cluster, 5);
    }
    cluster->nodes[NODE_B].cut_off = false;
    relays_step(cluster, 60);
    assert_keeps_up(renderer, "a", 5);
    assert_has_every_event(renderer);
}

static void an_owner_with_a_wrong_map_is_asked_again(void **state)
{
    (void)state;
    spawn_moving(NODE_A, "a");
    anima_listing *listing = anima_map_listing(&cluster->nodes[NODE_A].map, "a");
    listing->since += 100;
    rig_renderer *renderer = relays_open(cluster, NODE_B, binary, "'avatars':['a']");
    relays_step(cluster, 5);
    listing->since -= 100;
    relays_step(cluster, 40);
    assert_keeps_up(renderer, "a", 5);
}

static void a_distant_or_dead_owner_slows_nobody_else(void **state)
{
    (void)state;
    spawn_moving(NODE_A, "far");
    spawn_moving(NODE_C, "near");
    cluster->nodes[NODE_A].delay = 7;
    rig_renderer *renderer = relays_open(cluster, NODE_B, binary, EVERYONE);
    while (renderer->messages == 0)
        relays_step(cluster, 1);
    assert_non_null(rig_shown(renderer, "far"));
    unsigned poses = rig_shown(renderer, "far")->poses;
    assert_keeps_up(renderer, "near", 60);
    assert_in_range(rig_shown(renderer, "far")->poses - poses, 59, 60);
    cluster->nodes[NODE_A].frozen = true;
    assert_keeps_up(renderer, "near", 120);
    assert_non_null(rig_shown(renderer, "far"));
}

static void when_work_runs_short_streams_slow_but_never_stop(void **state)
{
    (void)state;
    anima_stream_limits limits = ANIMA_DEFAULT_STREAM_LIMITS;
    limits.work = 60 * 15; /* a tick's share is less than one pose has numbers */
    anima_streams_set_limits(anima_service_streams(cluster->nodes[NODE_B].rig.service), &limits);
    relays_spawn(cluster, NODE_A, "a", ",'model':'demo'");
    relays_step(cluster, 1);
    rig_renderer *renderer = relays_open(cluster, NODE_B, binary, EVERYONE);
    relays_step(cluster, 600);
    assert_in_range(renderer->messages, 3, 300);
}

static void a_frozen_relay_is_sent_only_so_much(void **state)
{
    (void)state;
    spawn_moving(NODE_A, "a");
    rig_renderer *renderer = relays_open(cluster, NODE_B, binary, EVERYONE);
    relays_step(cluster, 5);
    cluster->nodes[NODE_B].frozen = true;
    relays_step(cluster, 200);
    wave("a");
    relays_step(cluster, 500);
    assert_in_range(cluster->nodes[NODE_B].messages.count, 1, 100);
    assert_int_equal(relays_counts(cluster, NODE_A).exported, 0);
    cluster->nodes[NODE_B].frozen = false;
    relays_step(cluster, 5);
    wave("a");
    relays_step(cluster, 5);
    assert_keeps_up(renderer, "a", 5);
    assert_has_every_event(renderer);
}

static void events_outlast_a_short_outage_and_a_long_one_resets(void **state)
{
    (void)state;
    relays_spawn(cluster, NODE_A, "a", STILL);
    relays_step(cluster, 1);
    rig_renderer *renderer = relays_open(cluster, NODE_B, binary, EVERYONE);
    for (unsigned long_one = 0; long_one < 2; long_one++) {
        cluster->nodes[NODE_A].cut_off = true;
        wave("a");
        relays_step(cluster, long_one ? 60 * 40 : 60 * 15);
        cluster->nodes[NODE_A].cut_off = false;
        relays_step(cluster, 60);
        assert_int_equal(renderer->resets, long_one);
        rig_assert_up_to_date(renderer);
    }
}

static void only_the_higher_revision_is_followed(void **state)
{
    (void)state;
    spawn_moving(NODE_A, "a");
    rig_renderer *renderer = relays_open(cluster, NODE_B, binary, "'avatars':['a']");
    relays_step(cluster, 5);
    rig_node *zombie = &cluster->nodes[NODE_A];
    anima_out packed = relays_pack(cluster, "a");
    zombie->frozen = true;
    relays_expel(cluster, NODE_A);
    relays_step(cluster, 30);
    assert_int_equal(rig_shown(renderer, "a")->tick, now() - 30);

    relays_list(cluster, "a", NODE_C);
    relays_unpack(cluster, "a", NODE_C, &packed);
    assert_keeps_up(renderer, "a", 5);

    /* Its frames go on no record, so the rig would refuse any that got through. */
    stream_rig nowhere = {0};
    zombie->rig.record = &nowhere;
    zombie->frozen = false;
    zombie->map_delay = 1000;
    rig_call(&zombie->rig, "param.set", "{'avatar':'a','values':{'ParamAngleY':-20}}");
    assert_keeps_up(renderer, "a", 20);
    anima_names_free(&nowhere.frames);
    zombie->rig.record = &zombie->rig;
    assert_has_every_event(renderer);
    assert_int_equal(renderer->departures, 0);
}

static void an_avatar_that_dies_with_its_node_is_removed(void **state)
{
    (void)state;
    spawn_moving(NODE_C, "c");
    rig_renderer *renderer = relays_open(cluster, NODE_B, binary, EVERYONE);
    relays_step(cluster, 5);
    cluster->nodes[NODE_C].frozen = true;
    relays_expel(cluster, NODE_C);
    relays_list(cluster, "c", -1);
    stream_rig *record = &cluster->nodes[0].rig;
    assert_true(ANIMA_RESERVE(&record->events, 1));
    record->events.items[record->events.count++] =
        "{\"type\":\"event\",\"event\":\"avatar.removed\",\"avatar\":\"c\",\"tick\":6,\"epoch\":1,"
        "\"revision\":1,\"time\":0.1}";
    relays_step(cluster, 2);
    assert_null(rig_shown(renderer, "c"));
    assert_has_every_event(renderer);
    assert_int_equal(relays_counts(cluster, NODE_B).mirrored, 0);
}

static unsigned frames_broadcast, events_broadcast;
static bool listening;

static bool is_listening(void *context)
{
    (void)context;
    return listening;
}

static void on_broadcast_frame(void *context, anima_snapshot *frame)
{
    (void)context;
    const char *avatar = frame->shared->avatar;
    anima_out json = {0}, truth = {0};
    anima_service *owner = relays_owner(cluster, avatar)->service;
    anima_service_write_frame(owner, anima_world_find(anima_service_world(owner), avatar), &truth);
    anima_snapshot_write_frame(frame, anima_streams_config_of(anima_service_streams(owner))->epoch,
                               &json);
    assert_string_equal(json.bytes, truth.bytes);
    anima_out_free(&json);
    anima_out_free(&truth);
    frames_broadcast++;
}

static void on_broadcast_event(void *context, const char *avatar, const char *json, size_t size)
{
    (void)context, (void)avatar, (void)size;
    const stream_rig *record = &cluster->nodes[0].rig;
    assert_string_equal(json, record->events.items[record->events.count - 1]);
    events_broadcast++;
}

static void a_broadcast_gets_the_very_text_of_every_frame(void **state)
{
    (void)state;
    const anima_broadcast broadcast = {NULL, is_listening, on_broadcast_frame, on_broadcast_event};
    anima_service *service = cluster->nodes[NODE_B].rig.service;
    anima_streams *streams = anima_service_streams(service);
    frames_broadcast = events_broadcast = 0;
    spawn_moving(NODE_B, "own");
    spawn_moving(NODE_A, "other");
    relays_spawn(cluster, NODE_A, "arm", ",'model':'arm'");
    COMMAND("arm", "prop.add", "'prop':'p','t':[1,-0.0,1e-30]");
    COMMAND("arm", "avatar.move", "'x':700,'duration':1");
    relays_spawn(cluster, NODE_C, "a", STILL);
    relays_step(cluster, 1);
    listening = true;
    assert_true(anima_streams_set_broadcast(streams, &broadcast, (const char *[]){"a*", "own"}, 2));
    assert_int_equal(anima_streams_update_broadcast(streams), 3);
    relays_step(cluster, 20);
    assert_int_equal(frames_broadcast, 2 * 20);
    anima_streams_broadcast_frames(streams); /* only this node's own avatar is still to come */
    assert_int_equal(frames_broadcast, 2 * 20 + 1);
    wave("a");
    relays_step(cluster, 1);
    assert_int_equal(events_broadcast, 1);
    assert_int_equal(anima_streams_count(anima_service_streams(service)).watches, 0);

    listening = false;
    assert_int_equal(anima_streams_update_broadcast(streams), 0);
    relays_step(cluster, 1);
    assert_int_equal(relays_counts(cluster, NODE_A).exported, 0);
}

static void count_frame(void *context, anima_snapshot *frame)
{
    (void)context;
    assert_int_equal(frame->tick, now());
    frames_broadcast++;
}

static void ignore_event(void *context, const char *avatar, const char *json, size_t size)
{
    (void)context, (void)avatar, (void)json, (void)size;
}

static void a_broadcast_does_not_wait_for_a_former_owner_that_hangs(void **state)
{
    (void)state;
    const anima_broadcast broadcast = {NULL, is_listening, count_frame, ignore_event};
    anima_streams *streams = anima_service_streams(cluster->nodes[NODE_B].rig.service);
    spawn_moving(NODE_A, "a");
    listening = true;
    assert_true(anima_streams_set_broadcast(streams, &broadcast, (const char *[]){"a"}, 1));
    assert_int_equal(anima_streams_update_broadcast(streams), 1);
    relays_step(cluster, 5);

    anima_out packed = relays_pack(cluster, "a");
    cluster->nodes[NODE_A].frozen = true;
    relays_list(cluster, "a", NODE_B);
    relays_unpack(cluster, "a", NODE_B, &packed);
    frames_broadcast = 0;
    for (unsigned tick = 1; tick <= 150; tick++) { /* past the 2 s for which streams wait */
        relays_step(cluster, 1);
        anima_streams_broadcast_frames(streams);
        assert_int_equal(frames_broadcast, tick);
    }
    assert_int_equal(relays_counts(cluster, NODE_B).mirrored, 0);
}

static unsigned roll(unsigned sides)
{
    return (unsigned)(anima_random_bits(&cluster->random) % sides);
}

/* A name rests after a spawn or a removal, as a client's reply waits for every map to have it. */
static void act_at_random(unsigned *rests_until)
{
    unsigned which = roll(4), n = roll(3);
    const char name[] = {(char)('p' + which), '\0'};
    stream_rig *owner = relays_owner(cluster, name);
    unsigned act = roll(12);
    if (!owner || act == 0) {
        if (cluster->tick < rests_until[which])
            return;
        if (owner)
            relays_remove(cluster, name);
        else
            relays_spawn(cluster, roll(RIG_NODES), name, n ? STILL : ",'model':'arm'");
        rests_until[which] = cluster->tick + 120;
    } else if (act < 3 && owner != &cluster->nodes[n].rig) {
        if (cluster->tick >= rests_until[which] - 90)
            relays_move(cluster, name, n, roll(2) * roll(8));
        rests_until[which] = cluster->tick + 120;
    } else if (act < 7) {
        rig_try(owner, "motion.play", "{'avatar':'%s','motion':'Wave','speed':4}", name);
    } else if (act < 10) {
        rig_try(owner, "param.set", "{'avatar':'%s','values':{'ParamAngleY':%u},'duration':0.%u}",
                name, roll(30), n);
    } else {
        rig_try(owner, act == 10 ? "prop.add" : "prop.remove", "{'avatar':'%s','prop':'p%u'}", name,
                n);
    }
}

static void run_bad_network(uint64_t seed)
{
    relays_stop(cluster);
    cluster = relays_start(seed);
    for (unsigned node = 0; node < RIG_NODES; node++) {
        relays_open(cluster, node, binary, EVERYONE);
        relays_open(cluster, node, binary, node ? EVERYONE ",'rate':7" : EVERYONE ",'rate':20");
    }
    unsigned rests_until[4] = {0};
    cluster->loss = roll(2) * 4;
    for (unsigned tick = 0; tick < 400; tick++) {
        if (roll(4) == 0)
            act_at_random(rests_until);
        if (roll(20) == 0) {
            cluster->nodes[roll(RIG_NODES)].delay = roll(4);
            cluster->nodes[roll(RIG_NODES)].map_delay = roll(4);
        }
        relays_step(cluster, 1);
    }
    cluster->loss = 0;
    relays_step(cluster, 150);
    for (uint32_t i = 0; i < cluster->renderers.count; i++) {
        assert_has_every_event(cluster->renderers.items[i]);
        rig_assert_up_to_date(cluster->renderers.items[i]);
    }
}

static void on_a_bad_network_no_pose_is_wrong_and_no_event_is_lost(void **state)
{
    (void)state;
    for (uint64_t seed = 66; seed <= 70; seed++)
        run_bad_network(seed);
}

static int start(void **state)
{
    (void)state;
    cluster = relays_start(1);
    return 0;
}

static int stop(void **state)
{
    (void)state;
    relays_stop(cluster);
    return 0;
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(one_message_a_tick_holds_every_node_s_pose),
        TEST(poses_cross_once_and_only_as_needed),
        TEST(no_pose_crosses_for_a_renderer_that_is_away),
        TEST(a_still_avatar_says_how_long_it_held),
        TEST(what_follows_the_opening_is_heard_though_maps_lag),
        TEST(names_are_those_of_the_whole_cluster),
        TEST(a_move_is_invisible),
        TEST(an_avatar_that_only_passes_through_is_heard),
        TEST(an_avatar_that_comes_back_is_heard_in_order),
        TEST(an_owner_with_a_wrong_map_is_asked_again),
        TEST(a_distant_or_dead_owner_slows_nobody_else),
        TEST(when_work_runs_short_streams_slow_but_never_stop),
        TEST(a_frozen_relay_is_sent_only_so_much),
        TEST(events_outlast_a_short_outage_and_a_long_one_resets),
        TEST(only_the_higher_revision_is_followed),
        TEST(an_avatar_that_dies_with_its_node_is_removed),
        TEST(a_broadcast_gets_the_very_text_of_every_frame),
        TEST(a_broadcast_does_not_wait_for_a_former_owner_that_hangs),
        TEST(on_a_bad_network_no_pose_is_wrong_and_no_event_is_lost),
    };
    int failures = cmocka_run_group_tests_name("JSON", tests, NULL, NULL);
    binary = true;
    return failures + cmocka_run_group_tests_name("binary", tests, NULL, NULL);
}

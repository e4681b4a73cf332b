/* Messages that take jobs or several turns. The tests stand in for the host's threads and loop. */
#include "daemon/service/internal.h"
#include "daemon/service/state/stored_commands.h"
#include "tests/support/allocations.h"
#include "tests/support/quotes.h"
#include "tests/support/rpc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GET "{'method':'avatar.get','params':{'avatar':'a'}}"
#define BLINK "{'method':'blink.now','params':{'avatar':'a'}}"
#define PING "{'method':'server.ping'}"
#define PLAY "{'method':'motion.play','params':{'avatar':'a','motion':'m'}}"

enum { MANY_KEYS = 20000 }; /* their text is some 200 kB */

static ANIMA_LIST(anima_job *) running;
static bool wants_turn;
static anima_out text; /* the message that a test is writing */

static const atomic_bool never_cancelled;

static bool start_job(void *context, anima_job *job)
{
    (void)context;
    running.items[running.count++] = job;
    return true;
}

static void request_turn(void *context)
{
    (void)context;
    wants_turn = true;
}

static bool finish_job(void)
{
    if (running.count == 0)
        return false;
    anima_job *job = running.items[0];
    ANIMA_REMOVE(&running, 0);
    job->run(job, &never_cancelled);
    anima_job_finish(job);
    return true;
}

static bool take_turn(rpc *client)
{
    bool wanted = wants_turn;
    wants_turn = false;
    if (wanted)
        anima_service_take_turn(client->service);
    return wanted;
}

/* Lets the service do all that it has put off, with a tick after each turn. */
static void settle(rpc *client)
{
    while (finish_job() || wants_turn || !TAILQ_EMPTY(&client->service->inbox.after_tick))
        if (take_turn(client) || !TAILQ_EMPTY(&client->service->inbox.after_tick))
            rpc_step(client, 1);
}

static int setup(void **state)
{
    static anima_job *slots[ANIMA_MOST_RUNNING_JOBS];
    running.items = slots;
    rpc_setup(state);
    anima_host *host = &((rpc *)*state)->service->env.host;
    host->start_job = start_job;
    host->request_turn = request_turn;
    return 0;
}

static int teardown(void **state)
{
    settle(*state);
    const anima_service *service = ((rpc *)*state)->service;
    assert_int_equal(service->inbox.count + service->inbox.bytes + service->inbox.parsed_bytes, 0);
    assert_int_equal(service->prepared_bytes, 0);
    anima_out_free(&text);
    return rpc_teardown(state);
}

/* Writing messages ----------------------------------------------------------------------------- */

static void add(const char *part, int times)
{
    while (times-- > 0)
        anima_out_raw(&text, part, strlen(part));
}

/* A motion of 1,000 seconds, in which ParamAngleX stays at 7. */
static void add_motion(int keys)
{
    add("{'Version':3,'Meta':{'Duration':1000,'FadeInTime':0},'Curves':[{'Target':'Parameter',"
        "'Id':'ParamAngleX','Segments':[0,7",
        1);
    for (int key = 1; key < keys; key++)
        anima_out_format(&text, ",0,%d.%02d,7", key / 100, key % 100);
    add("]}]}", 1);
}

static void add_define(const char *beside, const char *name, int keys)
{
    anima_out_format(
        &text, "{%s'method':'motion.define','params':{'avatar':'a','name':'%s','motion':", beside,
        name);
    add_motion(keys);
    add("}}", 1);
}

static void send_text(rpc *client)
{
    cJSON_Delete(client->reply);
    client->reply = NULL;
    anima_service_receive(client->service, &client->caller, double_the_quotes(text.bytes),
                          text.size);
    memset(text.bytes, 0, text.size); /* the service must have kept what it needs */
    anima_out_clear(&text);
}

static void define(rpc *client, const char *beside, const char *name, int keys)
{
    add_define(beside, name, keys);
    send_text(client);
    settle(client);
}

static int number_at(const cJSON *json, const char *path)
{
    assert_true(cJSON_IsNumber(json_at(json, path)));
    return json_at(json, path)->valueint;
}

static void assert_plays_the_motion(rpc *client)
{
    rpc_send(client, PLAY);
    rpc_step(client, 2);
    rpc_send(client, GET);
    assert_json(client->reply, "result.params.ParamAngleX", "7");
}

/* Jobs ----------------------------------------------------------------------------------------- */

static void a_large_motion_holds_up_only_its_own_connection(void **state)
{
    rpc *client = *state;
    uint64_t definer = client->caller.connection;
    add_define("", "m", MANY_KEYS);
    send_text(client);
    rpc_send(client, PLAY);
    assert_null(client->reply);
    client->caller.connection = anima_service_connect(client->service);
    rpc_send(client, PLAY);
    assert_error(client, "unknown_motion", "\"m\"");
    client->caller.connection = definer;

    assert_true(finish_job() && take_turn(client) && finish_job());
    size_t baked = client->service->prepared_bytes;
    assert_true(baked > MANY_KEYS * sizeof(float));
    settle(client);
    assert_json(client->reply, "result.started", "true");
    assert_plays_the_motion(client);
}

static void a_prepared_motion_is_scheduled_imported_and_keyed_like_any_other(void **state)
{
    rpc *client = *state;
    define(client, "'at':20,'key':'k',", "m", MANY_KEYS);
    assert_json(client->reply, "result.scheduled", "true");
    assert_true(client->service->prepared_bytes > 0);
    rpc_step(client, 20);
    assert_int_equal(client->service->prepared_bytes, 0);
    assert_plays_the_motion(client);

    client->service->env.host.start_job = NULL; /* so the same key meets params that are whole */
    define(client, "'at':20,'key':'k',", "m", MANY_KEYS);
    assert_json(client->reply, "result.scheduled", "true");
    client->service->env.host.start_job = start_job;
    define(client, "'at':20,'key':'k',", "m", MANY_KEYS + 1);
    assert_error(client, "key_reused", "\"k\"");

    add("{'method':'avatar.import','params':{'document':{'format':'anima-avatar','version':1,"
        "'avatar':'a','model':'demo','idle':false,'breath':{'enabled':false},"
        "'motions':[{'name':'m','motion':",
        1);
    add_motion(MANY_KEYS);
    add("}]}}}", 1);
    send_text(client);
    assert_true(finish_job() && take_turn(client) && finish_job());
    assert_true(client->service->prepared_bytes > 0);
    settle(client);
    assert_json(client->reply, "result.missing", "[]");
    rpc_send(client, "{'method':'avatar.export','params':{'avatar':'a'}}");
    const cJSON *curve = json_at(client->reply, "result.document.motions.0.motion.Curves.0");
    assert_int_equal(cJSON_GetArraySize(json_at(curve, "Segments")), 3 * MANY_KEYS - 1);
}

static void a_scheduled_motion_from_the_store_is_baked_ahead_too(void **state)
{
    rpc *client = *state;
    const anima_modules *modules = &client->service->modules;
    char beside[64];
    snprintf(beside, sizeof beside, "'time':%f,", anima_commit_queue_time(modules->commits, 20));
    add_define(beside, "m", MANY_KEYS);
    anima_record record = {ANIMA_SCHEDULED_RECORD, "1", double_the_quotes(text.bytes), "a"};
    anima_error err;
    assert_int_equal(anima_restore_scheduled(modules, &record, false, &err), ANIMA_OK);
    settle(client);
    assert_true(client->service->prepared_bytes > MANY_KEYS * sizeof(float));
    rpc_step(client, 20);
    assert_plays_the_motion(client);
}

static void a_bad_motion_is_refused_alone_and_a_stranger_has_none_baked(void **state)
{
    rpc *client = *state;
    add("[{'method':'motion.define','params':{'avatar':'a','name':'bad','motion':{'Curves':7}}},",
        1);
    add_define("", "m", 2);
    add("]", 1);
    send_text(client);
    settle(client);
    assert_json(client->reply, "0.error.data.code", "'bad_value'");
    assert_json(client->reply, "1.result.duration", "1000");

    client->caller.needs_token = true;
    add_define("", "m", 2);
    send_text(client);
    assert_error(client, "unauthorized", "token");
    assert_int_equal(running.count, 0);
}

static void a_small_job_passes_the_large_ones_that_wait(void **state)
{
    rpc *client = *state;
    for (int i = 0; i < 8; i++) {
        client->caller.connection = anima_service_connect(client->service);
        add_define("", "large", MANY_KEYS);
        send_text(client);
    }
    client->caller.connection = anima_service_connect(client->service);
    add_define("'id':'small',", "small", 2);
    send_text(client);
    int jobs = 0;
    for (; !client->reply; jobs++) {
        assert_true(finish_job());
        take_turn(client);
    }
    assert_json(client->reply, "id", "'small'");
    assert_int_equal(jobs, ANIMA_MOST_RUNNING_JOBS + 1);
}

static void count_call(void *count)
{
    ++*(int *)count;
}

static void what_waits_is_bounded_and_the_one_who_filled_it_is_refused(void **state)
{
    rpc *client = *state;
    uint64_t flooder = client->caller.connection;
    int calls = 0;
    client->service->env.limits.waiting_bytes = 1500000;
    for (int i = 0; i < 4; i++) {
        add_define("", "m", MANY_KEYS);
        send_text(client);
    }
    assert_error(client, "limit", "750000 bytes");
    assert_true(anima_service_await_room(client->service, flooder, count_call, &calls));

    client->caller.connection = anima_service_connect(client->service);
    add_define("", "m", MANY_KEYS);
    send_text(client);
    assert_null(client->reply);
    assert_int_equal(running.count, 1); /* two trees might not fit */
    unsigned answers = client->answers;
    settle(client);
    assert_int_equal(client->answers, answers + 4);
    assert_int_equal(calls, 1);
}

/* Turns ---------------------------------------------------------------------------------------- */

static void queries_span_ticks_and_the_changes_between_them_land_in_one(void **state)
{
    rpc *client = *state;
    add("[", 1);
    add(GET ",", 500);
    add(BLINK "," GET ",", 200);
    add(GET ",", 499);
    add(GET "]", 1);
    send_text(client);
    settle(client);
    int changed = number_at(client->reply, "500.result.tick");
    assert_true(number_at(client->reply, "0.result.tick") < changed - 2);
    assert_int_equal(number_at(client->reply, "898.result.tick"), changed);
    assert_true(number_at(client->reply, "1399.result.tick") > changed + 2);
}

static void a_full_batch_of_spawns_with_keys_lands_whole_just_after_a_tick(void **state)
{
    rpc *client = *state;
    const anima_world *world = anima_service_world(client->service);
    uint32_t before = anima_world_avatar_count(world);
    for (int i = 0; i < 10000; i++)
        anima_out_format(&text,
                         "%c{'method':'avatar.spawn','key':'%d','params':{'avatar':'n%d',"
                         "'model':'demo'}}",
                         i ? ',' : '[', i, i);
    add("]", 1);
    send_text(client);
    while (finish_job() || take_turn(client))
        ;
    assert_int_equal(anima_world_avatar_count(world), before);
    rpc_step(client, 1);
    assert_true(take_turn(client));
    assert_int_equal(anima_world_avatar_count(world), before + 10000);
}

static void a_batch_that_is_too_much_work_changes_nothing(void **state)
{
    rpc *client = *state;
    client->service->env.limits.tick_work = 100;
    add("[" PING ",{'method':'avatar.remove','params':{'avatar':'a'}},", 1);
    add(BLINK ",", 50);
    add(PING "]", 1);
    send_text(client);
    assert_non_null(json_at(client->reply, "0.result"));
    assert_json(client->reply, "1.error.data.code", "'limit'");
    assert_non_null(strstr(client->text.bytes, "limit of 100 units of work"));

    add("[" BLINK ",", 1);
    add(GET ",", 50);
    add(BLINK "]", 1);
    send_text(client);
    assert_json(client->reply, "1.result.avatar", "'a'");
    assert_json(client->reply, "50.error.data.code", "'limit'");
    assert_non_null(json_at(client->reply, "51.result"));
}

static void a_lone_request_is_bounded_too_but_its_motions_do_not_count(void **state)
{
    rpc *client = *state;
    client->service->env.limits.tick_work = 100;
    add("{'method':'speech.play','params':{'avatar':'a','levels':[", 1);
    add("0.5,", 20000);
    add("0]}}", 1);
    send_text(client);
    settle(client);
    assert_error(client, "limit", "the request's values");
    define(client, "", "m", MANY_KEYS);
    assert_json(client->reply, "result.duration", "1000");
}

static void what_falls_due_at_one_tick_is_bounded(void **state)
{
    rpc *client = *state;
    client->service->env.limits.tick_work = 100;
    for (int i = 0; i < 26; i++) {
        rpc_send(client, "{'at':5,'method':'blink.now','params':{'avatar':'a'}}");
        assert_int_equal(json_at(client->reply, "result") != NULL, i < 25);
    }
    assert_error(client, "limit", "for tick 5");
    rpc_send(client, "{'at':6,'method':'blink.now','params':{'avatar':'a'}}");
    assert_json(client->reply, "result.scheduled", "true");

    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 5; i++) {
            rpc_send(client, "{'method':'avatar.explain','params':{'avatar':'a',"
                             "'param':'ParamAngleX'}}");
            assert_int_equal(client->reply == NULL, i < 4);
        }
        assert_error(client, "limit", "wait for the next tick");
        rpc_step(client, 1);
    }
}

static void a_long_list_goes_on_while_avatars_come_and_go(void **state)
{
    enum { CROWD = 1000 };
    rpc *client = *state;
    for (int i = 0; i < CROWD; i++)
        rpc_send(client, "{'method':'avatar.spawn','params':{'avatar':'n%d','model':'demo'}}", i);
    add("{'method':'token.create','params':{'role':'view','avatars':[", 1);
    for (int i = 0; i < 200; i++)
        anima_out_format(&text, "'x%d*',", i);
    add("'n*']}}", 1);
    send_text(client);
    char token[ANIMA_TOKEN_BYTES];
    snprintf(token, sizeof token, "%s", json_at(client->reply, "result.token")->valuestring);

    rpc_send(client, "{'method':'avatar.list','key':'k','token':'%s','params':{'limit':400}}",
             token);
    assert_null(client->reply);
    client->caller.connection = anima_service_connect(client->service);
    for (int i = 100; i < 300; i++) /* the one that it has paused at is among them */
        rpc_send(client, "{'method':'avatar.remove','params':{'avatar':'n%d'}}", i);
    settle(client);
    int last = -1, early = 0;
    const cJSON *avatars = json_at(client->reply, "result.avatars");
    for (const cJSON *avatar = avatars->child; avatar; avatar = avatar->next) {
        int number = (int)strtol(json_at(avatar, "name")->valuestring + 1, NULL, 10);
        assert_true(number == last + 1 || number == 300);
        early += number < 300;
        last = number;
    }
    assert_in_range(early, 100, 299);
    assert_int_equal(cJSON_GetArraySize(avatars), 400);
    assert_int_equal(number_at(client->reply, "result.total"), early + CROWD - 300);
    assert_true(number_at(client->reply, "result.next") > 0);
}

static void a_message_that_waits_outlasts_its_connection_and_is_answered_at_a_stop(void **state)
{
    rpc *client = *state;
    add_define("", "m", MANY_KEYS);
    send_text(client);
    anima_service_disconnect(client->service, client->caller.connection);
    settle(client);
    client->caller.connection = anima_service_connect(client->service);
    assert_plays_the_motion(client);

    add("[", 1);
    add(GET ",", 500);
    add(GET "]", 1);
    send_text(client);
    anima_inbox_refuse_all(client->service, &(anima_error){ANIMA_UNAVAILABLE, "stopping"});
    assert_json(client->reply, "0.result.avatar", "'a'");
    assert_json(client->reply, "500.error.data.code", "'unavailable'");
}

static void a_client_that_reconnects_waits_for_its_old_avatar_to_end(void **state)
{
    rpc *client = *state;
    const char *spawn = "{'method':'avatar.spawn','params':{'avatar':'own','model':'demo','until_"
                        "disconnect':true}}";
    rpc_send(client, "%s", spawn);
    add_define("", "m", MANY_KEYS);
    send_text(client);
    anima_service_disconnect(client->service, client->caller.connection);
    client->caller.connection = anima_service_connect(client->service);
    rpc_send(client, GET);
    assert_json(client->reply, "result.avatar", "'a'");
    add(spawn, 1);
    send_text(client);
    assert_null(client->reply);
    settle(client);
    assert_json(client->reply, "result.avatar", "'own'");
    assert_non_null(anima_world_find(anima_service_world(client->service), "own"));
}

/* Bounds --------------------------------------------------------------------------------------- */

static void defined_bytes_are_bounded_for_an_avatar_for_all_and_for_a_token(void **state)
{
    rpc *client = *state;
    anima_service_limits *limits = &client->service->env.limits;
    const anima_world *world = anima_service_world(client->service);
    define(client, "", "m", 1000);
    uint32_t one = (uint32_t)anima_world_defined_bytes(world);
    limits->avatar_defined_bytes = one + 100;
    define(client, "", "n", 1000);
    assert_error(client, "limit", "the avatar's defined motions");
    rpc_send(client, "{'method':'blend.define','params':{'avatar':'a','name':'b',"
                     "'points':[{'motion':'m','position':0}]}}");
    assert_error(client, "limit", "the avatar's defined motions");
    define(client, "", "m", 1000);
    assert_json(client->reply, "result.duration", "1000");

    limits->avatar_defined_bytes = UINT32_MAX;
    limits->defined_bytes = one + 100;
    define(client, "", "n", 1000);
    assert_error(client, "limit", "of all avatars");

    limits->defined_bytes = 10 * one;
    rpc_send(client, "{'method':'token.create','params':{'role':'control','share':15}}");
    char beside[ANIMA_TOKEN_BYTES + 16];
    snprintf(beside, sizeof beside, "'token':'%s',",
             json_at(client->reply, "result.token")->valuestring);
    define(client, beside, "n", 1000);
    define(client, beside, "o", 1000);
    assert_error(client, "limit", "share");
    rpc_command(client, "motion.undefine", "'name':'n'");
    define(client, beside, "o", 1000);
    assert_json(client->reply, "result.duration", "1000");
    rpc_command(client, "avatar.remove", "");
    assert_int_equal(anima_world_defined_bytes(world), 0);
}

static void a_repeated_key_is_found_among_keys_that_collide(void **state)
{
    rpc *client = *state;
    for (int repeats = 0; repeats < 2; repeats++) {
        char key[16];
        add("{", 1);
        for (int found = 0, n = 0; found < 200; n++) {
            snprintf(key, sizeof key, "k%d", n);
            if (anima_name_hash(key) % 1024 != 0)
                continue;
            anima_out_format(&text, "'%s':0,", key);
            found++;
        }
        anima_out_format(&text, "'%s':0}", repeats ? key : "last");
        send_text(client);
        assert_error(client, repeats ? "bad_json" : "bad_request", repeats ? key : "unknown field");
    }
}

static void count_answer(void *count, const char *bytes, size_t size)
{
    (void)bytes, (void)size;
    count_call(count);
}

static void a_message_is_answered_once_and_leaks_nothing_when_memory_runs_out(void **state)
{
    rpc *client = *state;
    add("[", 1);
    add(" ", 70000);
    add_define("", "m", 2);
    add(",{'method':'motion.undefine','params':{'avatar':'a','name':'m'}}]", 1);
    double_the_quotes(text.bytes);
    long live = 0;
    for (long nth = 0, starved = true; starved; nth++) {
        int answers = 0;
        anima_caller caller = {client->caller.connection, true, count_answer, &answers};
        if (nth > 0) /* the first round makes the room that stays */
            allocations_fail(nth, false);
        anima_service_receive(client->service, &caller, text.bytes, text.size);
        while (finish_job() || take_turn(client))
            continue;
        starved = allocations_recover() || nth == 0;
        assert_int_equal(answers, 1);
        anima_error err;
        (void)anima_undefine(anima_world_find(client->service->env.world, "a"), "m", &err);
        live = nth == 0 ? allocations_live() : live;
        assert_int_equal(allocations_live(), live);
    }
}

#define INBOX_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        INBOX_TEST(a_large_motion_holds_up_only_its_own_connection),
        INBOX_TEST(a_prepared_motion_is_scheduled_imported_and_keyed_like_any_other),
        INBOX_TEST(a_scheduled_motion_from_the_store_is_baked_ahead_too),
        INBOX_TEST(a_bad_motion_is_refused_alone_and_a_stranger_has_none_baked),
        INBOX_TEST(a_small_job_passes_the_large_ones_that_wait),
        INBOX_TEST(what_waits_is_bounded_and_the_one_who_filled_it_is_refused),
        INBOX_TEST(queries_span_ticks_and_the_changes_between_them_land_in_one),
        INBOX_TEST(a_full_batch_of_spawns_with_keys_lands_whole_just_after_a_tick),
        INBOX_TEST(a_batch_that_is_too_much_work_changes_nothing),
        INBOX_TEST(a_lone_request_is_bounded_too_but_its_motions_do_not_count),
        INBOX_TEST(what_falls_due_at_one_tick_is_bounded),
        INBOX_TEST(a_long_list_goes_on_while_avatars_come_and_go),
        INBOX_TEST(a_message_that_waits_outlasts_its_connection_and_is_answered_at_a_stop),
        INBOX_TEST(a_client_that_reconnects_waits_for_its_old_avatar_to_end),
        INBOX_TEST(defined_bytes_are_bounded_for_an_avatar_for_all_and_for_a_token),
        INBOX_TEST(a_repeated_key_is_found_among_keys_that_collide),
        INBOX_TEST(a_message_is_answered_once_and_leaks_nothing_when_memory_runs_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

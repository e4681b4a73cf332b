/* Reloads and disconnects that concern a crowd are spread over ticks. */
#include "tests/support/model_versions.h"
#include "tests/support/rpc.h"

#include <string.h>

enum { CROWD = 1500 };

/* Calls a method on the avatar with this number, and fails the test if it is refused. */
static void command(rpc *client, const char *method, unsigned avatar, const char *members)
{
    rpc_send(client, "{'method':'%s','params':{'avatar':'p%u'%s%s}}", method, avatar,
             *members ? "," : "", members);
    if (json_at(client->reply, "error"))
        fail_msg("%s: %s", method, client->text.bytes);
}

static void command_all(rpc *client, const char *method, const char *members)
{
    for (unsigned i = 0; i < CROWD; i++)
        command(client, method, i, members);
}

/* Counts the events of one kind, and forgets all events. */
static unsigned take_events(rpc *client, const char *kind)
{
    unsigned count = 0;
    for (const cJSON *event = client->events->child; event; event = event->next)
        count += strcmp(json_at(event, "event")->valuestring, kind) == 0;
    cJSON_Delete(client->events);
    client->events = cJSON_CreateArray();
    return count;
}

/* Steps until a tick has no event of this kind, and returns how many there were in all. */
static unsigned drain(rpc *client, const char *kind, unsigned most_at_once)
{
    unsigned total = 0, count = take_events(client, kind);
    do {
        assert_in_range(count, 0, most_at_once);
        total += count;
        rpc_step(client, 1);
    } while ((count = take_events(client, kind)) > 0);
    return total;
}

static anima_world *world_of(const rpc *client)
{
    return anima_service_world(client->service);
}

static void reconnect(rpc *client)
{
    anima_service_disconnect(client->service, client->caller.connection);
    client->caller.connection = anima_service_connect(client->service);
}

#define OWNED "'model':'demo','idle':false,'until_disconnect':true"

static void a_crowd_leaves_over_some_ticks_and_holds_nobody_else_up(void **state)
{
    rpc *client = *state;
    command_all(client, "avatar.spawn", OWNED);
    reconnect(client);
    assert_in_range(take_events(client, "avatar.removed"), 1, 64);
    command(client, "avatar.spawn", CROWD, OWNED);
    take_events(client, "avatar.removed");
    reconnect(client);
    assert_int_equal(take_events(client, "avatar.removed"), 1);

    unsigned left = anima_world_avatar_count(world_of(client)) - 1;
    assert_int_equal(drain(client, "avatar.removed", 512), left);
    assert_non_null(anima_world_find(world_of(client), "a"));
}

static void a_client_that_comes_back_finds_its_names_and_places_free(void **state)
{
    rpc *client = *state;
    anima_limits limits = ANIMA_DEFAULT_LIMITS;
    limits.avatars = 1 + CROWD;
    anima_world_set_limits(world_of(client), &limits);
    command_all(client, "avatar.spawn", OWNED);
    reconnect(client);
    rpc_send(client, "{'method':'avatar.get','params':{'avatar':'p%d'}}", CROWD - 1);
    assert_error(client, "unknown_avatar", "");
    for (unsigned i = CROWD; i-- > 0;)
        command(client, "avatar.spawn", i, OWNED);
    assert_int_equal(take_events(client, "avatar.removed"), CROWD);
    rpc_step(client, 4);
    assert_int_equal(anima_world_avatar_count(world_of(client)), 1 + CROWD);

    reconnect(client);
    for (unsigned i = 0; i < CROWD; i++)
        command(client, "avatar.spawn", CROWD + i, OWNED);
}

static unsigned count_driven(const rpc *client)
{
    unsigned count = 0;
    for (const anima_avatar *a = anima_world_first_avatar(world_of(client)); a; a = a->next)
        count += a->values[anima_model_param(a->model, "ParamCheek")] == 1;
    return count;
}

static void drives_are_released_but_not_those_that_were_taken_over(void **state)
{
    static const char drive[] = "'source':'s','values':{'ParamCheek':1},'fade':0,'ttl':0,"
                                "'until_disconnect':true";
    rpc *client = *state;
    command_all(client, "avatar.spawn", "'model':'demo','idle':false");
    command_all(client, "param.drive", drive);
    rpc_step(client, 1);
    assert_int_equal(count_driven(client), CROWD);
    reconnect(client);
    command(client, "param.drive", CROWD - 1, drive);
    rpc_step(client, 4);
    assert_int_equal(count_driven(client), 1);
    assert_int_equal(anima_world_avatar_count(world_of(client)), 1 + CROWD);
}

/* Reloads ------------------------------------------------------------------------------------- */

/* The first version of "flat" that lacks this motion. */
static unsigned version_without(const char *motion)
{
    bool has_it = true;
    unsigned version = 0;
    while (has_it) {
        anima_model *model;
        anima_error err;
        assert_in_range(++version, 1, MODEL_VERSION_COUNT - 1);
        assert_int_equal(model_version_load_flat(version, &model, &err), ANIMA_OK);
        has_it = anima_names_find(&model->playlists, motion) != NULL;
        anima_model_release(model);
    }
    return version;
}

static void put_flat(rpc *client, unsigned version)
{
    anima_model *model;
    anima_error err;
    assert_int_equal(model_version_load_flat(version, &model, &err), ANIMA_OK);
    assert_int_equal(anima_service_put_model(client->service, model, &err), ANIMA_OK);
    anima_model_release(model);
}

static anima_status drop_flat(rpc *client)
{
    anima_error err;
    anima_model *model = anima_model_retain(anima_world_find_model(world_of(client), "flat"));
    anima_status status = anima_service_drop_model(client->service, model, &err);
    anima_model_release(model);
    return status;
}

static unsigned count_playing(const rpc *client, const char *motion)
{
    unsigned count = 0;
    for (const anima_avatar *a = anima_world_first_avatar(world_of(client)); a; a = a->next)
        for (uint32_t i = 0; i < a->plays.count; i++)
            count += strcmp(a->plays.items[i].motion->clip->name, motion) == 0;
    return count;
}

static void count_call(void *calls)
{
    ++*(unsigned *)calls;
}

static void finish_changes(rpc *client)
{
    unsigned calls = 0;
    assert_true(anima_service_await_models(client->service, count_call, &calls));
    for (unsigned tick = 0; tick < CROWD && calls == 0; tick++)
        rpc_step(client, 1);
    rpc_step(client, 1);
    assert_int_equal(calls, 1);
}

static void a_crowd_is_reloaded_over_some_ticks_and_keeps_what_it_loses(void **state)
{
    rpc *client = *state;
    put_flat(client, 0);
    command_all(client, "avatar.spawn", "'model':'flat','idle':false");
    command_all(client, "motion.play", "'motion':'Two','loop':true");
    put_flat(client, version_without("Two"));
    assert_int_equal(drop_flat(client), ANIMA_BAD_VALUE);

    /* Until its turn an avatar has the old version, and a removal does not upset the order. */
    command(client, "motion.play", CROWD - 1, "'motion':'Two','loop':true,'layer':1");
    rpc_step(client, 1);
    unsigned moved = take_events(client, "model.reloaded");
    assert_in_range(moved, 1, 256);
    command(client, "avatar.remove", moved, "");
    assert_int_equal(moved + drain(client, "model.reloaded", 256), CROWD - 1);
    assert_int_equal(count_playing(client, "Two"), 0);

    put_flat(client, 0);
    finish_changes(client);
    assert_int_equal(count_playing(client, "Two"), CROWD);
}

static void a_second_reload_may_overtake_the_first(void **state)
{
    rpc *client = *state;
    put_flat(client, 0);
    command_all(client, "avatar.spawn", "'model':'flat','idle':false");
    command_all(client, "motion.play", "'motion':'Two','loop':true");
    put_flat(client, version_without("Two"));
    rpc_step(client, 2);
    put_flat(client, 0);
    finish_changes(client);
    assert_int_equal(count_playing(client, "Two"), CROWD);
    const anima_model *newest = anima_world_find_model(world_of(client), "flat");
    for (const anima_avatar *a = anima_world_find(world_of(client), "p0"); a; a = a->next)
        assert_ptr_equal(a->model, newest);
}

static void borrowers_follow_a_model_that_goes_and_comes_back(void **state)
{
    rpc *client = *state;
    put_flat(client, 0);
    command_all(client, "avatar.spawn", "'model':'demo','idle':false");
    command_all(client, "motion.play", "'motion':'Two','from':'flat','loop':true");
    assert_int_equal(drop_flat(client), ANIMA_OK);
    assert_int_equal(drain(client, "motion.interrupted", 256), CROWD);
    put_flat(client, 0);
    assert_in_range(count_playing(client, "Two"), 0, 256);
    finish_changes(client);
    assert_int_equal(count_playing(client, "Two"), CROWD);
}

static void an_avatar_that_cannot_be_moved_stays_whole_on_the_old_version(void **state)
{
    rpc *client = *state;
    put_flat(client, 0);
    command_all(client, "avatar.spawn", "'model':'flat','idle':false");
    command(client, "blend.define", 7, "'name':'x','points':[{'motion':'One','position':0}]");
    command(client, "blend.define", 7, "'name':'y','points':[{'motion':'One','position':0}]");
    command(client, "motion.play", 7, "'motion':'y','loop':true");
    anima_limits limits = ANIMA_DEFAULT_LIMITS;
    limits.definitions = 1;
    anima_world_set_limits(world_of(client), &limits);
    put_flat(client, 0);
    assert_int_equal(drain(client, "model.reloaded", 256), CROWD - 1);
    assert_int_equal(count_playing(client, "One"), 1);

    anima_world_set_limits(world_of(client), &ANIMA_DEFAULT_LIMITS);
    put_flat(client, 0);
    assert_int_equal(drain(client, "model.reloaded", 256), CROWD);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RPC_TEST(a_crowd_leaves_over_some_ticks_and_holds_nobody_else_up),
        RPC_TEST(a_client_that_comes_back_finds_its_names_and_places_free),
        RPC_TEST(drives_are_released_but_not_those_that_were_taken_over),
        RPC_TEST(a_crowd_is_reloaded_over_some_ticks_and_keeps_what_it_loses),
        RPC_TEST(a_second_reload_may_overtake_the_first),
        RPC_TEST(borrowers_follow_a_model_that_goes_and_comes_back),
        RPC_TEST(an_avatar_that_cannot_be_moved_stays_whole_on_the_old_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

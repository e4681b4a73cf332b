/* An avatar that moves between two services, at random and under random requests, gives the
 * replies, events and frames of one that stayed. Paths of models may be given, to try those
 * instead. */
#include "core/runtime/stage.h"
#include "protocol/json_in.h"
#include "tests/support/crowd.h"
#include "tests/support/member.h"
#include "tests/support/random_requests.h"

#include <stdlib.h>
#include <string.h>

enum { SEEDS = 4, TICKS = 1200, RATE = 60, NEIGHBOURS = 14 };

/* All that the client of "a" has been told. Play ids differ, so they are numbered as they come. */
typedef struct {
    rpc *home;
    anima_out heard;
    ANIMA_LIST(uint64_t) plays;
} client_transcript;

typedef struct {
    rpc *all[3]; /* the first keeps its avatar, and the others pass theirs about */
    client_transcript settled, moving;
    const char *model;
    anima_random random;
    uint64_t connection;
} move_trial;

static unsigned accepted, late_events;

static void number_play(client_transcript *c, cJSON *holder)
{
    cJSON *play = cJSON_GetObjectItemCaseSensitive(holder, "play");
    if (!cJSON_IsNumber(play))
        return;
    uint32_t index = 0;
    while (index < c->plays.count && c->plays.items[index] != (uint64_t)play->valuedouble)
        index++;
    if (index == c->plays.count && ANIMA_RESERVE(&c->plays, 1))
        c->plays.items[c->plays.count++] = (uint64_t)play->valuedouble;
    play->valuedouble = index;
}

static void hear(client_transcript *c, cJSON *message)
{
    number_play(c, message);
    number_play(c, cJSON_GetObjectItemCaseSensitive(message, "result"));
    cJSON_DeleteItemFromObject(cJSON_GetObjectItemCaseSensitive(message, "error"), "message");
    anima_out_value(&c->heard, NULL, message);
}

static unsigned hear_events(client_transcript *c)
{
    unsigned count = 0;
    for (cJSON *event; (event = cJSON_DetachItemFromArray(c->home->events, 0));
         cJSON_Delete(event)) {
        if (strcmp(cJSON_GetStringValue(json_at(event, "avatar")), "a") != 0)
            continue;
        hear(c, event);
        count++;
    }
    return count;
}

static void ask(client_transcript *c, const char *request)
{
    rpc_send(c->home, "%s", request);
    member_commit(c->home, NULL);
    hear_events(c);
    hear(c, c->home->reply);
}

static void ask_at_random(const move_trial *t, client_transcript *c, uint64_t seed)
{
    anima_world *world = member_world(c->home);
    anima_model *model;
    anima_error err;
    assert_int_equal(anima_world_model(world, t->model, &model, &err), ANIMA_OK);
    anima_out request = {0};
    random_request_write(
        &(request_setting){model, anima_world_tick(world), c->plays.items, c->plays.count}, seed,
        &request);
    ask(c, request.bytes);
    accepted += json_at(c->home->reply, "result") != NULL;
    anima_out_free(&request);
}

/* Removes the avatar and spawns it again, a little later and a little later still. */
static void schedule_rebirth(move_trial *t)
{
    anima_tick at = anima_world_tick(member_world(t->all[0]));
    for (int spawns = 0; spawns < 2; spawns++) {
        anima_out request = {0};
        at += anima_random_below(&t->random, 8);
        anima_out_format(&request, "{'at':%d,'method':'avatar.%s','params':{'avatar':'a'", (int)at,
                         spawns ? "spawn" : "remove");
        anima_out_format(&request, spawns ? ",'model':'%s'}}" : "%.0s}}", t->model);
        ask(&t->settled, request.bytes);
        ask(&t->moving, request.bytes);
        anima_out_free(&request);
    }
}

static void assert_alike(move_trial *t)
{
    client_transcript *both[] = {&t->settled, &t->moving};
    const anima_avatar *avatars[2];
    for (int i = 0; i < 2; i++) {
        hear_events(both[i]);
        avatars[i] = anima_world_find(member_world(both[i]->home), "a");
        if (avatars[i])
            anima_service_write_frame(both[i]->home->service, avatars[i], &both[i]->heard);
        anima_out_raw(&both[i]->heard, "\n", 1);
    }
    assert_string_equal(t->moving.heard.bytes, t->settled.heard.bytes);
    if (avatars[0] && avatars[1])
        assert_memory_equal(avatars[0]->values, avatars[1]->values,
                            anima_opacity_slot(avatars[0]->model) * sizeof(float));
    anima_out_clear(&t->settled.heard);
    anima_out_clear(&t->moving.heard);
}

static void step_all(move_trial *t, uint32_t ticks)
{
    for (size_t i = 0; i < ANIMA_COUNT(t->all); i++)
        rpc_step(t->all[i], (int)ticks);
}

static void move(move_trial *t)
{
    static const uint32_t most_missed[] = {0, 0, 3, 3, 10, RATE};
    uint32_t most = most_missed[anima_random_below(&t->random, ANIMA_COUNT(most_missed))];
    assert_alike(t);
    anima_out bundle = member_send(t->moving.home);
    step_all(t, anima_random_below(&t->random, most + 1));
    assert_int_equal(hear_events(&t->moving), 0);
    t->moving.home = t->all[t->moving.home == t->all[1] ? 2 : 1];
    assert_true(member_take(t->moving.home, &bundle));
    late_events += hear_events(&t->moving);
    assert_alike(t);
}

static void reconnect(move_trial *t)
{
    for (size_t i = 0; i < ANIMA_COUNT(t->all); i++) {
        anima_service_disconnect(t->all[i]->service, t->connection);
        t->all[i]->caller.connection = t->connection + 1;
    }
    t->connection++;
}

static void reload(move_trial *t)
{
    fixture_kind kind = anima_random_below(&t->random, FIXTURE_KINDS);
    fixture_version version = anima_random_below(&t->random, FIXTURE_VERSIONS);
    for (size_t i = 0; i < ANIMA_COUNT(t->all); i++)
        member_put(t->all[i], kind, version);
}

static bool one_in(move_trial *t, uint32_t count)
{
    return anima_random_below(&t->random, count) == 0;
}

static void take_turn(move_trial *t, uint32_t pace)
{
    while (one_in(t, pace)) {
        uint64_t seed = anima_random_bits(&t->random);
        ask_at_random(t, &t->settled, seed);
        ask_at_random(t, &t->moving, seed);
        if (one_in(t, 10)) /* between two requests of one tick */
            move(t);
    }
    if (one_in(t, 400))
        schedule_rebirth(t);
    if (one_in(t, 8))
        move(t);
    if (one_in(t, 60))
        reconnect(t);
    if (one_in(t, 150))
        reload(t);
    assert_alike(t);
    step_all(t, 1);
    assert_alike(t);
}

static void spawn(rpc *member, const char *name, unsigned number, const char *model)
{
    rpc_send(member, "{'method':'avatar.spawn','params':{'avatar':'%s%.0u','model':'%s'}}", name,
             number, model);
    member_commit(member, NULL);
}

/* `extra` is NULL if the model is one that every member has. */
static void run_trial(const char *model, anima_model *extra, unsigned seed)
{
    move_trial t = {.model = model, .random = {seed}};
    anima_error err;
    for (unsigned i = 0; i < ANIMA_COUNT(t.all); i++) {
        t.all[i] = member_open(i);
        if (extra)
            assert_int_equal(anima_service_put_model(t.all[i]->service, extra, &err), ANIMA_OK);
        for (unsigned k = 1; i == 1 && k <= NEIGHBOURS + seed % 4; k++)
            spawn(t.all[i], "neighbour", k, model);
        if (i < 2)
            spawn(t.all[i], "a", 0, model);
    }
    t.settled.home = t.all[0];
    t.moving.home = t.all[1];
    reconnect(&t);
    while (anima_world_tick(member_world(t.all[0])) < TICKS)
        take_turn(&t, seed % 2 ? 2 : 3);

    for (size_t i = 0; i < ANIMA_COUNT(t.all); i++)
        rpc_close(t.all[i]);
    anima_out_free(&t.settled.heard);
    anima_out_free(&t.moving.heard);
    free(t.settled.plays.items);
    free(t.moving.plays.items);
}

static void run_trials(const char *model, anima_model *extra)
{
    const char *wanted = getenv("SEEDS");
    unsigned seeds = wanted ? (unsigned)strtoul(wanted, NULL, 10) : SEEDS;
    accepted = late_events = 0;
    for (unsigned seed = 0; seed < seeds; seed++)
        run_trial(model, extra, seed);
    assert_true(accepted > 100 * seeds && late_events > seeds);
}

static void the_fixtures_and_the_demo_go_on_as_if_they_had_stayed(void **state)
{
    (void)state;
    run_trials("flat", NULL);
    run_trials("solid", NULL);
    run_trials("demo", NULL);
}

static void models_from_files_do_too(void **paths)
{
    for (char **path = *paths; *path; path++) {
        anima_model *model = crowd_load(*path);
        run_trials(model->name, model);
        anima_model_release(model);
    }
}

static void a_stage_with_state_to_reload_serializes_it_too(void **state)
{
    (void)state;
    for (size_t i = 0; i < anima_stage_count; i++)
        assert_int_equal(anima_stages[i]->rebind != NULL, anima_stages[i]->serialize != NULL);
}

int main(int count, char **arguments)
{
    static char *vrm[] = {"tests/fuzz/seeds/gltf/face.vrm", NULL};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stage_with_state_to_reload_serializes_it_too),
        cmocka_unit_test(the_fixtures_and_the_demo_go_on_as_if_they_had_stayed),
        cmocka_unit_test_prestate(models_from_files_do_too, count > 1 ? arguments + 1 : vrm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What many avatars and many requests cost a node, on the simulated cluster and without faults. */
#include "daemon/platform/log.h"
#include "tests/support/fixtures.h"
#include "tests/support/rpc.h"
#include "tests/support/sim_cluster.h"

#include <stdlib.h>
#include <string.h>

#define STEP (10 * ANIMA_MILLISECOND)

static anima_model *model;

static void ignore_write(void *context, anima_node_id writer, const nats_packet *old,
                         const nats_packet *written)
{
    (void)context, (void)writer, (void)old, (void)written;
}

static void keep_answer(void *target, const char *bytes, size_t size)
{
    *(cJSON **)target = cJSON_ParseWithLength(bytes, size);
}

static cJSON *ask(sim_cluster *sim, unsigned node, const char *request)
{
    cJSON *answer = NULL;
    sim_request(sim, node, request, keep_answer, (void *)&answer);
    for (uint64_t end = sim_now(sim) + 10 * ANIMA_SECOND; !answer && sim_now(sim) < end;)
        sim_run_for(sim, STEP);
    assert_non_null(answer);
    return answer;
}

static int status_of(sim_cluster *sim, unsigned node, const char *path)
{
    cJSON *answer = ask(sim, node, "{\"id\":1,\"method\":\"cluster.status\"}");
    const cJSON *number = json_at(json_at(answer, "result"), path);
    assert_true(cJSON_IsNumber(number));
    int value = number->valueint;
    cJSON_Delete(answer);
    return value;
}

/* Sends a batch with one keyed command for each of the avatars a0, a1 and so on. */
static void call_each(sim_cluster *sim, unsigned count, const char *method, const char *params)
{
    anima_out batch = {0};
    for (unsigned i = 0; i < count; i++)
        anima_out_format(&batch,
                         "%c{\"id\":1,\"key\":\"%s-%u\",\"method\":\"%s\","
                         "\"params\":{\"avatar\":\"a%u\"%s}}",
                         i ? ',' : '[', method, i, method, i, params);
    anima_out_format(&batch, "]");
    cJSON *answers = ask(sim, 0, batch.bytes);
    assert_int_equal(cJSON_GetArraySize(answers), count);
    for (const cJSON *answer = answers->child; answer; answer = answer->next)
        assert_non_null(json_at(answer, "result"));
    cJSON_Delete(answers);
    anima_out_free(&batch);
}

static void spawn_on_first_node(sim_cluster *sim, unsigned count)
{
    call_each(sim, count, "avatar.spawn", ",\"model\":\"flat\",\"idle\":false,\"node\":\"n0\"");
}

static void a_few_removed_avatars_keep_their_keys_for_a_minute(void **state)
{
    sim_cluster *sim = *state;
    spawn_on_first_node(sim, 10);
    call_each(sim, 10, "avatar.remove", "");
    sim_run_for(sim, 55 * ANIMA_SECOND);
    assert_int_equal(status_of(sim, 0, "reserved"), 10);
    call_each(sim, 10, "avatar.remove", ""); /* which only the keys can answer with success */
    sim_run_for(sim, 10 * ANIMA_SECOND);
    assert_int_equal(status_of(sim, 0, "reserved"), 0);
}

static void what_a_crowd_leaves_behind_is_bounded_and_then_freed(void **state)
{
    sim_cluster *sim = *state;
    enum { CROWD = 1200 };
    spawn_on_first_node(sim, CROWD);
    call_each(sim, CROWD, "avatar.remove", "");
    sim_run_for(sim, 2 * SIM_LEASE + 3 * ANIMA_SECOND);
    assert_int_equal(status_of(sim, 0, "reserved"), CROWD);
    assert_true(status_of(sim, 0, "relay.event_bytes") > 0);
    sim_run_for(sim, 3 * ANIMA_SECOND);
    assert_in_range(status_of(sim, 0, "reserved"), 0, 1024);
    sim_run_for(sim, 55 * ANIMA_SECOND);
    assert_int_equal(status_of(sim, 0, "reserved"), 0);
    assert_int_equal(status_of(sim, 0, "relay.event_bytes"), 0);
}

/* Starts a batch of queries that go round the avatars a0, a1 and so on. */
static anima_out many_queries(unsigned count, unsigned avatars)
{
    anima_out batch = {0};
    for (unsigned i = 0; i < count; i++)
        anima_out_format(
            &batch, "%c{\"id\":1,\"method\":\"avatar.export\",\"params\":{\"avatar\":\"a%u\"}}",
            i ? ',' : '[', i % avatars);
    return batch;
}

static void a_flood_of_forwarded_queries_lets_other_requests_pass(void **state)
{
    sim_cluster *sim = *state;
    enum { QUERIES = 4000 };
    spawn_on_first_node(sim, 2);
    anima_out flood = many_queries(QUERIES, 1);
    anima_out_format(&flood, "]");
    cJSON *flood_answers = NULL, *answer = NULL;
    sim_request(sim, 1, flood.bytes, keep_answer, (void *)&flood_answers);
    sim_request(sim, 1, "{\"id\":1,\"method\":\"avatar.export\",\"params\":{\"avatar\":\"a1\"}}",
                keep_answer, (void *)&answer);
    for (unsigned i = 0; i < 1000 && !answer; i++)
        sim_run_for(sim, STEP / 100);
    assert_non_null(json_at(answer, "result"));
    assert_null(flood_answers);
    sim_run_for(sim, ANIMA_SECOND);
    assert_non_null(json_at(cJSON_GetArrayItem(flood_answers, QUERIES - 1), "result"));
    cJSON_Delete(answer);
    cJSON_Delete(flood_answers);
    anima_out_free(&flood);
}

/* The avatars' queries take the owner several ticks, unless changes wait behind them. */
static void forwarded_changes_land_in_one_tick_behind_a_flood_of_queries(void **state)
{
    sim_cluster *sim = *state;
    enum { QUERIES = 8000, AVATARS = 100 };
    spawn_on_first_node(sim, AVATARS);
    anima_out batch = many_queries(QUERIES, AVATARS);
    for (unsigned i = 0; i < AVATARS; i++)
        anima_out_format(&batch,
                         ",{\"id\":1,\"method\":\"blink.now\",\"params\":{\"avatar\":\"a%u\"}}", i);
    anima_out_format(&batch, "]");
    cJSON *answers = ask(sim, 1, batch.bytes);
    const cJSON *first = cJSON_GetArrayItem(answers, QUERIES);
    assert_non_null(json_at(first, "result.tick"));
    for (const cJSON *answer = first; answer; answer = answer->next)
        assert_true(
            cJSON_Compare(json_at(answer, "result.tick"), json_at(first, "result.tick"), true));
    cJSON_Delete(answers);
    anima_out_free(&batch);
}

static int start_cluster(void **state)
{
    *state = sim_new(1, model, &(sim_observer){NULL, ignore_write});
    sim_run_for(*state, ANIMA_SECOND);
    return 0;
}

static int stop_cluster(void **state)
{
    sim_free(*state);
    return 0;
}

static int load_model(void **state)
{
    (void)state;
    anima_error err;
    anima_log_set_level(ANIMA_LOG_NOTHING);
    return fixture_load(FIXTURE_FLAT, FIXTURE_ORIGINAL, &model, &err) != ANIMA_OK;
}

static int release_model(void **state)
{
    (void)state;
    anima_model_release(model);
    return uv_loop_close(uv_default_loop());
}

#define ON_A_CLUSTER(test) cmocka_unit_test_setup_teardown(test, start_cluster, stop_cluster)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_CLUSTER(a_few_removed_avatars_keep_their_keys_for_a_minute),
        ON_A_CLUSTER(what_a_crowd_leaves_behind_is_bounded_and_then_freed),
        ON_A_CLUSTER(a_flood_of_forwarded_queries_lets_other_requests_pass),
        ON_A_CLUSTER(forwarded_changes_land_in_one_tick_behind_a_flood_of_queries),
    };
    return cmocka_run_group_tests(tests, load_model, release_model);
}

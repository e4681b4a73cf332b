#include "core/base/random.h"
#include "protocol/json_in.h"
#include "tests/support/rpc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SET(value)                                                                                 \
    "{'method':'param.set','params':{'avatar':'a','values':{'ParamAngleX':" value "}}"

static void a_result_echoes_its_id_and_carries_tick_and_epoch(void **state)
{
    rpc_step(*state, 3);
    rpc_send(*state, SET("1") ",'jsonrpc':'2.0','id':12345678901234567890}");
    assert_string_equal(((rpc *)*state)->text.bytes,
                        "{\"jsonrpc\":\"2.0\",\"id\":12345678901234567890,"
                        "\"result\":{\"overridden\":{},\"tick\":3,\"epoch\":0}}");
}

static void what_is_not_strict_json_is_refused(void **state)
{
    rpc *client = *state;
    static const char *const cases[][2] = {
        {"", "expected a value"},
        {SET("NaN") "}", "not NaN"},
        {SET("-Infinity") "}", "must be finite"},
        {SET("01") "}", "malformed"},
        {SET("1.") "}", "malformed"},
        {SET("1,") "}", "double quotes"},
        {SET("1,'ParamAngleX':2") "}", "duplicate key \"ParamAngleX\""},
        {SET("1") "} x", "more text"},
        {"{'method':'server.status\\u0000x'}", "NUL"},
        {"{'method':'\\ud800'}", "surrogate"},
        {"{'method':'\xC0\x80'}", "byte 12: not valid UTF-8"},
        {"{'method':'a\tb'}", "control"},
        {"{'method", "never ends"},
    };
    for (size_t i = 0; i < ANIMA_COUNT(cases); i++) {
        rpc_send(client, "%s", cases[i][0]);
        assert_error(client, "bad_json", cases[i][1]);
        assert_json(client->reply, "error.code", "-32700");
    }
    static const char with_nul[] = "{\"method\":\"server.status\"}";
    anima_service_receive(client->service, &client->caller, with_nul, sizeof with_nul);
    assert_error(client, "bad_json", "NUL");
}

static void escapes_and_a_byte_order_mark_are_read(void **state)
{
    rpc *client = *state;
    rpc_send(client,
             "\xEF\xBB\xBF {'method':'server.status','params':[],'id':'\\ud83d\\ude00\\/\\n'}\r\n");
    assert_json(client->reply, "id", "'\U0001F600/\\n'");
    assert_json(client->reply, "result.avatars", "1");
}

static void numbers_are_read_as_strtod_reads_them(void **state)
{
    (void)state;
    anima_random random = {7};
    for (int i = 0; i < 50000; i++) {
        char text[64];
        int size = snprintf(text, sizeof text, i % 4 ? "%.*f" : "%.*e", i % 23,
                            2000 * anima_random_unit(&random) - 1000);
        anima_arena arena = {0};
        anima_error err;
        const cJSON *number;
        assert_int_equal(anima_read_json(text, (size_t)size, 1, &arena, &number, &err), ANIMA_OK);
        assert_true(number->valuedouble == strtod(text, NULL));
        anima_arena_free(&arena);
    }
}

static void errors_name_the_cause_and_the_nearest_name(void **state)
{
    rpc *client = *state;
    static const char *const cases[][4] = {
        {"7", "bad_request", "-32600", "must be an object"},
        {"[]", "bad_request", "-32600", "empty"},
        {"{}", "bad_request", "-32600", "missing field \"method\""},
        {SET("1") ",'id':{}}", "bad_request", "-32600", "id: must be"},
        {SET("1") ",'jsonrpc':'1.0'}", "bad_request", "-32600", "jsonrpc"},
        {SET("1") ",'kye':'k'}", "bad_request", "-32600", "did you mean \"key\""},
        {"{'method':'motion.paly'}", "unknown_method", "-32601", "\"motion.play\""},
        {"{'method':'avatar.get','params':['a']}", "bad_value", "-32602", "named"},
        {"{'method':'avatar.get'}", "bad_value", "-32602", "missing field \"avatar\""},
        {"{'method':'avatar.get','params':{'avtar':'a'}}", "unknown_field", "-32602", "\"avatar\""},
        {SET("1e999") "}", "bad_value", "-32602", "values: ParamAngleX: must be a finite"},
        {SET("null") "}", "bad_value", "-32602", "must be a number, not null"},
        {SET("1,'ParamAnglZ':1") "}", "unknown_param", "-32602", "\"ParamAngleZ\""},
        {"{'method':'avatar.spawn','params':{'avatar':'a','model':'demo'}}", "exists", "-32000",
         "\"a\""},
    };
    for (size_t i = 0; i < ANIMA_COUNT(cases); i++) {
        rpc_send(client, "%s", cases[i][0]);
        assert_error(client, cases[i][1], cases[i][3]);
        assert_json(client->reply, "error.code", cases[i][2]);
    }
}

static void notifications_are_applied_in_silence(void **state)
{
    rpc *client = *state;
    client->caller.always_answer = false;
    client->answers = 0;
    rpc_send(client, "[" SET("4") "},{'method':'nothing'},{'method':'model.reload'}]");
    assert_int_equal(client->answers, 1);
    assert_int_equal(client->text.size, 0);
    rpc_step(client, 1);
    rpc_send(client, "[" SET("5") "},{'method':'avatar.get','params':{'avatar':'a'},'id':1},3," SET(
                         "5") "}]");
    assert_int_equal(cJSON_GetArraySize(client->reply), 2);
    assert_json(client->reply, "0.result.params.ParamAngleX", "4");
    assert_json(client->reply, "1.error.code", "-32600");
}

static void a_batch_lands_in_one_tick_and_is_answered_in_order(void **state)
{
    rpc *client = *state;
    rpc_send(client, "[{'method':'avatar.explain','params':{'avatar':'a','param':'ParamAngleX'}},"
                     "{'method':'model.reload'},{'method':'nothing'}," SET("7") "}]");
    rpc_step(client, 1);
    assert_null(client->reply);
    anima_service_finish(client->reload, "{\"loaded\":2}", NULL);
    assert_json(client->reply, "0.result.value", "7");
    assert_json(client->reply, "0.result.tick", "0");
    assert_json(client->reply, "1.result", "{'loaded':2,'tick':1,'epoch':0}");
    assert_json(client->reply, "2.error.code", "-32601");
    assert_json(client->reply, "3.result.tick", "0");
}

static void a_waiting_message_is_answered_once_however_it_ends(void **state)
{
    rpc *client = *state;
    client->answers = 0;
    rpc_send(client, "{'method':'model.reload'}");
    anima_service_disconnect(client->service, client->caller.connection);
    anima_service_finish(client->reload, "{}", NULL);
    assert_int_equal(client->answers, 1);
    assert_int_equal(client->text.size, 0);

    client->caller.connection = anima_service_connect(client->service);
    rpc_send(client, "{'method':'model.reload'}");
    anima_service_free(client->service);
    client->service = NULL;
    assert_error(client, "unavailable", "stopping");
}

static void each_limit_has_a_clear_refusal(void **state)
{
    rpc *client = *state;
    anima_service_set_limits(client->service, &(anima_service_limits){.message_bytes = 200,
                                                                      .nesting = 3,
                                                                      .batch = 2,
                                                                      .reply_bytes = 500,
                                                                      .name_bytes = 8,
                                                                      .waiting = 1,
                                                                      .scheduled = 1,
                                                                      .scheduled_bytes = 20,
                                                                      .tick_work = 100});
    rpc_send(client, "%201s", "1");
    assert_error(client, "limit", "200 bytes");
    rpc_send(client, "[[[[]]]]");
    assert_error(client, "limit", "nested");
    rpc_send(client, "[1,2,3]");
    assert_error(client, "limit", "2 requests");
    rpc_send(client, "[{'method':'rpc.discover'},{'method':'rpc.discover'}]");
    assert_json(client->reply, "1.error.data.code", "'limit'");
    rpc_send(client, "{'method':'store.save','params':{'avatar':'a','name':'123456789'}}");
    assert_error(client, "limit", "8 bytes");
    rpc_send(client, "[{'method':'model.reload'},{'method':'model.reload'}]");
    anima_service_finish(client->reload, "{}", NULL);
    assert_json(client->reply, "1.error.data.code", "'limit'");
    rpc_send(client, SET("1") ",'at':9}");
    assert_error(client, "limit", "20 bytes");
    for (int i = 0; i < 2; i++)
        rpc_send(client, "{'method':'blink.now','params':{'avatar':'a'},'at':9}");
    assert_error(client, "limit", "1 scheduled");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RPC_TEST(a_result_echoes_its_id_and_carries_tick_and_epoch),
        RPC_TEST(what_is_not_strict_json_is_refused),
        RPC_TEST(escapes_and_a_byte_order_mark_are_read),
        cmocka_unit_test(numbers_are_read_as_strtod_reads_them),
        RPC_TEST(errors_name_the_cause_and_the_nearest_name),
        RPC_TEST(notifications_are_applied_in_silence),
        RPC_TEST(a_batch_lands_in_one_tick_and_is_answered_in_order),
        RPC_TEST(a_waiting_message_is_answered_once_however_it_ends),
        RPC_TEST(each_limit_has_a_clear_refusal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

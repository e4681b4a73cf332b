/* The "did you mean" of errors: which names it offers, and how much work it may take. */
#include "tests/support/rpc.h"

#include <stdio.h>
#include <string.h>

static const char *nearest(const char *typed, const char *const *known)
{
    anima_suggestion suggestion = {.wanted = typed};
    for (; *known; known++)
        anima_suggest(&suggestion, *known);
    return suggestion.nearest ? suggestion.nearest : "";
}

static void slips_get_a_hint_and_other_words_get_none(void **state)
{
    (void)state;
    static const char *const known[] = {"Idle",         "Walk", "ParamAngleX", "ParamAngleY",
                                        "avatar.spawn", "a",    "笑顔",        NULL};
    static const char *const cases[][2] = {
        {"idle", "Idle"},
        {"Idel", "Idle"},
        {"Wlk", "Walk"},
        {"Wallk", "Walk"},
        {"Welk", "Walk"},
        {"PARAM_ANGLE_Y", "ParamAngleY"},
        {"ParmAngelX", "ParamAngleX"},
        {"AngleY", "ParamAngleY"},
        {"spawn", "avatar.spawn"},
        {"笑頭", "笑顔"},
        {"Wave", ""},
        {"b", ""},
        {"", ""},
        {"ParamCheek", ""},
    };
    for (size_t i = 0; i < ANIMA_COUNT(cases); i++)
        assert_string_equal(nearest(cases[i][0], known), cases[i][1]);
}

static void long_names_are_compared_to_their_ends(void **state)
{
    (void)state;
    char fox[257], owl[257], typed[257];
    (void)snprintf(fox, sizeof fox, "%0250dredfox", 0);
    (void)snprintf(owl, sizeof owl, "%0250dbigowl", 0);
    (void)snprintf(typed, sizeof typed, "%0250dredfx", 0);
    assert_ptr_equal(nearest(typed, (const char *[]){owl, fox, NULL}), fox);
    assert_string_equal(nearest(typed, (const char *[]){owl, NULL}), "");
}

static void a_search_stops_early_among_endless_names(void **state)
{
    (void)state;
    char name[64];
    anima_suggestion suggestion = {.wanted = "3f2b8c1e-9d4a-4e7b-a6c5-0f1e2d3c4b5a"};
    unsigned offered = 0;
    for (; offered < 100000 && !suggestion.gave_up; offered++) {
        (void)snprintf(name, sizeof name, "%036u", offered);
        anima_suggest(&suggestion, name);
    }
    assert_in_range(offered, 100, 1000);
    anima_error err;
    anima_error_unknown(&err, ANIMA_UNKNOWN_AVATAR, "avatar", &suggestion);
    assert_string_equal(err.message, "unknown avatar \"3f2b8c1e-9d4a-4e7b-a6c5-0f1e2d3c4b5a\"");
}

static void spawn(rpc *client, const char *name)
{
    rpc_send(client, "{'method':'avatar.spawn','params':{'avatar':'%s','model':'demo'}}", name);
}

static void a_slip_gets_its_hint_in_a_crowd_with_any_token(void **state)
{
    rpc *client = *state;
    char name[ANIMA_TOKEN_BYTES];
    for (unsigned i = 0; i < 3000; i++) {
        (void)snprintf(name, sizeof name, "%08x-9d4a-4e7b-a6c5-0f1e2d3c4b5a", i * 2654435761U);
        spawn(client, name);
    }
    spawn(client, "alice");
    rpc_send(client, "{'method':'avatar.get','params':{'avatar':'alcie'}}");
    assert_error(client, "unknown_avatar", "did you mean \"alice\"");

    rpc_send(client,
             "{'method':'token.create','params':{'role':'view','avatars':['alc*','alice']}}");
    (void)snprintf(name, sizeof name, "%s", json_at(client->reply, "result.token")->valuestring);
    rpc_send(client, "{'method':'avatar.get','params':{'avatar':'alcie'},'token':'%s'}", name);
    assert_error(client, "unknown_avatar", "did you mean \"alice\"");
}

/* Returns how many errors of a batch of 10,000 such requests have a hint. */
static unsigned hints_in_batch(rpc *client, const char *request)
{
    anima_out batch = {0};
    for (unsigned i = 0; i < 10000; i++) {
        anima_out_raw(&batch, i ? "," : "[", 1);
        anima_out_raw(&batch, request, strlen(request));
    }
    anima_out_raw(&batch, "]", 1);
    unsigned answers = client->answers, hints = 0;
    anima_service_receive(client->service, &client->caller, batch.bytes, batch.size);
    while (client->answers == answers)
        rpc_step(client, 1);
    anima_out_free(&batch);
    assert_int_equal(cJSON_GetArraySize(client->reply), 10000);
    for (const cJSON *each = client->reply->child; each; each = each->next)
        hints += strstr(json_at(each, "error.message")->valuestring, "did you mean") != NULL;
    return hints;
}

static void the_misses_of_one_batch_share_a_budget(void **state)
{
    static const char *const misses[] = {
        "{\"method\":\"motion.paly\"}",
        "{\"method\":\"motion.play\",\"params\":{\"avatar\":\"a\",\"motoin\":\"Wave\"}}",
        "{\"method\":\"motion.play\",\"params\":{\"avatar\":\"a\",\"motion\":\"Wav\"}}",
        "{\"method\":\"param.set\",\"params\":{\"avatar\":\"a\",\"values\":{\"ParamAngelX\":1}}}",
    };
    rpc *client = *state;
    anima_service_limits limits = ANIMA_DEFAULT_SERVICE_LIMITS;
    limits.tick_work = 1000000; /* or a batch of so many changes would be refused whole */
    anima_service_set_limits(client->service, &limits);
    for (size_t i = 0; i < ANIMA_COUNT(misses); i++)
        assert_in_range(hints_in_batch(client, misses[i]), 100, 5000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slips_get_a_hint_and_other_words_get_none),
        cmocka_unit_test(long_names_are_compared_to_their_ends),
        cmocka_unit_test(a_search_stops_early_among_endless_names),
        RPC_TEST(a_slip_gets_its_hint_in_a_crowd_with_any_token),
        RPC_TEST(the_misses_of_one_batch_share_a_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

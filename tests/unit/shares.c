/* A token's share of each shared limit: what is charged, what is given back, and who has one. */
#include "daemon/service/cluster.h"
#include "tests/support/member.h"

#include <string.h>

/* Every limit is 8 things or 8,000 bytes, so the default share is 4 or 4,000. */
enum { LIMIT = 8, SHARE = 4, BYTE_LIMIT = 8000 };

typedef struct {
    char text[ANIMA_TOKEN_BYTES], id[ANIMA_TOKEN_ID_DIGITS + 1];
} token;

static void set_limits(const rpc *client, uint32_t share)
{
    anima_service_limits limits = ANIMA_DEFAULT_SERVICE_LIMITS;
    limits.waiting = limits.scheduled = limits.keys = limits.tokens = LIMIT;
    limits.scheduled_bytes = limits.key_bytes = BYTE_LIMIT;
    limits.token_share = share;
    anima_service_set_limits(client->service, &limits);
    anima_limits world = ANIMA_DEFAULT_LIMITS;
    world.avatars = LIMIT;
    anima_world_set_limits(anima_service_world(client->service), &world);
}

static int setup(void **state)
{
    rpc_setup(state);
    set_limits(*state, ANIMA_DEFAULT_SERVICE_LIMITS.token_share);
    return 0;
}

static const char *text_at(const cJSON *json, const char *path)
{
    const char *text = cJSON_GetStringValue(json_at(json, path));
    assert_non_null(text);
    return text;
}

static token minted(const rpc *client)
{
    token made;
    snprintf(made.text, sizeof made.text, "%s", text_at(client->reply, "result.token"));
    snprintf(made.id, sizeof made.id, "%s", text_at(client->reply, "result.id"));
    return made;
}

/* `envelope` is further members of the request, each followed by a comma. `by` may be NULL. */
static void call(rpc *client, const token *by, const char *envelope, const char *method,
                 const char *params)
{
    client->caller.token = by ? by->text : NULL;
    rpc_send(client, "{%s'method':'%s','params':{%s}}", envelope, method, params);
    client->caller.token = NULL;
}

static token mint(rpc *client, const token *by, const char *params)
{
    call(client, by, "", "token.create", params);
    return minted(client);
}

static void assert_accepted(const rpc *client)
{
    if (!json_at(client->reply, "result"))
        fail_msg("%s", client->text.bytes);
}

static const cJSON *listed(rpc *client, const token *wanted)
{
    call(client, NULL, "", "token.list", "'uses':true");
    const cJSON *entry = json_at(client->reply, "result.tokens")->child;
    while (strcmp(text_at(entry, "id"), wanted->id) != 0)
        entry = entry->next;
    return entry;
}

static void assert_uses(rpc *client, const token *user, const char *expected)
{
    assert_json(listed(client, user), "uses", expected);
}

static void spawn(rpc *client, const token *by, int number)
{
    char params[64];
    snprintf(params, sizeof params, "'avatar':'a%d','model':'demo'", number);
    call(client, by, "", "avatar.spawn", params);
}

#define CONTROL "'role':'control'"
#define LANDLORD "'role':'admin','avatars':['a*']"
#define MOVE "avatar.move", "'avatar':'a','x':1" /* 20 bytes of params */

static void scheduled_commands_are_charged_until_they_run(void **state)
{
    rpc *client = *state;
    token greedy = mint(client, NULL, CONTROL), other = mint(client, NULL, CONTROL);
    for (int i = 0; i < SHARE; i++)
        call(client, &greedy, "'at':5,", MOVE);
    assert_accepted(client);
    call(client, &greedy, "'at':5,", MOVE);
    assert_error(client, "limit", "share of 4 scheduled commands, which is 50% of the limit of 8");
    call(client, &other, "'at':9,", MOVE);
    assert_accepted(client);
    assert_uses(client, &greedy, "{'tokens':1,'scheduled':4,'scheduled_bytes':80}");
    rpc_step(client, 6);
    assert_uses(client, &greedy, "{'tokens':1}");
    assert_uses(client, &other, "{'tokens':1,'scheduled':1,'scheduled_bytes':20}");
}

static void scheduled_bytes_have_a_share(void **state)
{
    rpc *client = *state;
    token greedy = mint(client, NULL, CONTROL), other = mint(client, NULL, CONTROL);
    char params[3100] = "'avatar':'a','levels':[1";
    char *end = params + strlen(params);
    while (end < params + 3000)
        end = stpcpy(end, ",1");
    stpcpy(end, "]");
    call(client, &greedy, "'at':5,", "speech.play", params);
    assert_accepted(client);
    call(client, &greedy, "'at':5,", "speech.play", params);
    assert_error(client, "limit", "share of 4000 bytes of scheduled commands");
    call(client, &other, "'at':5,", "speech.play", params);
    assert_accepted(client);
}

#define EXPLAIN "avatar.explain", "'avatar':'a','param':'ParamAngleX'"

static void waiting_requests_are_charged_until_they_are_answered(void **state)
{
    rpc *client = *state;
    token greedy = mint(client, NULL, CONTROL), other = mint(client, NULL, CONTROL);
    unsigned answers = client->answers;
    for (int i = 0; i < SHARE; i++) /* two of them wait on the outcome of a third */
        call(client, &greedy, i ? "'key':'k'," : "", EXPLAIN);
    call(client, &other, "", EXPLAIN);
    assert_int_equal(client->answers, answers);
    call(client, &greedy, "", EXPLAIN);
    assert_error(client, "limit", "share of 4 waiting requests");
    call(client, &greedy, "'key':'k',", EXPLAIN);
    assert_error(client, "limit", "share of 4 waiting requests");
    assert_json(listed(client, &greedy), "uses.waiting", "4");
    rpc_step(client, 1);
    assert_null(json_at(listed(client, &greedy), "uses.waiting"));
}

/* A key that is remembered refuses other params. */
static bool remembers(rpc *client, const token *user, const char *envelope)
{
    call(client, user, envelope, "server.ping", "");
    return json_at(client->reply, "error") != NULL;
}

static void a_flood_of_keys_pushes_out_only_its_own(void **state)
{
    rpc *client = *state;
    token greedy = mint(client, NULL, CONTROL), other = mint(client, NULL, CONTROL);
    call(client, &other, "'key':'old',", MOVE);
    for (int i = 0; i < 100; i++) {
        char envelope[32];
        snprintf(envelope, sizeof envelope, "'key':'k%d',", i);
        call(client, &greedy, envelope, MOVE);
        assert_accepted(client);
    }
    assert_json(listed(client, &greedy), "uses.keys", "4");
    assert_true(remembers(client, &other, "'key':'old',"));
    assert_true(remembers(client, &greedy, "'key':'k96',"));
    assert_false(remembers(client, &greedy, "'key':'k95',"));
}

static void long_replies_push_out_only_their_own_keys(void **state)
{
    rpc *client = *state;
    token greedy = mint(client, NULL, CONTROL), other = mint(client, NULL, CONTROL);
    call(client, &other, "'key':'old',", MOVE);
    call(client, &greedy, "'key':'first',", MOVE);
    call(client, &greedy, "'key':'long',", "rpc.discover", "");
    assert_true(client->text.size > BYTE_LIMIT);
    call(client, &greedy, "'key':'long',", "rpc.discover", "");
    assert_error(client, "limit", "was applied, but its result is too long");
    assert_true(remembers(client, &other, "'key':'old',"));
}

static void cues_are_charged_until_their_speech_ends(void **state)
{
    rpc *client = *state;
    token greedy = mint(client, NULL, CONTROL), other = mint(client, NULL, CONTROL);
    const char *params = "'avatar':'a','levels':[1],'more':true,"
                         "'cues':[{'time':9,'method':'avatar.move','params':{'x':1}}]";
    call(client, &greedy, "", "speech.play", params);
    for (int i = 0; i < ANIMA_MAX_CUES && json_at(client->reply, "result"); i++)
        call(client, &greedy, "", "speech.append", params);
    assert_error(client, "limit", "share of 4000 bytes of waiting cues");
    call(client, &other, "", "speech.append", params);
    assert_accepted(client);
    call(client, NULL, "", "avatar.remove", "'avatar':'a'");
    rpc_step(client, 1);
    assert_uses(client, &greedy, "{'tokens':1}");
    assert_uses(client, &other, "{'tokens':1}");
}

#define IMPORT(name)                                                                               \
    "avatar.import",                                                                               \
        "'avatar':'" name "','document':{'format':'anima-avatar','version':1,'model':'demo'}"

static void avatars_are_charged_to_whoever_last_made_them(void **state)
{
    rpc *client = *state;
    token greedy = mint(client, NULL, LANDLORD), other = mint(client, NULL, LANDLORD);
    for (int i = 0; i < SHARE; i++)
        spawn(client, &greedy, i);
    assert_accepted(client);
    spawn(client, &greedy, SHARE);
    assert_error(client, "limit", "share of 4 avatars");
    call(client, &greedy, "", IMPORT("a9"));
    assert_error(client, "limit", "share of 4 avatars");
    call(client, &greedy, "", IMPORT("a0"));
    assert_accepted(client);
    assert_uses(client, &greedy, "{'tokens':1,'avatars':4}");

    call(client, &other, "", IMPORT("a0"));
    call(client, NULL, "", IMPORT("a1"));
    call(client, &other, "", "avatar.remove", "'avatar':'a2'");
    assert_uses(client, &greedy, "{'tokens':1,'avatars':1}");
    assert_uses(client, &other, "{'tokens':1,'avatars':1}");
}

static void a_scheduled_spawn_meets_the_share_when_it_runs(void **state)
{
    rpc *client = *state;
    token greedy = mint(client, NULL, LANDLORD);
    call(client, &greedy, "'at':2,", "avatar.spawn", "'avatar':'a9','model':'demo'");
    for (int i = 0; i < SHARE; i++)
        spawn(client, &greedy, i);
    rpc_step(client, 3);
    assert_int_equal(member_count(client, "command.failed"), 1);
    assert_uses(client, &greedy, "{'tokens':1,'avatars':4}");
}

static void an_admin_for_all_and_a_caller_with_no_token_reach_the_limit_itself(void **state)
{
    rpc *client = *state;
    token admin = mint(client, NULL, "'role':'admin'");
    assert_json(listed(client, &admin), "share", "100");
    for (int i = 1; i < LIMIT; i++)
        spawn(client, &admin, i);
    assert_accepted(client);
    for (int i = 0; i < LIMIT; i++)
        call(client, NULL, "'at':5,", MOVE);
    assert_accepted(client);
    call(client, &admin, "'at':5,", MOVE);
    assert_error(client, "limit", "the limit of 8 scheduled commands is reached");
}

static void the_setting_moves_only_the_shares_that_were_not_given(void **state)
{
    rpc *client = *state;
    token usual = mint(client, NULL, CONTROL), given = mint(client, NULL, CONTROL ",'share':75");
    set_limits(client, 1);
    assert_json(listed(client, &usual), "share", "1");
    assert_json(listed(client, &given), "share", "75");
    call(client, &usual, "'at':5,", MOVE);
    assert_accepted(client);
    call(client, &usual, "'at':5,", MOVE);
    assert_error(client, "limit", "share of 1 scheduled commands");
}

static void minting_does_not_multiply_a_share(void **state)
{
    rpc *client = *state;
    token parent = mint(client, NULL, "'role':'admin','share':50");
    token child = mint(client, &parent, "'role':'admin'");
    token grandchild = mint(client, &child, CONTROL);
    assert_string_equal(text_at(listed(client, &grandchild), "charged_to"), parent.id);
    call(client, &child, "", "token.create", CONTROL ",'share':100");
    assert_error(client, "forbidden", "its own share of 50%");
    mint(client, &child, CONTROL);
    call(client, &child, "", "token.create", CONTROL);
    assert_error(client, "limit", "share of 4 tokens");

    for (int i = 0; i < SHARE; i++)
        call(client, &parent, "'at':5,", MOVE);
    rpc_send(client, "{'method':'token.revoke','params':{'id':'%s'}}", parent.id);
    call(client, &grandchild, "'at':5,", MOVE);
    assert_error(client, "limit", "share of 4 scheduled commands");
    rpc_step(client, 6);
    assert_uses(client, &grandchild, "{'tokens':3}");
}

static void commands_of_a_revoked_token_give_way_when_room_is_short(void **state)
{
    rpc *client = *state;
    token revoked = mint(client, NULL, CONTROL), other = mint(client, NULL, CONTROL);
    for (int i = 0; i < SHARE - 1; i++)
        call(client, &revoked, "'at':1000000,", MOVE);
    rpc_send(client, "{'method':'token.revoke','params':{'id':'%s'}}", revoked.id);
    rpc_step(client, 5);
    assert_int_equal(member_count(client, "command.failed"), 0);
    for (int i = 0; i < SHARE; i++)
        call(client, &other, "'at':2000000,", MOVE);
    rpc_step(client, 5);
    assert_int_equal(member_count(client, "command.failed"), SHARE - 1);
    assert_json(listed(client, &other), "uses.scheduled", "4");
}

/* Clusters ------------------------------------------------------------------------------------- */

typedef struct {
    rpc *old, *new;
    token user;
    cJSON *stored;
} pair;

#define USES "{'tokens':1,'avatars':1,'scheduled':1,'scheduled_bytes':20,'keys':1}"

static void assert_uses_all(rpc *member, const token *user)
{
    cJSON *entry = (cJSON *)listed(member, user), *uses = cJSON_GetObjectItem(entry, "uses");
    assert_non_null(json_at(uses, "key_bytes"));
    cJSON_DeleteItemFromObject(uses, "key_bytes");
    assert_json(entry, "uses", USES);
}

static anima_record record_of(const cJSON *change)
{
    return (anima_record){text_at(change, "kind"), text_at(change, "name"),
                          text_at(change, "json")};
}

/* Both know the token, and the old one has its avatar, a scheduled command and a key. */
static int open_pair(void **state)
{
    static pair p;
    p = (pair){member_open(0), member_open(1), .stored = cJSON_CreateArray()};
    call(p.old, NULL, "", "token.create", LANDLORD);
    member_commit(p.old, p.stored);
    p.user = minted(p.old);
    anima_record record = record_of(p.stored->child);
    anima_error err;
    assert_int_equal(anima_service_follow_record(p.new->service, &record, &err), ANIMA_OK);
    cJSON_DeleteItemFromArray(p.stored, 0);
    call(p.old, &p.user, "", "avatar.spawn", "'avatar':'a','model':'demo'");
    call(p.old, &p.user, "'at':40,'key':'k',", MOVE);
    member_commit(p.old, p.stored);
    assert_uses_all(p.old, &p.user);
    *state = &p;
    return 0;
}

static int close_pair(void **state)
{
    pair *p = *state;
    rpc_close(p->old);
    rpc_close(p->new);
    cJSON_Delete(p->stored);
    return 0;
}

static void charges_move_with_an_avatar(void **state)
{
    pair *p = *state;
    anima_out bundle = member_send(p->old);
    assert_true(member_take(p->new, &bundle));
    assert_uses(p->old, &p->user, "{'tokens':1}");
    assert_uses_all(p->new, &p->user);
}

static void charges_follow_an_avatar_that_is_taken_over(void **state)
{
    pair *p = *state;
    anima_record records[8];
    size_t count = 0;
    for (const cJSON *change = p->stored->child; change; change = change->next)
        records[count++] = record_of(change);
    anima_error err;
    assert_int_equal(anima_service_adopt(p->new->service, "a", records, count, &err), ANIMA_OK);
    assert_uses_all(p->new, &p->user);
}

#define SHARES_TEST(test) cmocka_unit_test_setup_teardown(test, setup, rpc_teardown)
#define PAIR_TEST(test) cmocka_unit_test_setup_teardown(test, open_pair, close_pair)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHARES_TEST(scheduled_commands_are_charged_until_they_run),
        SHARES_TEST(scheduled_bytes_have_a_share),
        SHARES_TEST(waiting_requests_are_charged_until_they_are_answered),
        SHARES_TEST(a_flood_of_keys_pushes_out_only_its_own),
        SHARES_TEST(long_replies_push_out_only_their_own_keys),
        SHARES_TEST(cues_are_charged_until_their_speech_ends),
        SHARES_TEST(avatars_are_charged_to_whoever_last_made_them),
        SHARES_TEST(a_scheduled_spawn_meets_the_share_when_it_runs),
        SHARES_TEST(an_admin_for_all_and_a_caller_with_no_token_reach_the_limit_itself),
        SHARES_TEST(the_setting_moves_only_the_shares_that_were_not_given),
        SHARES_TEST(minting_does_not_multiply_a_share),
        SHARES_TEST(commands_of_a_revoked_token_give_way_when_room_is_short),
        PAIR_TEST(charges_move_with_an_avatar),
        PAIR_TEST(charges_follow_an_avatar_that_is_taken_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

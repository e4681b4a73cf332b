/* What a node tells of a cluster, given a map that is filled by hand. */
#include "core/base/random.h"
#include "daemon/cluster/membership/directory.h"
#include "daemon/cluster/membership/map_order.h"
#include "tests/support/rpc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HERE = 1, EAST, WEST, GONE };

typedef struct {
    rpc *client;
    anima_map map;
    char token[ANIMA_TOKEN_BYTES];
} mapped_cluster;

static void list(mapped_cluster *c, const char *name, const char *model, anima_node_id owner,
                 uint64_t born)
{
    anima_listing *listing = anima_map_list(&c->map, name, model, owner);
    assert_non_null(listing);
    anima_map_set_born(&c->map, listing, born);
    listing->since = born + 100;
}

static int setup(void **state)
{
    mapped_cluster *c = *state = calloc(1, sizeof *c);
    if (!c)
        abort();
    c->client = rpc_open(7);
    c->map.self = HERE;
    anima_node *here = anima_map_add_node(&c->map, HERE, "here");
    anima_node *east = anima_map_add_node(&c->map, EAST, "east");
    anima_node *west = anima_map_add_node(&c->map, WEST, "west");
    assert_true(anima_node_add_model(here, "demo", 1) && anima_node_add_model(east, "demo", 2) &&
                anima_node_add_model(east, "fox", 3) && anima_node_add_model(west, "fox", 3) &&
                anima_node_add_model(west, "owl", 4));
    anima_service_join(c->client->service, anima_map_interface(&c->map, 7));
    list(c, "guest-fox", "fox", WEST, 30);
    list(c, "vacant", "", EAST, 15);
    list(c, "host", "demo", EAST, 10);
    list(c, "guest-lost", "fox", GONE, 20);
    return 0;
}

static int teardown(void **state)
{
    mapped_cluster *c = *state;
    rpc_close(c->client);
    anima_map_free(&c->map);
    free(c);
    return 0;
}

static const cJSON *ask(mapped_cluster *c, const char *method, const char *members)
{
    rpc_send(c->client, "{'method':'%s','params':{%s}}", method, members);
    return json_at(c->client->reply, "result");
}

static void use_token(mapped_cluster *c, const char *avatars)
{
    c->client->caller.token = NULL;
    rpc_send(c->client, "{'method':'token.create','params':{'role':'view','avatars':[%s]}}",
             avatars);
    snprintf(c->token, sizeof c->token, "%s",
             cJSON_GetStringValue(json_at(c->client->reply, "result.token")));
    c->client->caller.token = c->token;
}

static void avatars_of_all_nodes_are_listed_by_age(void **state)
{
    mapped_cluster *c = *state;
    const cJSON *page = ask(c, "avatar.list", "'limit':2");
    assert_json(page, "avatars",
                "[{'name':'host','model':'demo','node':'east','revision':110},"
                "{'name':'guest-lost','model':'fox','node':null,'revision':120}]");
    assert_json(page, "total", "3");
    assert_json(page, "next", "20");
    anima_map_unlist(&c->map, anima_map_listing(&c->map, "guest-lost"));
    page = ask(c, "avatar.list", "'limit':1,'after':20");
    assert_json(page, "avatars",
                "[{'name':'guest-fox','model':'fox','node':'west','revision':130}]");
    assert_json(page, "next", "null");
    assert_null(json_at(page, "dormant"));
}

typedef struct {
    uint64_t last;
    size_t count;
} census;

static bool count_in_order(void *context, const anima_listing *listing)
{
    census *seen = context;
    assert_true(listing->born > seen->last);
    *seen = (census){listing->born, seen->count + 1};
    return true;
}

static bool count_prefixed(void *context, const anima_listing *listing)
{
    assert_memory_equal(listing->name, "n12", 3);
    ++*(size_t *)context;
    return true;
}

static unsigned depth_of(const anima_listing *root, anima_map_order order)
{
    if (!root)
        return 0;
    unsigned before = depth_of(root->links[order].before, order);
    unsigned after = depth_of(root->links[order].after, order);
    return 1 + (before > after ? before : after);
}

static void the_order_outlasts_churn_and_stays_shallow(void **state)
{
    mapped_cluster *c = *state;
    anima_random random = {0};
    for (uint64_t born = 100; born < 20000; born++) {
        char name[16];
        snprintf(name, sizeof name, "n%d", (int)anima_random_below(&random, 5000));
        anima_listing *listing = anima_map_listing(&c->map, name);
        if (listing && born % 3 == 0)
            anima_map_unlist(&c->map, listing);
        else
            list(c, name, "fox", EAST, born % 2 ? born : 100000 - born);
    }
    census seen = {0};
    assert_true(anima_visit_born_after(&c->map, 0, count_in_order, &seen));
    assert_int_equal(seen.count, c->map.listings.count);
    size_t prefixed = 0, expected = 0;
    assert_true(anima_visit_prefixed(&c->map, "n12*", 3, count_prefixed, &prefixed));
    for (size_t i = 0; i < c->map.listings.capacity; i++) {
        const char *name = c->map.listings.cells[i].name;
        expected += name && strncmp(name, "n12", 3) == 0;
    }
    assert_true(prefixed == expected && expected > 50 && seen.count > 3000);
    for (anima_map_order order = 0; order < ANIMA_ORDERS; order++)
        assert_in_range(depth_of(c->map.roots[order], order), 12, 80);
}

static void a_search_of_many_goes_on_over_pages(void **state)
{
    mapped_cluster *c = *state;
    for (unsigned i = 0; i < 25000; i++) {
        char name[16];
        snprintf(name, sizeof name, "n%u", i);
        list(c, name, "fox", EAST, 100 + i);
    }
    const cJSON *page = ask(c, "avatar.list", "'pattern':'*24999'");
    assert_json(page, "avatars", "[]");
    assert_json(page, "next", "20095");
    page = ask(c, "avatar.list", "'pattern':'*24999','after':20095");
    assert_json(page, "avatars.0.name", "'n24999'");
    assert_json(page, "next", "null");
    assert_json(ask(c, "avatar.list", "'pattern':'n24999'"), "avatars.0.name", "'n24999'");
    assert_json(ask(c, "avatar.list", "'pattern':'n2499*'"), "avatars.10.name", "'n24999'");
    use_token(c, "'n24999','n2499*'");
    page = ask(c, "avatar.list", "'limit':10");
    assert_json(page, "total", "11");
    assert_json(page, "next", "25098");
    assert_json(ask(c, "avatar.list", "'after':25098"), "avatars.0.name", "'n24999'");
}

static void an_avatar_whose_node_lacks_its_model_is_dormant(void **state)
{
    list(*state, "sleeper", "owl", EAST, 40);
    const cJSON *page = ask(*state, "avatar.list", "'pattern':'s*'");
    assert_json(page, "avatars", "[]");
    assert_json(page, "dormant",
                "[{'name':'sleeper','model':'owl','node':'east','revision':140,"
                "'reason':'its node lacks the model'}]");
}

static void models_are_listed_with_their_nodes(void **state)
{
    const cJSON *result = ask(*state, "model.list", "");
    assert_json(result, "models.0.format", "'live2d'");
    assert_json(result, "models.0.nodes", "['east','here']");
    assert_json(result, "models.0.differs", "true");
    assert_json(result, "models.1", "{'name':'fox','nodes':['east','west'],'differs':false}");
    assert_json(result, "models.2.name", "'owl'");
    assert_null(json_at(result, "models.3"));
}

static void a_token_sees_its_own_on_any_node(void **state)
{
    mapped_cluster *c = *state;
    static const char *const same_guests[] = {"'guest-*'",
                                              "'guest-fox','vacant','guest-lost','guest-fox'"};
    for (size_t i = 0; i < ANIMA_COUNT(same_guests); i++) {
        use_token(c, same_guests[i]);
        const cJSON *page = ask(c, "avatar.list", "");
        assert_json(page, "avatars.0.name", "'guest-lost'");
        assert_json(page, "total", "2");
        assert_json(ask(c, "model.list", ""), "models",
                    "[{'name':'fox','nodes':['east','west'],'differs':false}]");
        ask(c, "model.describe", "'model':'demo'");
        assert_json(c->client->reply, "error.message", "'unknown model \\'demo\\''");
        ask(c, "model.describe", "'model':'fix'");
        assert_error(c->client, "unknown_model", "did you mean \"fox\"");
    }
    use_token(c, "'host'");
    assert_json(ask(c, "model.describe", "'model':'demo'"), "name", "'demo'");
    assert_json(ask(c, "server.status", ""), "avatars", "0");
}

static void suggestions_come_from_the_cluster_but_keep_its_secrets(void **state)
{
    mapped_cluster *c = *state;
    ask(c, "avatar.get", "'avatar':'hots'");
    assert_error(c->client, "unknown_avatar", "did you mean \"host\"");
    ask(c, "model.describe", "'model':'olw'");
    assert_error(c->client, "unknown_model", "did you mean \"owl\"");
    use_token(c, "'hots','*-fox'");
    ask(c, "avatar.get", "'avatar':'hots'");
    assert_error(c->client, "unknown_avatar", "unknown avatar \"hots\"");
    assert_null(strstr(json_at(c->client->reply, "error.message")->valuestring, "host"));
    ask(c, "avatar.get", "'avatar':'gest-fox'");
    assert_error(c->client, "unknown_avatar", "did you mean \"guest-fox\"");
}

#define CLUSTER_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(avatars_of_all_nodes_are_listed_by_age),
        CLUSTER_TEST(the_order_outlasts_churn_and_stays_shallow),
        CLUSTER_TEST(a_search_of_many_goes_on_over_pages),
        CLUSTER_TEST(an_avatar_whose_node_lacks_its_model_is_dormant),
        CLUSTER_TEST(models_are_listed_with_their_nodes),
        CLUSTER_TEST(a_token_sees_its_own_on_any_node),
        CLUSTER_TEST(suggestions_come_from_the_cluster_but_keep_its_secrets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

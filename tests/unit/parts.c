/* A large avatar is stored in parts: a small change writes little, and the parts always add up to
 * what the avatar exports. */
#include "core/base/json_fields.h"
#include "tests/support/allocations.h"
#include "tests/support/memory_store.h"
#include "tests/support/model_versions.h"
#include "tests/support/quotes.h"
#include "tests/support/rpc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What a change of one setting may write, in bytes. */
enum { SMALL = 2048 };

typedef struct {
    memory_store store;
    rpc *client;
} rig;

static void put_model(rig *r, unsigned version)
{
    anima_model *model;
    anima_error err;
    assert_int_equal(model_version_load_flat(version, &model, &err), ANIMA_OK);
    assert_int_equal(anima_service_put_model(r->client->service, model, &err), ANIMA_OK);
    anima_model_release(model);
}

static void open_service(rig *r, bool has_model)
{
    if (r->client)
        rpc_close(r->client);
    r->client = rpc_open(0);
    memory_store_attach(&r->store, r->client->service);
    if (has_model)
        put_model(r, 0);
}

static void restart(rig *r, bool has_model)
{
    anima_error err;
    open_service(r, has_model);
    assert_int_equal(anima_service_restore(r->client->service, &err), ANIMA_OK);
}

/* Sends a command to avatar "a", whose reply waits for a commit. It frees `members`. */
static void give(rig *r, const char *method, anima_out members)
{
    anima_out text = {0};
    anima_out_format(&text, "{'method':'%s','params':{'avatar':'a',%s}}", method, members.bytes);
    anima_service_receive(r->client->service, &r->client->caller, double_the_quotes(text.bytes),
                          text.size);
    anima_out_free(&text);
    anima_out_free(&members);
}

static anima_out text_of(const char *text)
{
    anima_out out = {0};
    anima_out_format(&out, "%s", text);
    return out;
}

/* The members of `motion.define`, for a motion whose JSON has about this many bytes. */
static anima_out motion(const char *name, int bytes)
{
    anima_out out = {0};
    anima_out_format(&out, "'name':'%s','motion':{'Meta':{'Duration':1,'Note':'%*s'},'Curves':[]}",
                     name, bytes, "");
    return out;
}

/* Text that ends in a list of `count` elements, each with its index between two texts. */
static anima_out listing(const char *start, const char *before, const char *after, int count,
                         const char *end)
{
    anima_out out = text_of(start);
    for (int i = 0; i < count; i++)
        anima_out_format(&out, "%s%s%d%s", i ? "," : "", before, i, after);
    anima_out_format(&out, "%s", end);
    return out;
}

static anima_out channel(const char *name, const char *clip, int keys)
{
    char start[100];
    (void)snprintf(start, sizeof start, "'channel':'%s','motion':'%s','keys':[", name, clip);
    return listing(start, "{'value':1,'time':", "}", keys, "]");
}

/* If the value refers to a part, it is replaced by that part, whose name is added to `used`. */
static cJSON *resolve(const rig *r, cJSON *parent, cJSON *value, cJSON *used)
{
    if (!cJSON_IsString(value) || strlen(value->valuestring) != 16)
        return value;
    char name[32];
    (void)snprintf(name, sizeof name, "%s/a", value->valuestring);
    cJSON *part = cJSON_Parse(memory_store_get(&r->store, ANIMA_PART_RECORD, name));
    assert_non_null(part);
    if (!anima_json_get(used, name))
        cJSON_AddNullToObject(used, name);
    part->string = value->string;
    value->string = NULL;
    cJSON_ReplaceItemViaPointer(parent, value, part);
    return part;
}

/* The store holds what the avatar exports, and no part beyond that. */
static void assert_stored(rig *r)
{
    cJSON *record = cJSON_Parse(memory_store_get(&r->store, ANIMA_AVATAR_RECORD, "a"));
    cJSON *document = cJSON_GetObjectItem(record, "document"), *used = cJSON_CreateObject();
    for (cJSON *section = document->child; section; section = section->next) {
        section = resolve(r, document, section, used);
        for (cJSON *item = cJSON_IsArray(section) ? section->child : NULL; item; item = item->next)
            item = resolve(r, section, item, used);
    }
    assert_int_equal(memory_store_count(&r->store, ANIMA_PART_RECORD), cJSON_GetArraySize(used));
    rpc_command(r->client, "avatar.export", "");
    assert_true(cJSON_Compare(document, json_at(r->client->reply, "result.document"), true));
    cJSON_Delete(used);
    cJSON_Delete(record);
}

static void commit(rig *r)
{
    memory_store_commit(&r->store, r->client->service);
    if (json_at(r->client->reply, "error"))
        fail_msg("%s", r->client->text.bytes);
}

static void commit_refused(rig *r, const char *words)
{
    memory_store_commit(&r->store, r->client->service);
    assert_error(r->client, "limit", words);
}

/* Gives a command, and returns the bytes that its commit wrote. */
static size_t change(rig *r, const char *method, anima_out members)
{
    give(r, method, members);
    commit(r);
    assert_stored(r);
    return r->store.written;
}

static int open_rig(void **state)
{
    rig *r = *state = calloc(1, sizeof *r);
    open_service(r, true);
    change(r, "avatar.spawn", text_of("'model':'flat','idle':false"));
    return 0;
}

static int close_rig(void **state)
{
    rig *r = *state;
    rpc_close(r->client);
    memory_store_free(&r->store);
    free(r);
    return 0;
}

/* An import of 100 values that the model lacks, and as many in a copy. */
static void import_unknown_values(rig *r)
{
    anima_out values = listing("{", "'unknown", "':1", 100, "}"), members = {0};
    anima_out_format(&members,
                     "'document':{'format':'anima-avatar','version':1,'model':'flat','idle':false,"
                     "'store':{'values':%s},'copies':[{'name':'old','values':%s}]}",
                     values.bytes, values.bytes);
    change(r, "avatar.import", members);
    anima_out_free(&values);
}

/* Gives the avatar several large items of each kind. */
static void enlarge(rig *r)
{
    import_unknown_values(r);
    for (int i = 0; i < 12; i++) {
        char name[8], text[400];
        (void)snprintf(name, sizeof name, "m%d", i);
        give(r, "motion.define", motion(name, 10000));
        give(r, "channel.define", channel(name, i % 2 ? "Two" : "One", 200));
        (void)snprintf(text, sizeof text, "'name':'blend%d','points':[", i);
        give(r, "blend.define", listing(text, "{'motion':'Three','position':", "}", 20, "]"));
        (void)snprintf(text, sizeof text, "'name':'%0200d'", i);
        give(r, "store.save", text_of(text));
    }
    commit(r);
    assert_stored(r);
    assert_in_range(r->store.written, 200000, 400000);
}

static void an_ordinary_avatar_is_one_record(void **state)
{
    rig *r = *state;
    change(r, "motion.define", motion("nod", 2000));
    change(r, "store.save", text_of("'name':'x'"));
    assert_int_equal(memory_store_count(&r->store, ANIMA_PART_RECORD), 0);
}

static void a_change_writes_little_more_than_itself(void **state)
{
    rig *r = *state;
    enlarge(r);
    for (int life = 0; life < 2; life++) {
        assert_in_range(change(r, "param.set", text_of("'values':{'A':0.5}")), 1, SMALL);
        assert_in_range(change(r, "expression.toggle", text_of("'expression':'shy'")), 1, SMALL);
        assert_in_range(change(r, "blend.set", text_of("'name':'blend3','position':2")), 1, SMALL);
        assert_in_range(change(r, "channel.define", channel("m0", "One", 1 + life)), 1, SMALL);
        assert_in_range(change(r, "motion.define", motion("m1", 5000 + life)), 5000, 5000 + SMALL);
        assert_in_range(change(r, "motion.undefine", text_of(life ? "'name':'m2'" : "'name':'m3'")),
                        1, SMALL);
        restart(r, true);
        assert_stored(r);
    }
}

/* Printing a motion would need a buffer of its size. */
static void a_small_change_does_not_export_the_large_items_again(void **state)
{
    rig *r = *state;
    enlarge(r);
    change(r, "motion.define", motion("huge", 2000000));
    give(r, "param.set", text_of("'values':{'A':0.5}"));
    size_t before = allocations_bytes();
    commit(r);
    assert_in_range(allocations_bytes() - before, 1, 10 * SMALL);
}

static void passing_time_does_not_rewrite_the_kept_items_that_have_no_clock(void **state)
{
    rig *r = *state;
    give(r, "avatar.import",
         listing("'document':{'format':'anima-avatar','version':1,'model':'flat',"
                 "'plays':[{'motion':'Gone','loop':true}],'kept':[",
                 "{'store':{'values':{'v", "':1}}}", 1000, "]}"));
    commit(r);
    rpc_step(r->client, 60);
    give(r, "param.set", text_of("'values':{'A':0.5}"));
    commit(r);
    assert_in_range(r->store.written, 1, SMALL);
    for (int has_model = 0; has_model < 2; has_model++) {
        restart(r, has_model);
        rpc_command(r->client, "avatar.export", "");
        assert_json(r->client->reply, "result.document.kept.999.store.values", "{'v999':1}");
        assert_json(r->client->reply, "result.document.kept.1000.plays.0.time", "1");
    }
}

static void each_change_to_a_large_item_is_stored(void **state)
{
    rig *r = *state;
    enlarge(r);
    char copy[300];
    (void)snprintf(copy, sizeof copy, "'name':'%0200d'", 3);
    change(r, "param.set", text_of("'values':{'B':0.25}"));
    change(r, "store.save", text_of(copy));
    change(r, "store.delete", text_of(copy));
    change(r, "channel.define", channel("m0", "One", 201));
    change(r, "blend.define",
           listing("'name':'blend0','points':[", "{'motion':'Three','position':", ".5}", 20, "]"));
    change(r, "store.reset", text_of("'ids':['unknown7']"));
    change(r, "store.restore", text_of("'name':'old'"));

    /* A definition that hides a motion of the model adds `from` to the items that use that. */
    change(r, "motion.define", motion("One", 300));
    change(r, "motion.define", motion("Three", 300));
    change(r, "motion.undefine", text_of("'name':'Three'"));
    change(r, "motion.undefine", text_of("'name':'One'"));

    /* The same for the items that are kept while the model lacks their motions. */
    for (unsigned version = MODEL_VERSION_COUNT; version-- > 0;) {
        put_model(r, version);
        change(r, "param.set", text_of("'values':{'A':0}"));
        change(r, "motion.define", motion("Two", 300));
        change(r, "motion.undefine", text_of("'name':'Two'"));
    }
}

static void a_removal_or_an_import_leaves_no_part_behind(void **state)
{
    rig *r = *state;
    enlarge(r);
    restart(r, true);
    import_unknown_values(r);
    enlarge(r);
    restart(r, true);
    rpc_command(r->client, "avatar.remove", "");
    commit(r);
    assert_int_equal(memory_store_count(&r->store, ANIMA_PART_RECORD), 0);
}

static void a_dormant_avatar_keeps_its_parts_until_it_is_removed(void **state)
{
    rig *r = *state;
    enlarge(r);
    restart(r, false);
    assert_null(anima_world_find(anima_service_world(r->client->service), "a"));
    assert_stored(r);
    put_model(r, 0);
    anima_service_revive(r->client->service);
    assert_in_range(change(r, "param.set", text_of("'values':{'A':1}")), 1, SMALL);

    restart(r, false);
    rpc_command(r->client, "avatar.remove", "");
    commit(r);
    assert_int_equal(memory_store_count(&r->store, ANIMA_PART_RECORD), 0);
}

static void a_part_that_is_damaged_or_missing_stops_the_start(void **state)
{
    rig *r = *state;
    change(r, "motion.define", motion("m", 10000));
    cJSON *parts = cJSON_GetObjectItem(r->store.kinds, ANIMA_PART_RECORD);
    anima_error err;
    strstr(parts->child->valuestring, "  ")[1] = 'x';
    open_service(r, true);
    assert_int_equal(anima_service_restore(r->client->service, &err), ANIMA_BAD_FILE);
    assert_non_null(strstr(err.message, "/a\" is damaged"));
    cJSON_DeleteItemFromArray(parts, 0);
    open_service(r, true);
    assert_int_equal(anima_service_restore(r->client->service, &err), ANIMA_BAD_FILE);
    assert_non_null(strstr(err.message, "/a\" is missing"));
}

/* Spreading the work --------------------------------------------------------------------------- */

enum { CROWD = 3000 };

static void tell_crowd(rig *r, const char *method, const char *members)
{
    for (int i = 0; i < CROWD; i++)
        rpc_send(r->client, "{'method':'%s','params':{'avatar':'c%d',%s}}", method, i, members);
}

static bool prepare(rig *r)
{
    return anima_commit_queue_prepare(anima_service_commits(r->client->service));
}

static void a_crowd_is_saved_over_several_turns_as_it_is_at_the_last(void **state)
{
    rig *r = *state;
    tell_crowd(r, "avatar.spawn", "'model':'flat'");
    int turns = 1;
    for (; !prepare(r); turns++)
        rpc_send(r->client,
                 "[{'method':'avatar.move','params':{'avatar':'c0','x':%d}},"
                 "{'method':'avatar.move','params':{'avatar':'c%d','x':%d}}]",
                 turns, CROWD - 1, turns);
    assert_in_range(turns, CROWD / 1000, CROWD / 100);
    memory_store_commit(&r->store, r->client->service);
    assert_int_equal(memory_store_count(&r->store, ANIMA_AVATAR_RECORD), CROWD + 1);
    char place[32], last[16];
    (void)snprintf(place, sizeof place, "\"x\":%d,", turns - 1);
    (void)snprintf(last, sizeof last, "c%d", CROWD - 1);
    assert_non_null(strstr(memory_store_get(&r->store, ANIMA_AVATAR_RECORD, "c0"), place));
    assert_non_null(strstr(memory_store_get(&r->store, ANIMA_AVATAR_RECORD, last), place));
}

static void a_dormant_crowd_wakes_over_several_ticks(void **state)
{
    rig *r = *state;
    tell_crowd(r, "avatar.spawn", "'model':'flat'");
    commit(r);
    restart(r, false);
    anima_service *service = r->client->service;
    const anima_world *world = anima_service_world(service);
    put_model(r, 0);
    anima_service_revive(service);
    size_t awake = anima_world_avatar_count(world);
    assert_in_range(awake, 1, CROWD / 4);
    /* Avatar "a" came first, so this is the one whose turn is next. */
    rpc_send(r->client, "{'method':'avatar.remove','params':{'avatar':'c%zu'}}", awake - 1);
    while (anima_service_await_models(service, NULL, NULL))
        rpc_step(r->client, 1);
    assert_int_equal(anima_world_avatar_count(world), CROWD);
}

static void commands_that_outrun_the_saving_do_not_put_the_commit_off_for_ever(void **state)
{
    rig *r = *state;
    tell_crowd(r, "avatar.spawn", "'model':'flat'");
    for (int turns = 0; !prepare(r); turns++) {
        assert_in_range(turns, 0, 50);
        tell_crowd(r, "avatar.move", "'x':1");
    }
}

static void commands_that_wait_for_their_turn_leave_the_saving_short(void **state)
{
    rig *r = *state;
    anima_commit_queue *queue = anima_service_commits(r->client->service);
    tell_crowd(r, "avatar.spawn", "'model':'flat'");
    for (int turns = 0; !anima_commit_queue_catch_up(queue); turns++) {
        assert_in_range(turns, 0, 10);
        tell_crowd(r, "avatar.move", "'x':1");
        assert_false(prepare(r));
    }
    for (int turns = 0; anima_commit_queue_catch_up(queue); turns++)
        assert_in_range(turns, 0, 10);
    assert_true(prepare(r));
}

static void thousands_of_replies_are_sent_over_several_turns(void **state)
{
    rig *r = *state;
    for (int fails = 0; fails < 2; fails++) {
        unsigned before = r->client->answers;
        tell_crowd(r, "avatar.import",
                   "'document':{'format':'anima-avatar','version':1,'model':'flat'}");
        memory_store_commit(NULL, r->client->service);
        assert_in_range(r->client->answers - before, 1, CROWD - 1);
        if (fails) /* which does not undo the commit that they had */
            anima_commit_queue_end(anima_service_commits(r->client->service),
                                   &(anima_error){ANIMA_IO, "no"});
        else
            assert_false(prepare(r));
        assert_int_equal(r->client->answers - before, CROWD);
        assert_non_null(json_at(r->client->reply, "result"));
    }
}

static void an_import_keeps_only_so_much(void **state)
{
    rig *r = *state;
#define HEAD "'document':{'format':'anima-avatar','version':1,'model':'flat',"
    change(r, "avatar.import",
           listing(HEAD "'kept':[", "{'store':{'values':{'v", "':1}}}", 4096, "]}"));
    give(r, "avatar.import",
         listing(HEAD "'kept':[", "{'store':{'values':{'v", "':1}}}", 4097, "]}"));
    commit_refused(r, "limit of 4096 kept items");
    give(r, "avatar.import", listing(HEAD "'toggles':[", "{'expression':'e", "'}", 257, "]}"));
    commit_refused(r, "limit of 256 kept items of this kind");
}

static void many_large_items_of_one_avatar_are_saved_over_several_turns(void **state)
{
    rig *r = *state;
    static const char *const names[] = {"m0", "m1", "m2", "m3"};
    for (size_t i = 0; i < ANIMA_COUNT(names); i++)
        give(r, "motion.define", motion(names[i], 1000000));
    assert_false(prepare(r));
    give(r, "motion.undefine", text_of("'name':'m0'"));
    assert_false(prepare(r));
    assert_false(prepare(r));
    assert_true(prepare(r));
    commit(r);
    assert_stored(r);
}

static void what_waits_for_a_slow_disk_has_a_limit_in_bytes(void **state)
{
    rig *r = *state;
    anima_commit_queue *queue = anima_service_commits(r->client->service);
    anima_out mebibyte = motion("m", 1 << 20);
    anima_error err;
    for (int i = 0; i < 256; i++)
        assert_int_equal(
            anima_commit_queue_add(queue, &(anima_record){"x", "", mebibyte.bytes}, &err),
            ANIMA_OK);
    anima_out_free(&mebibyte);
    give(r, "avatar.move", text_of("'x':1"));
    assert_error(r->client, "limit", "268435456 unsaved bytes");
    memory_store_commit(NULL, r->client->service);
    change(r, "avatar.move", text_of("'x':1"));
}

/* Memory -------------------------------------------------------------------------------------- */

static void a_save_that_runs_out_of_memory_is_made_whole_by_the_next(void **state)
{
    rig *r = *state;
    anima_commit_queue *queue = anima_service_commits(r->client->service);
    for (int attempt = 2, starved = true; starved; attempt++) {
        give(r, "avatar.import",
             text_of("'document':{'format':'anima-avatar','version':1,'model':'flat'}"));
        if (attempt % 4 < 2)
            commit(r);
        give(r, "motion.define", motion("m", 10000 + attempt));
        give(r, "channel.define", channel("c", "m", 20 + attempt));
        allocations_fail(attempt / 4 + 1, attempt % 2);
        (void)anima_commit_queue_prepare(queue);
        starved = allocations_recover() || attempt % 4 < 3;
        commit(r);
        assert_stored(r);
    }
}

#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, open_rig, close_rig)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(an_ordinary_avatar_is_one_record),
        RIG_TEST(a_change_writes_little_more_than_itself),
        RIG_TEST(a_small_change_does_not_export_the_large_items_again),
        RIG_TEST(passing_time_does_not_rewrite_the_kept_items_that_have_no_clock),
        RIG_TEST(each_change_to_a_large_item_is_stored),
        RIG_TEST(a_removal_or_an_import_leaves_no_part_behind),
        RIG_TEST(a_dormant_avatar_keeps_its_parts_until_it_is_removed),
        RIG_TEST(a_part_that_is_damaged_or_missing_stops_the_start),
        RIG_TEST(a_crowd_is_saved_over_several_turns_as_it_is_at_the_last),
        RIG_TEST(a_dormant_crowd_wakes_over_several_ticks),
        RIG_TEST(commands_that_outrun_the_saving_do_not_put_the_commit_off_for_ever),
        RIG_TEST(commands_that_wait_for_their_turn_leave_the_saving_short),
        RIG_TEST(thousands_of_replies_are_sent_over_several_turns),
        RIG_TEST(an_import_keeps_only_so_much),
        RIG_TEST(many_large_items_of_one_avatar_are_saved_over_several_turns),
        RIG_TEST(what_waits_for_a_slow_disk_has_a_limit_in_bytes),
        RIG_TEST(a_save_that_runs_out_of_memory_is_made_whole_by_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What goes with an avatar from one service to another, by its records or in a bundle. */
#include "daemon/cluster/migration/format.h"
#include "daemon/service/internal.h"
#include "daemon/service/store.h"
#include "tests/support/allocations.h"
#include "tests/support/close.h"
#include "tests/support/member.h"
#include "tests/support/quotes.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    rpc *old, *new;
    cJSON *stored; /* the changes that the old one has committed */
} pair;

static int open_pair(void **state)
{
    static pair p;
    p = (pair){member_open(0), member_open(1), cJSON_CreateArray()};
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

/* `envelope` is further members of the request, each followed by a comma. */
static void tell(pair *p, const char *envelope, const char *method, const char *members)
{
    rpc_send(p->old, "{%s'method':'%s','params':{'avatar':'a',%s}}", envelope, method, members);
    member_commit(p->old, p->stored);
    assert_non_null(json_at(p->old->reply, "result"));
}

#define SPAWN "'model':'flat','idle':false"

/* A loop, a key, and two commands for tick 40 whose order shows in B. */
static void furnish(pair *p)
{
    tell(p, "", "avatar.spawn", SPAWN);
    tell(p, "'key':'k',", "motion.play", "'motion':'One','loop':true");
    tell(p, "'at':40,", "param.set", "'values':{'B':3}");
    tell(p, "'at':40,", "param.set", "'values':{'B':4}");
}

static const char *text_at(const cJSON *json, const char *path)
{
    return cJSON_GetStringValue(json_at(json, path));
}

/* Gives the newest of each record, in reverse. */
static anima_status adopt(pair *p)
{
    anima_record records[16];
    size_t count = 0;
    for (int i = cJSON_GetArraySize(p->stored); i-- > 0;) {
        const cJSON *change = cJSON_GetArrayItem(p->stored, i);
        anima_record record = {text_at(change, "kind"), text_at(change, "name"),
                               text_at(change, "json")};
        bool outdated = false;
        for (size_t k = 0; k < count; k++)
            outdated |=
                !strcmp(records[k].kind, record.kind) && !strcmp(records[k].name, record.name);
        if (!outdated)
            records[count++] = record;
    }
    anima_error err;
    return anima_service_adopt(p->new->service, "a", records, count, &err);
}

static bool hand_over(pair *p)
{
    anima_out bundle = member_send(p->old);
    return member_take(p->new, &bundle);
}

static const anima_avatar *avatar_of(const rpc *member)
{
    return anima_world_find(member_world(member), "a");
}

static float value_of(const rpc *member, const char *id)
{
    return avatar_of(member)->values[anima_model_param(avatar_of(member)->model, id)];
}

static void assert_commits(rpc *member, const char *expected)
{
    cJSON *changes = cJSON_CreateArray();
    member_commit(member, changes);
    anima_out seen = {0};
    anima_out_format(&seen, "%s", "");
    for (const cJSON *change = changes->child; change; change = change->next) {
        assert_string_equal(text_at(change, "avatar"), "a");
        anima_out_format(&seen, "%c%s/%s", json_at(change, "json") ? '+' : '-',
                         text_at(change, "kind"), text_at(change, "name"));
    }
    assert_string_equal(seen.bytes, expected);
    anima_out_free(&seen);
    cJSON_Delete(changes);
}

static void assert_nothing_left(const rpc *member)
{
    assert_null(anima_service_model_of(member->service, "a"));
    assert_false(anima_service_remembers(member->service, "a"));
    assert_false(anima_service_is_busy_with(member->service, "a"));
    assert_int_equal(anima_schedule_count(member->service->modules.schedule), 0);
    assert_false(anima_commit_queue_wants_commit(anima_service_commits(member->service)));
}

static void assert_key_holds(rpc *member)
{
    unsigned started = member_count(member, "motion.started");
    rpc_send(
        member,
        "{'key':'k','method':'motion.play','params':{'avatar':'a','motion':'One','loop':true}}");
    assert_json(member->reply, "result.tick", "0");
    assert_int_equal(member_count(member, "motion.started"), started);
}

static void each_change_names_its_avatar(void **state)
{
    pair *p = *state;
    anima_service_limits limits = ANIMA_DEFAULT_SERVICE_LIMITS;
    limits.keys = 1;
    anima_service_set_limits(p->old->service, &limits);
    tell(p, "'key':'k',", "avatar.spawn", SPAWN);
    rpc_send(p->old, "{'key':'j','at':1,'method':'avatar.remove','params':{'avatar':'a'}}");
    assert_commits(p->old, "+scheduled/0-key/k+key/j");
    rpc_step(p->old, 2);
    assert_commits(p->old, "-scheduled/0-avatar/a");
}

static void a_play_that_is_called_off_leaves_the_store(void **state)
{
    pair *p = *state;
    tell(p, "", "avatar.spawn", SPAWN);
    tell(p, "'at':9,", "motion.play", "'motion':'One','loop':true");
    rpc_send(p->old, "{'method':'motion.stop','params':{'avatar':'a','play':%.0f}}",
             json_at(p->old->reply, "result.play")->valuedouble);
    assert_null(p->old->reply);
    assert_commits(p->old, "-scheduled/0");
    assert_json(p->old->reply, "result.count", "1");
}

static void an_adopted_avatar_is_in_phase_with_its_commands_and_keys(void **state)
{
    pair *p = *state;
    furnish(p);
    rpc_step(p->old, 30);
    rpc_step(p->new, 30);
    assert_int_equal(adopt(p), ANIMA_OK);
    assert_int_equal(member_count(p->new, "avatar.spawned"), 0);
    assert_commits(p->new, "+scheduled/0+scheduled/1");
    assert_key_holds(p->new);
    assert_int_equal(adopt(p), ANIMA_EXISTS);

    rpc_step(p->old, 10);
    rpc_step(p->new, 10);
    assert_close(value_of(p->new, "A"), value_of(p->old, "A"), 1e-4);
    assert_close(value_of(p->new, "B"), 1, 0);
    rpc_step(p->new, 1);
    assert_close(value_of(p->new, "B"), 4, 0);

    anima_service_announce_adoption(p->new->service, "a", "north", "restored");
    const cJSON *event = p->new->events->child->prev;
    assert_json(event, "event", "'avatar.adopted'");
    assert_json(event, "node", "'north'");
    assert_json(event, "reason", "'restored'");
}

static double play_told(pair *p, const char *envelope, const char *members)
{
    tell(p, envelope, "motion.play", members);
    return json_at(p->old->reply, "result.play")->valuedouble;
}

static void assert_stops(rpc *member, double play)
{
    rpc_send(member, "{'method':'motion.stop','params':{'avatar':'a','play':%.0f}}", play);
    member_commit(member, NULL);
    assert_json(member->reply, "result.count", "1");
}

static void restored_plays_keep_their_ids_and_do_not_start_again(void **state)
{
    pair *p = *state;
    tell(p, "", "avatar.spawn", SPAWN);
    play_told(p, "", "'motion':'One'");
    double held = play_told(p, "", "'motion':'Two','layer':2,'end':'hold'");
    double loop = play_told(p, "", "'motion':'One','layer':1,'loop':true");
    double later = play_told(p, "'at':9,", "'motion':'One','layer':3");
    tell(p, "", "layer.set", "'layer':4,'idle':'Two'");
    assert_int_equal(adopt(p), ANIMA_OK);
    assert_int_equal(cJSON_GetArraySize(p->new->events), 1);
    const cJSON *started = p->new->events->child;
    assert_json(started, "idle", "true");

    anima_service_announce_adoption(p->new->service, "a", "north", "restored");
    const double expected[] = {loop, held, json_at(started, "play")->valuedouble, later};
    const cJSON *plays = json_at(started->next, "plays");
    assert_int_equal(cJSON_GetArraySize(plays), ANIMA_COUNT(expected));
    for (int i = 0; i < (int)ANIMA_COUNT(expected); i++)
        assert_close(cJSON_GetArrayItem(plays, i)->valuedouble, expected[i], 0);
    assert_stops(p->new, loop);
    assert_stops(p->new, held);
    assert_stops(p->new, later);
}

static void a_play_that_the_targets_model_lacks_leaves_the_others_their_ids(void **state)
{
    pair *p = *state;
    tell(p, "", "avatar.spawn", SPAWN);
    anima_model *extra;
    anima_error err;
    anima_files files = anima_demo_source();
    assert_int_equal(anima_import_model(&files, "demo.model3.json", "extra", &extra, &err),
                     ANIMA_OK);
    assert_int_equal(anima_service_put_model(p->old->service, extra, &err), ANIMA_OK);
    anima_model_release(extra);
    play_told(p, "", "'motion':'Wave','from':'extra','loop':true");
    double loop = play_told(p, "", "'motion':'One','layer':1,'loop':true");
    assert_false(hand_over(p));
    assert_int_equal(avatar_of(p->new)->plays.count, 1);
    assert_stops(p->new, loop);
}

#define UNRESOLVED_IMPORT                                                                          \
    "'document':{'format':'anima-avatar','version':1,'model':'flat','idle':false,"                 \
    "'store':{'values':{'Tail':1}},'plays':[{'motion':'Gone','loop':true}],"                       \
    "'blends':[{'name':'mix','points':[{'motion':'One','position':0},"                             \
    "{'motion':'Gone','position':1}]}],'props':[{'prop':'cup','joint':'paw','channel':'own'}],"    \
    "'toggles':[{'expression':'glad'},{'expression':'wig'},{'expression':'grim'}]}"

static void unresolved_items_move_with_their_time_and_order(void **state)
{
    pair *p = *state;
    tell(p, "", "avatar.import", UNRESOLVED_IMPORT);
    rpc_step(p->old, 30);
    rpc_step(p->new, 60);
    assert_true(hand_over(p));
    rpc_send(p->new, "{'method':'avatar.export','params':{'avatar':'a'}}");
    const cJSON *kept = json_at(p->new->reply, "result.document.kept");
    assert_int_equal(cJSON_GetArraySize(kept), 5);
    assert_json(kept, "2", "{'plays':[{'motion':'Gone','loop':true,'time':1}]}");
    assert_json(kept, "4", "{'toggles':[{'expression':'wig'}],'above':['glad']}");
}

static void drop_answer(void *target, const char *bytes, size_t size)
{
    (void)target;
    (void)bytes;
    (void)size;
}

static void unresolved_items_leak_nothing_when_memory_runs_out(void **state)
{
    static const char *const requests[][2] = {
        {"avatar.import", UNRESOLVED_IMPORT},
        {"store.save", "'name':'x'"},
        {"store.restore", "'name':'x'"},
        {"store.reset", "'ids':['Tail']"},
        {"motion.speed", "'speed':2"},
        {"blend.define", "'name':'Gone','points':[{'motion':'Two','position':0}]"},
    };
    anima_model *model = anima_world_find_model(member_world(((pair *)*state)->old), "flat");
    anima_out text = {0};
    for (size_t i = 0; i < ANIMA_COUNT(requests); i++)
        anima_out_format(&text, "%c{'jsonrpc':'2.0','method':'%s','params':{'avatar':'a',%s}}%s",
                         i > 0 ? ',' : '[', requests[i][0], requests[i][1],
                         i + 1 < ANIMA_COUNT(requests) ? "" : "]");
    double_the_quotes(text.bytes);
    bool starved = true;
    for (long attempt = 2; starved; attempt++) {
        long live = allocations_live();
        anima_service_config config = {.world = {.rate = 60, .limits = ANIMA_DEFAULT_LIMITS}};
        anima_service *service;
        anima_error err;
        assert_int_equal(anima_service_new(&config, &service, &err), ANIMA_OK);
        assert_int_equal(anima_service_put_model(service, model, &err), ANIMA_OK);
        allocations_fail(attempt / 2, attempt % 2);
        anima_service_receive(service, &(anima_caller){.answer = drop_answer}, text.bytes,
                              text.size);
        anima_service_put_model(service, model, &err);
        starved = allocations_recover();
        anima_service_step(service);
        assert_true(starved ||
                    anima_world_find(anima_service_world(service), "a")->definitions.count == 2);
        anima_service_free(service);
        assert_int_equal(allocations_live(), live);
    }
    anima_out_free(&text);
}

/* Each is answered before any commit. */
static void trigger(rpc *member, const char *envelope, const char *method, const char *members)
{
    rpc_send(member, "{%s'method':'%s','params':{'avatar':'a'%s}}", envelope, method, members);
    assert_non_null(json_at(member->reply, "result"));
}

static void keys_of_live_triggers_are_stored_with_nobody_waiting(void **state)
{
    pair *p = *state;
    tell(p, "", "avatar.spawn", SPAWN);
    trigger(p->old, "'key':'p',", "motion.play", ",'motion':'One'");
    trigger(p->old, "'key':'p',", "motion.play", ",'motion':'One'");
    trigger(p->old, "'key':'s',", "speech.play", ",'more':true");
    trigger(p->old, "'key':'m',", "speech.append", ",'levels':[1]");
    trigger(p->old, "'key':'b',", "blink.now", "");
    trigger(p->old, "'key':'later','at':9,", "blink.now", "");
    trigger(p->old, "'key':'drive',", "param.drive", ",'values':{'A':1}");
    trigger(p->old, "'key':'look',", "look.at", ",'x':1,'y':0");
    trigger(p->old, "'key':'lips',", "lipsync.set", ",'level':1");
    assert_commits(p->old, "+key/p+key/s+key/m+key/b");

    anima_commit_queue_end(anima_service_commits(p->old->service),
                           &(anima_error){ANIMA_IO, "away"});
    trigger(p->old, "'key':'failing',", "blink.now", "");
    assert_commits(p->old, "");
}

static void no_live_key_is_stored_for_an_avatar_that_does_not_last(void **state)
{
    pair *p = *state;
    tell(p, "", "avatar.spawn", SPAWN ",'lasting':false");
    trigger(p->old, "'key':'b',", "blink.now", "");
    assert_commits(p->old, "");
}

static void keys_keep_their_age_in_a_bundle(void **state)
{
    pair *p = *state;
    anima_service_limits limits = ANIMA_DEFAULT_SERVICE_LIMITS;
    limits.keys = 1;
    anima_service_set_limits(p->new->service, &limits);
    rpc_step(p->new, 1);
    rpc_send(p->new, "{'key':'own','method':'avatar.spawn','params':{'avatar':'b'," SPAWN "}}");
    member_commit(p->new, NULL);
    rpc_step(p->new, 1);

    tell(p, "'key':'older',", "avatar.spawn", SPAWN);
    assert_true(hand_over(p));
    assert_false(anima_service_remembers(p->new->service, "a"));
    anima_service_evict(p->new->service, "a");

    rpc_step(p->old, 2);
    tell(p, "'key':'newer',", "avatar.spawn", SPAWN);
    assert_true(hand_over(p));
    assert_true(anima_service_remembers(p->new->service, "a"));
    assert_false(anima_service_remembers(p->new->service, "b"));
}

static void a_scheduled_spawn_moves_by_itself(void **state)
{
    pair *p = *state;
    tell(p, "'at':5,", "avatar.spawn", SPAWN);
    assert_int_equal(adopt(p), ANIMA_OK);
    assert_non_null(anima_service_expects(p->new->service, "a"));
    rpc_step(p->new, 6);
    assert_null(anima_service_expects(p->new->service, "a"));
    assert_string_equal(anima_service_model_of(p->new->service, "a"), "flat");
}

static void an_avatar_that_cannot_be_made_lies_dormant_and_can_move_on(void **state)
{
    pair *p = *state;
    furnish(p);
    anima_limits limits = ANIMA_DEFAULT_LIMITS;
    limits.avatars = 0;
    anima_world_set_limits(member_world(p->new), &limits);
    assert_false(hand_over(p));
    assert_non_null(anima_dormant_find(p->new->service->modules.dormant, "a"));
    assert_string_equal(anima_service_model_of(p->new->service, "a"), "flat");

    anima_out bundle = member_send(p->new);
    assert_false(member_take(p->old, &bundle));
    assert_int_equal(avatar_of(p->old)->plays.count, 1);
}

static void eviction_is_silent_and_fails_only_what_waits_for_a_step(void **state)
{
    pair *p = *state;
    furnish(p);
    tell(p, "", "speech.play", "'levels':[1],'cues':[{'time':0,'method':'blink.now'}]");
    rpc_send(p->old, "{'key':'g','method':'avatar.explain','params':{'avatar':'a','param':'A'}}");
    assert_true(anima_service_is_busy_with(p->old->service, "a"));
    assert_false(anima_service_is_busy_with(p->old->service, "b"));
    int events = cJSON_GetArraySize(p->old->events);
    anima_service_evict(p->old->service, "a");
    assert_error(p->old, "unavailable", "moved");
    assert_nothing_left(p->old);
    rpc_step(p->old, 50);
    assert_int_equal(cJSON_GetArraySize(p->old->events), events);
}

static void an_avatar_evicted_before_its_commit_is_not_written(void **state)
{
    pair *p = *state;
    rpc_send(p->old, "{'method':'avatar.spawn','params':{'avatar':'a'," SPAWN "}}");
    anima_service_evict(p->old->service, "a");
    assert_commits(p->old, "");
}

static void a_bundle_is_stored_again_and_its_play_ids_hold(void **state)
{
    pair *p = *state;
    furnish(p);
    uint64_t play = avatar_of(p->old)->plays.items[0].id;
    assert_true(hand_over(p));
    assert_nothing_left(p->old);
    assert_int_equal(cJSON_GetArraySize(p->new->events), 0);
    assert_commits(p->new, "+scheduled/0+scheduled/1+avatar/a");
    assert_key_holds(p->new);
    rpc_send(p->new, "{'method':'motion.stop','params':{'avatar':'a','play':%.0f}}", (double)play);
    member_commit(p->new, NULL);
    assert_json(p->new->reply, "result.count", "1");
}

static void an_avatar_still_goes_with_its_connection(void **state)
{
    pair *p = *state;
    p->old->caller.connection = 77;
    tell(p, "", "avatar.spawn", SPAWN ",'until_disconnect':true");
    assert_true(hand_over(p));
    assert_commits(p->new, "");
    size_t count;
    const uint64_t *holders = anima_service_owning_connections(p->new->service, &count);
    assert_true(count == 1 && holders[0] == 77);
    anima_service_disconnect(p->new->service, 77);
    assert_int_equal(member_count(p->new, "avatar.removed"), 1);
}

static void another_copy_of_the_model_gets_the_lasting_state_by_name(void **state)
{
    pair *p = *state;
    furnish(p);
    tell(p, "", "param.set", "'values':{'C':7}");
    member_put(p->new, FIXTURE_FLAT, FIXTURE_REORDERED);
    rpc_step(p->new, 20);
    assert_false(hand_over(p));
    assert_key_holds(p->new);
    rpc_step(p->new, 21);
    assert_close(value_of(p->new, "C"), 7, 0);
    assert_close(value_of(p->new, "B"), 4, 0);
    assert_int_equal(member_count(p->new, "avatar.spawned"), 0);
}

static void so_does_another_copy_of_a_model_that_it_borrows_from(void **state)
{
    pair *p = *state;
    tell(p, "", "avatar.spawn", SPAWN);
    tell(p, "", "motion.play", "'motion':'Two','from':'solid','loop':true");
    member_put(p->new, FIXTURE_SOLID, FIXTURE_REORDERED);
    assert_false(hand_over(p));
    assert_string_equal(avatar_of(p->new)->plays.items[0].playlist->from, "solid");
}

static void a_bundle_long_on_its_way_skips_and_then_runs_its_commands_in_order(void **state)
{
    pair *p = *state;
    furnish(p);
    anima_world_skip_to(member_world(p->new), 100000);
    assert_true(hand_over(p));
    assert_int_equal(anima_world_tick(member_world(p->new)), 100000);
    rpc_step(p->new, 1);
    assert_close(value_of(p->new, "B"), 4, 0);
    assert_in_range(cJSON_GetArraySize(p->new->events), 0, 1);
}

static void latecomers_share_blocks(void **state)
{
    pair *p = *state;
    furnish(p);
    anima_out bundle = member_send(p->old);
    rpc_step(p->new, 2);
    anima_error err;
    for (const char *const *name = (const char *const[]){"a", "b", NULL}; *name; name++)
        assert_int_equal(anima_migration_read(p->new->service, *name, bundle.bytes, bundle.size,
                                              (anima_records){0}, &(bool){false}, &err),
                         ANIMA_OK);
    assert_ptr_equal(avatar_of(p->new)->block, anima_world_find(member_world(p->new), "b")->block);
    anima_out_free(&bundle);
}

static void a_bundle_that_is_cut_short_or_early_changes_nothing(void **state)
{
    pair *p = *state;
    furnish(p);
    rpc_step(p->old, 1);
    anima_out bundle = member_send(p->old);
    anima_error err;
    for (size_t size = bundle.size; size > 0; size--) {
        assert_int_equal(anima_migration_read(p->new->service, "a", bundle.bytes, size,
                                              (anima_records){0}, &(bool){false}, &err),
                         ANIMA_BAD_VALUE);
        assert_nothing_left(p->new);
        anima_world_skip_to(member_world(p->new), 1);
    }
    assert_int_equal(anima_migration_tick("not a bundle", 12), -1);
    anima_out_free(&bundle);
}

static void running_out_of_memory_leaves_an_avatar_or_nothing(void **state)
{
    pair *p = *state;
    furnish(p);
    tell(p, "", "motion.define", "'name':'m','motion':{'Meta':{'Duration':1},'Curves':[]}");
    tell(p, "", "blend.define", "'name':'b','points':[{'motion':'m','position':0}]");
    tell(p, "", "channel.define", "'channel':'c','motion':'m','keys':[{'time':0,'value':1}]");
    tell(p, "", "layer.set", "'layer':1,'mask':['A']");
    tell(p, "", "expression.add", "'expression':'glad','group':'g'");
    tell(p, "", "param.drive", "'values':{'C':1},'until_disconnect':true");
    tell(p, "", "prop.add", "'prop':'cup'");
    tell(p, "", "speech.play", "'levels':[1],'cues':[{'time':0,'method':'blink.now'}]");
    long live = allocations_live();
    for (long attempt = 2, starved = true; starved; attempt++) {
        anima_service *service;
        anima_service_config config = {.world = *anima_world_settings(member_world(p->new))};
        anima_model *model = anima_world_model_at(member_world(p->new), 1);
        anima_out bundle = {0};
        anima_error err;
        assert_int_equal(anima_service_new(&config, &service, &err), ANIMA_OK);
        assert_int_equal(anima_service_put_model(service, model, &err), ANIMA_OK);
        anima_world_skip_to(anima_service_world(service), 2);

        allocations_fail(attempt / 2, attempt % 2);
        anima_status status = anima_migration_write(p->old->service, "a", NULL, &bundle, &err);
        if (status == ANIMA_OK)
            status = anima_migration_read(service, "a", bundle.bytes, bundle.size,
                                          (anima_records){0}, &(bool){false}, &err);
        starved = allocations_recover();
        assert_true(status == ANIMA_OK || (starved && status == ANIMA_NO_MEMORY));
        assert_int_equal(anima_service_has_avatar(service, "a"), status == ANIMA_OK);
        assert_int_equal(anima_service_remembers(service, "a"), status == ANIMA_OK);
        assert_int_equal(anima_world_tick(anima_service_world(service)), 2);
        anima_service_free(service);
        anima_out_free(&bundle);
        assert_int_equal(allocations_live(), live);
    }
}

static void a_digest_follows_the_contents_alone(void **state)
{
    pair *p = *state;
    for (size_t i = 0; i < 3; i++) {
        uint64_t digest = anima_world_model_at(member_world(p->old), i)->digest;
        assert_true(digest != 0 && digest == anima_world_model_at(member_world(p->new), i)->digest);
    }
    anima_model *renamed;
    anima_error err;
    anima_files files = anima_demo_source();
    assert_int_equal(anima_import_model(&files, "demo.model3.json", "other", &renamed, &err),
                     ANIMA_OK);
    assert_int_equal(renamed->digest, anima_world_model_at(member_world(p->old), 0)->digest);
    anima_model_release(renamed);
}

#define PAIR_TEST(test) cmocka_unit_test_setup_teardown(test, open_pair, close_pair)

int main(void)
{
    const struct CMUnitTest tests[] = {
        PAIR_TEST(each_change_names_its_avatar),
        PAIR_TEST(a_play_that_is_called_off_leaves_the_store),
        PAIR_TEST(an_adopted_avatar_is_in_phase_with_its_commands_and_keys),
        PAIR_TEST(restored_plays_keep_their_ids_and_do_not_start_again),
        PAIR_TEST(a_play_that_the_targets_model_lacks_leaves_the_others_their_ids),
        PAIR_TEST(unresolved_items_move_with_their_time_and_order),
        PAIR_TEST(unresolved_items_leak_nothing_when_memory_runs_out),
        PAIR_TEST(keys_of_live_triggers_are_stored_with_nobody_waiting),
        PAIR_TEST(no_live_key_is_stored_for_an_avatar_that_does_not_last),
        PAIR_TEST(keys_keep_their_age_in_a_bundle),
        PAIR_TEST(a_scheduled_spawn_moves_by_itself),
        PAIR_TEST(an_avatar_that_cannot_be_made_lies_dormant_and_can_move_on),
        PAIR_TEST(eviction_is_silent_and_fails_only_what_waits_for_a_step),
        PAIR_TEST(an_avatar_evicted_before_its_commit_is_not_written),
        PAIR_TEST(a_bundle_is_stored_again_and_its_play_ids_hold),
        PAIR_TEST(an_avatar_still_goes_with_its_connection),
        PAIR_TEST(another_copy_of_the_model_gets_the_lasting_state_by_name),
        PAIR_TEST(so_does_another_copy_of_a_model_that_it_borrows_from),
        PAIR_TEST(a_bundle_long_on_its_way_skips_and_then_runs_its_commands_in_order),
        PAIR_TEST(latecomers_share_blocks),
        PAIR_TEST(a_bundle_that_is_cut_short_or_early_changes_nothing),
        PAIR_TEST(running_out_of_memory_leaves_an_avatar_or_nothing),
        PAIR_TEST(a_digest_follows_the_contents_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

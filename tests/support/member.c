#include "tests/support/member.h"

#include "daemon/cluster/membership/directory.h"
#include "daemon/cluster/migration/format.h"
#include "daemon/service/store.h"

#include <string.h>

static void wake(void *context)
{
    (void)context;
}

static double now(void *member)
{
    const anima_world *world = member_world(member);
    return 1e6 + (double)anima_world_tick(world) / anima_world_settings(world)->rate;
}

rpc *member_open(unsigned number)
{
    static const anima_map map = {.self = 1};
    rpc *member = rpc_open(number + 1);
    anima_service_join(member->service, anima_map_interface(&map, 7));
    anima_commit_queue_use_store(anima_service_commits(member->service),
                                 &(anima_store){.context = member, .wake = wake, .now = now});
    for (fixture_kind kind = 0; kind < FIXTURE_KINDS; kind++)
        member_put(member, kind, FIXTURE_ORIGINAL);
    return member;
}

void member_put(rpc *member, fixture_kind kind, fixture_version version)
{
    anima_model *model;
    anima_error err;
    assert_int_equal(fixture_load(kind, version, &model, &err), ANIMA_OK);
    assert_int_equal(anima_service_put_model(member->service, model, &err), ANIMA_OK);
    anima_model_release(model);
}

anima_world *member_world(const rpc *member)
{
    return anima_service_world(member->service);
}

void member_commit(rpc *member, cJSON *changes)
{
    const anima_record *records;
    size_t count;
    anima_error err;
    assert_int_equal(
        anima_commit_queue_begin(anima_service_commits(member->service), &records, &count, &err),
        ANIMA_OK);
    for (size_t i = 0; changes && i < count; i++) {
        cJSON *change = cJSON_CreateObject();
        cJSON_AddStringToObject(change, "kind", records[i].kind);
        cJSON_AddStringToObject(change, "name", records[i].name);
        if (records[i].avatar)
            cJSON_AddStringToObject(change, "avatar", records[i].avatar);
        if (records[i].json)
            cJSON_AddStringToObject(change, "json", records[i].json);
        cJSON_AddItemToArray(changes, change);
    }
    anima_commit_queue_end(anima_service_commits(member->service), NULL);
}

anima_out member_send(rpc *member)
{
    anima_out bundle = {0};
    anima_error err;
    assert_int_equal(anima_migration_write(member->service, "a", NULL, &bundle, &err), ANIMA_OK);
    assert_int_equal(anima_migration_tick(bundle.bytes, bundle.size),
                     anima_world_tick(member_world(member)));
    anima_service_evict(member->service, "a");
    return bundle;
}

bool member_take(rpc *member, anima_out *bundle)
{
    bool whole;
    anima_error err;
    if (anima_migration_read(member->service, "a", bundle->bytes, bundle->size, (anima_records){0},
                             &whole, &err) != ANIMA_OK)
        fail_msg("%s", err.message);
    anima_out_free(bundle);
    return whole;
}

unsigned member_count(const rpc *member, const char *event)
{
    unsigned count = 0;
    for (const cJSON *each = member->events->child; each; each = each->next)
        count += strcmp(cJSON_GetStringValue(json_at(each, "event")), event) == 0;
    return count;
}

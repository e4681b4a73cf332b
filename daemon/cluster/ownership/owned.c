/* The table of owned names, and the phases that a name goes through. */
#include "core/base/json_fields.h"
#include "daemon/cluster/ownership/internal.h"
#include "daemon/service/base/alloc.h"
#include "daemon/service/store.h"

#include <stdlib.h>
#include <string.h>

bool anima_owned_prepare_arrival(anima_owned *owned, const char *model, void (*done)(void *context),
                                 void *context)
{
    if (!anima_avatar_record_list(&owned->record, &owned->arriving))
        return false;
    anima_part_baker *baker =
        anima_service_bake_parts(owned->ownership->service, model, owned->arriving.items,
                                 owned->arriving.count, done, context);
    owned->baker = baker;
    if (!baker)
        done(context);
    return true;
}

void anima_owned_end_arrival(anima_owned *owned)
{
    anima_part_baker_free(owned->baker);
    free(owned->arriving.items);
    owned->baker = NULL;
    owned->arriving = (anima_record_list){0};
}

static void free_owned(anima_owned *owned)
{
    if (!owned)
        return;
    anima_owned_end_arrival(owned);
    anima_avatar_record_clear(&owned->record);
    anima_out_free(&owned->handover);
    free(owned);
}

anima_owned *anima_owned_find(const anima_ownership *ownership, const char *name)
{
    return anima_names_find(&ownership->by_name, name);
}

anima_kv_key anima_owned_key(const anima_owned *owned)
{
    anima_kv_key key;
    anima_kv_key_make(&key, ANIMA_AVATAR_PREFIX, owned->name);
    return key;
}

const char *anima_model_in(const cJSON *params)
{
    const cJSON *document = anima_json_get(params, "document");
    return anima_json_text(document ? document : params, "model", "");
}

void anima_owned_needed_model(const anima_owned *owned, anima_kv_key *model)
{
    const anima_service *service = owned->ownership->service;
    const char *name = anima_owned_model(owned);
    const char *params = name ? NULL : anima_service_expects(service, owned->name);
    cJSON *json = params ? cJSON_Parse(params) : NULL;
    snprintf(model->text, sizeof model->text, "%s", name ? name : anima_model_in(json));
    cJSON_Delete(json);
}

bool anima_owned_is_claiming(const anima_owned *owned)
{
    return owned->phase == ANIMA_CLAIMING;
}

bool anima_owned_accepts_commands(const anima_owned *owned)
{
    if (owned->phase != ANIMA_HELD || owned->releases)
        return false;
    if (owned->ownership->member->active)
        return !owned->target;
    return anima_owned_model(owned) != NULL;
}

static void unlink_owned(anima_owned *owned)
{
    if (owned->list)
        TAILQ_REMOVE(owned->list, owned, link);
    owned->list = NULL;
}

void anima_owned_requeue(anima_owned *owned)
{
    anima_ownership *ownership = owned->ownership;
    unlink_owned(owned);
    if (owned->phase == ANIMA_CLAIMING)
        return;
    if (owned->phase != ANIMA_HELD)
        owned->list = &ownership->in_transit;
    else if (anima_world_find(anima_service_world(ownership->service), owned->name))
        owned->list = &ownership->running;
    else
        owned->list = &ownership->idle;
    TAILQ_INSERT_TAIL(owned->list, owned, link);
}

anima_owned *anima_owned_new(anima_ownership *ownership, const char *name, anima_owned_phase phase)
{
    anima_owned *owned = ANIMA_NEW_NAMED(&ownership->by_name, anima_owned, name, name);
    if (!owned)
        return NULL;
    owned->ownership = ownership;
    owned->phase = phase;
    anima_avatar_record_init(&owned->record);
    owned->waiting_since = anima_now(ownership->member);
    anima_owned_requeue(owned);
    return owned;
}

void anima_owned_drop(anima_owned *owned)
{
    anima_ownership *ownership = owned->ownership;
    anima_move_cancel(owned);
    unlink_owned(owned);
    if (owned->dirty)
        TAILQ_REMOVE(&ownership->dirty, owned, dirty_link);
    if (owned->in_group)
        TAILQ_REMOVE(&ownership->group, owned, group_link);
    anima_names_remove(&ownership->by_name, owned->name);
    if (owned->phase == ANIMA_HELD || owned->phase == ANIMA_DEPARTING)
        anima_commits_forget(ownership->commits, owned->name);
    owned->phase = ANIMA_GONE;
    anima_service_evict(ownership->service, owned->name);
    ownership->hooks.wake_requests(ownership->hooks.context, owned->name);
    if (!owned->busy)
        free_owned(owned);
}

/* A command that waits for a commit may be waiting for this avatar's write, which will never be
 * made. So the whole group fails. */
void anima_owned_lose(anima_owned *owned)
{
    anima_ownership *ownership = owned->ownership;
    if (anima_owned_model(owned)) {
        anima_log(ownership->lost++ % 1000 == 0 ? ANIMA_LOG_WARNING : ANIMA_LOG_DEBUG,
                  "another node has taken avatar \"%s\", so this one gives it up", owned->name);
    }
    bool may_have_waiters =
        anima_commits_status(ownership->commits).busy ||
        anima_commit_queue_wants_commit(anima_service_commits(ownership->service));
    anima_owned_drop(owned);
    if (may_have_waiters)
        anima_commits_fail(ownership->commits, "this node has lost its lease");
}

bool anima_owned_end_io(anima_owned *owned)
{
    owned->busy = false;
    if (owned->phase != ANIMA_GONE)
        return true;
    free_owned(owned);
    return false;
}

/* The service has staged the scheduled commands again under names of its own, so their old entries
 * are dropped. */
void anima_owned_activate(anima_owned *owned, const char *reason)
{
    anima_ownership *ownership = owned->ownership;
    anima_owned_end_arrival(owned);
    for (anima_record_segment *segment = TAILQ_FIRST(&owned->record.segments); segment;
         segment = TAILQ_NEXT(segment, link))
        anima_segment_seal(&owned->record, segment);
    anima_avatar_record_drop(&owned->record, ANIMA_SCHEDULED_RECORD);
    if (owned->born != owned->revision) /* an earlier owner may have left pages behind */
        anima_sweep_request(ownership);
    owned->phase = ANIMA_HELD;
    owned->waiting_since = anima_now(ownership->member);
    anima_owned_requeue(owned);
    ownership->hooks.wake_requests(ownership->hooks.context, owned->name);
    if (!anima_owned_model(owned))
        return;
    ownership->adopted++;
    anima_service_announce_adoption(ownership->service, owned->name,
                                    ownership->member->config->node, reason);
}

void anima_owned_mark_dirty(anima_owned *owned)
{
    if (owned->dirty)
        return;
    owned->dirty = true;
    TAILQ_INSERT_TAIL(&owned->ownership->dirty, owned, dirty_link);
    anima_request_turn(owned->ownership->member);
}

void anima_owned_recreate(anima_owned *owned)
{
    owned->revision = 0;
    owned->lost_pages = true;
    if (owned->phase != ANIMA_HELD)
        return;
    owned->unsure = owned->recreates = true;
    anima_owned_mark_dirty(owned);
}

void anima_ownership_on_presence(anima_ownership *ownership, const char *name)
{
    anima_owned *owned = anima_owned_find(ownership, name);
    if (!owned || owned->phase != ANIMA_HELD)
        return;
    owned->waiting_since = anima_now(ownership->member);
    anima_owned_mark_dirty(owned);
}

/* A change for a name that has left this node is dropped. */
static bool apply_change(void *ownership, const anima_record *change)
{
    anima_owned *owned = anima_owned_find(ownership, change->avatar);
    if (!owned || owned->phase != ANIMA_HELD)
        return true;
    if (!anima_avatar_record_apply(&owned->record, change))
        return false;
    /* Forgetting an idempotency key is not worth a write of its own. */
    if (change->json || strcmp(change->kind, ANIMA_KEY_RECORD) != 0)
        anima_owned_mark_dirty(owned);
    return true;
}

static bool has_dirty(const void *context)
{
    const anima_ownership *ownership = context;
    return !TAILQ_EMPTY(&ownership->dirty);
}

anima_ownership *anima_ownership_new(anima_member *member, anima_commits *commits,
                                     const anima_ownership_hooks *hooks,
                                     const anima_local_devices *devices)
{
    anima_ownership *ownership = malloc(sizeof *ownership);
    if (!ownership)
        return NULL;
    *ownership = (anima_ownership){member, member->service, commits, *hooks, *devices};
    TAILQ_INIT(&ownership->running);
    TAILQ_INIT(&ownership->idle);
    TAILQ_INIT(&ownership->in_transit);
    TAILQ_INIT(&ownership->dirty);
    TAILQ_INIT(&ownership->group);
    anima_ownership_watch(ownership);
    anima_sweep_init(ownership);
    anima_commits_set_writer(commits, &(anima_record_writer){ownership, apply_change, has_dirty,
                                                             anima_ownership_begin_group,
                                                             anima_ownership_write_some});
    return ownership;
}

void anima_ownership_free(anima_ownership *ownership)
{
    if (!ownership)
        return;
    for (size_t i = 0; i < ownership->by_name.capacity; i++)
        free_owned(ownership->by_name.cells[i].thing);
    anima_names_free(&ownership->by_name);
    anima_kv_watch_free(&ownership->sweep.watch);
    free(ownership);
}

anima_ownership_counts anima_ownership_count(const anima_ownership *ownership)
{
    size_t names = ownership->by_name.count;
    size_t running = anima_world_avatar_count(anima_service_world(ownership->service));
    return (anima_ownership_counts){names,
                                    names > running ? names - running : 0,
                                    ownership->claims,
                                    ownership->adopted,
                                    ownership->handed_over,
                                    ownership->lost};
}

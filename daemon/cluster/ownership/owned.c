#include "daemon/cluster/state.h"
#include "daemon/service/migration.h"
#include "daemon/service/state/commit_queue.h"

#include <stdlib.h>
#include <string.h>

void anima_holdings_init(anima_cluster *cluster)
{
    anima_ownership *holdings = &cluster->holdings;
    TAILQ_INIT(&holdings->settled);
    TAILQ_INIT(&holdings->restless);
    TAILQ_INIT(&holdings->urgent);
    TAILQ_INIT(&holdings->dirty);
}

static void free_holding(anima_owned *holding)
{
    if (!holding)
        return;
    anima_avatar_record_free(&holding->dossier);
    anima_out_free(&holding->parcel);
    free(holding->garbage.items);
    free(holding);
}

void anima_ownership_free(anima_cluster *cluster)
{
    anima_names *all = &cluster->holdings.by_name;
    for (size_t i = 0; i < all->capacity; i++)
        free_holding(all->cells[i].thing);
    anima_names_free(all);
}

anima_owned *anima_owned_find(const anima_cluster *cluster, const char *name)
{
    return anima_names_find(&cluster->holdings.by_name, name);
}

anima_kv_key anima_owned_key(const anima_owned *holding)
{
    anima_kv_key key;
    anima_kv_key_make(&key, ANIMA_AVATAR_PREFIX, holding->name);
    return key;
}

const char *anima_model_in(const cJSON *params)
{
    const cJSON *document = cJSON_GetObjectItemCaseSensitive(params, "document");
    const cJSON *model = cJSON_GetObjectItemCaseSensitive(document ? document : params, "model");
    return cJSON_IsString(model) ? model->valuestring : "";
}

void anima_owned_needed_model(const anima_owned *holding, anima_kv_key *model)
{
    const anima_service *service = holding->cluster->service;
    const char *name = anima_service_model_of(service, holding->name);
    const char *params = name ? NULL : anima_service_expects(service, holding->name);
    cJSON *json = params ? cJSON_Parse(params) : NULL;
    snprintf(model->text, sizeof model->text, "%s", name ? name : anima_model_in(json));
    cJSON_Delete(json);
}

bool anima_owned_accepts_commands(const anima_owned *holding)
{
    if (holding->phase != ANIMA_HELD || holding->releases)
        return false;
    if (holding->cluster->standing)
        return !holding->heir;
    return anima_service_model_of(holding->cluster->service, holding->name) != NULL;
}

static void unfile(anima_owned *holding)
{
    if (holding->list)
        TAILQ_REMOVE(holding->list, holding, link);
    holding->list = NULL;
}

void anima_owned_requeue(anima_owned *holding)
{
    anima_cluster *cluster = holding->cluster;
    anima_ownership *holdings = &cluster->holdings;
    unfile(holding);
    if (holding->phase == ANIMA_CLAIMING)
        return;
    if (holding->phase != ANIMA_HELD)
        holding->list = &holdings->urgent;
    else if (anima_world_find(anima_service_world(cluster->service), holding->name))
        holding->list = &holdings->settled;
    else
        holding->list = &holdings->restless;
    TAILQ_INSERT_TAIL(holding->list, holding, link);
}

anima_owned *anima_owned_new(anima_cluster *cluster, const char *name, anima_owned_phase phase)
{
    size_t size = strlen(name) + 1;
    anima_owned *holding = malloc(sizeof *holding + size);
    if (!holding)
        return NULL;
    *holding = (anima_owned){cluster, phase, .waiting_since = uv_hrtime()};
    if (!anima_names_put(&cluster->holdings.by_name, memcpy(holding->name, name, size), holding)) {
        free(holding);
        return NULL;
    }
    anima_owned_requeue(holding);
    return holding;
}

void anima_owned_drop(anima_owned *holding)
{
    anima_cluster *cluster = holding->cluster;
    anima_move_cancel(holding);
    unfile(holding);
    if (holding->dirty)
        TAILQ_REMOVE(&cluster->holdings.dirty, holding, dirty_link);
    anima_names_remove(&cluster->holdings.by_name, holding->name);
    holding->phase = ANIMA_GONE;
    anima_service_evict(cluster->service, holding->name);
    anima_router_wake(cluster, holding->name);
    if (!holding->busy)
        free_holding(holding);
}

/* Whoever waits for a commit may wait for this avatar's, which will never come. */
void anima_owned_lose(anima_owned *holding)
{
    anima_cluster *cluster = holding->cluster;
    if (anima_service_model_of(cluster->service, holding->name)) {
        anima_log(cluster->lost++ % 1000 == 0 ? ANIMA_LOG_WARNING : ANIMA_LOG_DEBUG,
                  "another node has taken avatar \"%s\", so this one gives it up", holding->name);
    }
    bool may_have_waiters = cluster->commits.busy || anima_service_wants_commit(cluster->service);
    anima_owned_drop(holding);
    if (may_have_waiters)
        anima_commits_fail(cluster, "this node has lost its lease");
}

bool anima_owned_end_io(anima_owned *holding)
{
    holding->busy = false;
    if (holding->phase != ANIMA_GONE)
        return true;
    free_holding(holding);
    return false;
}

/* The service stages scheduled commands anew, under its own names. */
void anima_owned_activate(anima_owned *holding, const char *reason)
{
    anima_cluster *cluster = holding->cluster;
    anima_avatar_record_drop(&holding->dossier, ANIMA_SCHEDULED_RECORD, SIZE_MAX);
    holding->phase = ANIMA_HELD;
    holding->waiting_since = uv_hrtime();
    anima_owned_requeue(holding);
    anima_router_wake(cluster, holding->name);
    if (!reason || !anima_service_model_of(cluster->service, holding->name))
        return;
    cluster->adopted++;
    anima_service_announce_adoption(cluster->service, holding->name, cluster->config->node, reason);
}

void anima_owned_mark_dirty(anima_owned *holding)
{
    if (holding->dirty)
        return;
    holding->dirty = true;
    TAILQ_INSERT_TAIL(&holding->cluster->holdings.dirty, holding, dirty_link);
    anima_cluster_stir(holding->cluster);
}

void anima_owned_recreate(anima_owned *holding)
{
    holding->revision = 0;
    holding->dossier.key_pages.count = holding->dossier.overflow.count = holding->garbage.count = 0;
    if (holding->phase != ANIMA_HELD)
        return;
    holding->unsure = holding->recreates = true;
    anima_owned_mark_dirty(holding);
}

bool anima_ownership_apply(anima_cluster *cluster, const anima_record *change)
{
    anima_owned *holding = anima_owned_find(cluster, change->avatar);
    if (!holding || holding->phase != ANIMA_HELD)
        return true;
    if (!anima_avatar_record_apply(&holding->dossier, change))
        return false;
    /* A key that has been forgotten is not worth a write of its own. */
    if (change->json || strcmp(change->kind, ANIMA_KEY_RECORD) != 0)
        anima_owned_mark_dirty(holding);
    return true;
}

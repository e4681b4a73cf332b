/* This node's lease, and its list of models. */
#include "daemon/cluster/state.h"

#include <inttypes.h>
#include <string.h>

enum { RENEWALS_IN_A_LEASE = 4, FIRST_CLOCK_SAMPLES = 8 };

#define RETRY (100 * ANIMA_MILLISECOND)

uint32_t anima_own_capacity(const anima_cluster *cluster)
{
    const anima_config *config = cluster->config;
    int64_t most = config->capacity < config->max_avatars ? config->capacity : config->max_avatars;
    return config->relay || !cluster->started ? 0 : (uint32_t)most;
}

static void put_hex(anima_out *out, const char *key, uint64_t number)
{
    char digits[sizeof "0123456789abcdef"];
    snprintf(digits, sizeof digits, "%016" PRIx64, number);
    anima_out_text(out, key, digits);
}

/* Models -------------------------------------------------------------------------------------- */

void anima_lease_list_models(anima_cluster *cluster)
{
    anima_out *out = &cluster->leases.models;
    const anima_model *model;
    anima_out_clear(out);
    anima_out_object(out, NULL);
    put_hex(out, "id", cluster->map.self);
    anima_out_object(out, "models");
    for (size_t i = 0; (model = anima_world_model_at(anima_service_world(cluster->service), i));
         i++)
        put_hex(out, model->name, anima_copy_digest(model));
    anima_out_end_object(out);
    anima_out_end_object(out);
    cluster->leases.models_retry = 0;
    anima_cluster_stir(cluster);
}

static void on_models_written(void *context, const anima_kv_result *result)
{
    const anima_cluster *cluster = context;
    if (result->outcome != ANIMA_KV_DONE && cluster->standing)
        anima_log(ANIMA_LOG_WARNING, "cannot tell the cluster of this node's models: %s",
                  result->failure);
}

bool anima_models_are_up_to_date(const anima_cluster *cluster)
{
    anima_kv_key key;
    anima_kv_key_make(&key, ANIMA_MODELS_PREFIX, cluster->config->node);
    const anima_shared_value *known = anima_shared_find(cluster, key.text);
    const anima_out *models = &cluster->leases.models;
    return models->failed || (known && strcmp(known->json, models->bytes) == 0);
}

static void publish_models(anima_cluster *cluster, uint64_t now)
{
    anima_leases *own = &cluster->leases;
    if (now < own->models_retry)
        return;
    own->models_retry = now + ANIMA_SECOND;
    if (anima_models_are_up_to_date(cluster))
        return;
    anima_kv_key key;
    anima_kv_key_make(&key, ANIMA_MODELS_PREFIX, cluster->config->node);
    anima_kv_change change = {key.text, ANIMA_ANY_REVISION, NULL, own->models.bytes,
                              own->models.size};
    anima_kv_write(&cluster->shared_bucket, &change, on_models_written, cluster);
}

/* The lease ----------------------------------------------------------------------------------- */

static void refuse_name(anima_cluster *cluster)
{
    anima_error err;
    anima_error_set(&err, ANIMA_EXISTS, "another running node is called \"%s\"; give --node",
                    cluster->config->node);
    anima_cluster_give_up(cluster, &err);
}

static void end_attempt(anima_cluster *cluster, const anima_kv_result *result)
{
    anima_leases *own = &cluster->leases;
    own->writing = false;
    own->unsure = result->outcome != ANIMA_KV_DONE;
    if (result->outcome == ANIMA_KV_UNKNOWN) {
        anima_error_set(&cluster->trouble, result->full ? ANIMA_LIMIT : ANIMA_UNAVAILABLE, "%s",
                        result->failure);
        own->renews = uv_hrtime() + RETRY;
    } else if (own->unsure) {
        own->renews = 0;
    }
    anima_cluster_stir(cluster);
}

static void on_written(void *context, const anima_kv_result *result)
{
    anima_cluster *cluster = context;
    anima_leases *own = &cluster->leases;
    end_attempt(cluster, result);
    if (result->outcome != ANIMA_KV_DONE)
        return;
    own->revision = result->entry.revision;
    own->fresh_until = own->sent + anima_nanoseconds(cluster->config->lease);
}

static void on_deleted(void *context, const anima_kv_result *result)
{
    anima_cluster *cluster = context;
    cluster->leases.writing = false;
    cluster->leases.revision = 0;
    (void)result;
}

static void write_lease(anima_cluster *cluster, const char *key, uint64_t now)
{
    anima_leases *own = &cluster->leases;
    anima_out json = {0};
    anima_out_object(&json, NULL);
    put_hex(&json, "id", cluster->map.self);
    anima_out_integer(&json, "beat", (int64_t)++own->beat);
    anima_out_double(&json, "lease", cluster->config->lease);
    anima_out_integer(&json, "capacity", anima_own_capacity(cluster));
    anima_out_bool(&json, "draining", cluster->draining);
    anima_out_text(&json, "control", own->control);
    anima_out_text(&json, "http", own->http);
    anima_out_end_object(&json);
    own->writing = !json.failed;
    own->sent = uv_hrtime();
    if (own->beat >= FIRST_CLOCK_SAMPLES)
        own->renews = now + anima_nanoseconds(cluster->config->lease) / RENEWALS_IN_A_LEASE;
    if (own->writing)
        anima_kv_write(&cluster->shared_bucket,
                       &(anima_kv_change){key, own->revision, NULL, json.bytes, json.size},
                       on_written, cluster);
    anima_out_free(&json);
}

/* A lease of another process under this name is taken once it has run out, but only in joining. */
static bool may_take(anima_cluster *cluster, anima_node_id holder, uint64_t revision)
{
    anima_leases *own = &cluster->leases;
    if (cluster->joined || (own->rival == holder && own->rival_revision != revision)) {
        refuse_name(cluster);
        return false;
    }
    own->rival = holder;
    own->rival_revision = revision;
    const anima_peer *rival = anima_peer_of(cluster, holder);
    anima_error_set(&cluster->trouble, ANIMA_UNAVAILABLE, "its name still has a lease");
    return !rival || uv_hrtime() >= rival->expires;
}

static void on_read(void *context, const anima_kv_result *result)
{
    anima_cluster *cluster = context;
    anima_leases *own = &cluster->leases;
    end_attempt(cluster, result);
    if (result->outcome != ANIMA_KV_DONE)
        return;
    cJSON *json = result->entry.exists ? cJSON_Parse(result->entry.bytes) : NULL;
    anima_node_id holder = anima_id_in(json);
    cJSON_Delete(json);
    own->revision = result->entry.revision;
    own->unsure =
        holder && holder != cluster->map.self && !may_take(cluster, holder, own->revision);
    own->renews = own->unsure ? uv_hrtime() + RETRY : 0;
    if (holder || !cluster->joined || !own->fresh_until)
        return;
    /* Others may have taken its avatars, and it must learn which before it writes again. */
    anima_log(ANIMA_LOG_WARNING, "this node has lost its lease, and joins again");
    own->fresh_until = 0;
    anima_kv_watch_break(&cluster->avatar_watch);
}

static bool has_echoed(const anima_cluster *cluster)
{
    const anima_peer *self = anima_own_peer(cluster);
    return self && self->revision == cluster->leases.revision;
}

bool anima_lease_is_up_to_date(const anima_cluster *cluster)
{
    return !cluster->leases.writing && cluster->leases.renews > 0 && has_echoed(cluster);
}

/* The first few follow each other's echo, which is what gives the time. */
static bool is_due(const anima_cluster *cluster, uint64_t now)
{
    const anima_leases *own = &cluster->leases;
    if (own->ends)
        return own->revision > 0;
    return now >= own->renews && (own->beat == 0 || own->beat >= FIRST_CLOCK_SAMPLES ||
                                  has_echoed(cluster) || now > own->sent + RETRY);
}

void anima_lease_keep_up(anima_cluster *cluster, uint64_t now)
{
    anima_leases *own = &cluster->leases;
    if (own->writing || !cluster->link.connected || cluster->verdict.code != ANIMA_OK ||
        (!cluster->joined && !(cluster->shared_watch.current && cluster->avatar_watch.current)))
        return;
    if (now < own->fresh_until && cluster->shared_watch.current && !own->ends)
        publish_models(cluster, now);
    if (!is_due(cluster, now))
        return;
    anima_kv_key key;
    anima_kv_key_make(&key, ANIMA_LEASE_PREFIX, cluster->config->node);
    own->writing = true;
    if (own->ends)
        anima_kv_write(&cluster->shared_bucket, &(anima_kv_change){key.text, own->revision},
                       on_deleted, cluster);
    else if (own->unsure)
        anima_kv_read(&cluster->shared_bucket, key.text, on_read, cluster);
    else
        write_lease(cluster, key.text, now);
}

void anima_lease_refresh(anima_cluster *cluster)
{
    cluster->leases.renews = 0;
    anima_cluster_stir(cluster);
}

void anima_lease_end(anima_cluster *cluster)
{
    cluster->leases.ends = true;
    anima_cluster_stir(cluster);
}

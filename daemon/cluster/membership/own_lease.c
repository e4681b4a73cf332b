/* Writes and renews this node's lease, and publishes its list of models. */
#include "daemon/cluster/membership/internal.h"

#include <inttypes.h>
#include <string.h>

enum { RENEWALS_IN_A_LEASE = 4, FIRST_CLOCK_SAMPLES = 8 };

#define RETRY (100 * ANIMA_MILLISECOND)

uint32_t anima_own_capacity(const anima_member *member)
{
    const anima_config *config = member->config;
    int64_t most = config->capacity < config->max_avatars ? config->capacity : config->max_avatars;
    return config->relay || !member->started ? 0 : (uint32_t)most;
}

static void put_hex(anima_out *out, const char *key, uint64_t number)
{
    char digits[sizeof "0123456789abcdef"];
    snprintf(digits, sizeof digits, "%016" PRIx64, number);
    anima_out_text(out, key, digits);
}

/* Models -------------------------------------------------------------------------------------- */

void anima_lease_list_models(anima_member *member)
{
    anima_out *out = &member->internal->lease.models;
    const anima_model *model;
    anima_out_clear(out);
    anima_out_object(out, NULL);
    put_hex(out, "id", member->map.self);
    anima_out_object(out, "models");
    for (size_t i = 0; (model = anima_world_model_at(anima_service_world(member->service), i)); i++)
        put_hex(out, model->name, anima_copy_digest(model));
    anima_out_end_object(out);
    anima_out_end_object(out);
    member->internal->lease.models_retry = 0;
    anima_request_turn(member);
}

static void on_models_written(void *context, const anima_kv_result *result)
{
    const anima_member *member = context;
    if (result->outcome != ANIMA_KV_DONE && member->active)
        anima_log(ANIMA_LOG_WARNING, "cannot tell the cluster of this node's models: %s",
                  result->failure);
}

bool anima_models_are_up_to_date(const anima_member *member)
{
    anima_kv_key key;
    anima_kv_key_make(&key, ANIMA_MODELS_PREFIX, member->config->node);
    const anima_shared_value *known = anima_shared_find(member, key.text);
    const anima_out *models = &member->internal->lease.models;
    return models->failed || (known && strcmp(known->json, models->bytes) == 0);
}

static void publish_models(anima_member *member, uint64_t now)
{
    anima_own_lease *own = &member->internal->lease;
    if (now < own->models_retry)
        return;
    own->models_retry = now + ANIMA_SECOND;
    if (anima_models_are_up_to_date(member))
        return;
    anima_kv_key key;
    anima_kv_key_make(&key, ANIMA_MODELS_PREFIX, member->config->node);
    anima_kv_change change = {key.text, ANIMA_ANY_REVISION, NULL, own->models.bytes,
                              own->models.size};
    anima_kv_write(&member->internal->shared_bucket, &change, on_models_written, member);
}

/* The lease ----------------------------------------------------------------------------------- */

static void refuse_name(anima_member *member)
{
    anima_error err;
    anima_error_set(&err, ANIMA_EXISTS, "another running node is called \"%s\"; give --node",
                    member->config->node);
    anima_member_give_up(member, &err);
}

static void end_attempt(anima_member *member, const anima_kv_result *result)
{
    anima_own_lease *own = &member->internal->lease;
    own->writing = false;
    own->unsure = result->outcome != ANIMA_KV_DONE;
    if (result->outcome == ANIMA_KV_UNKNOWN) {
        anima_error_set(&member->trouble, result->full ? ANIMA_LIMIT : ANIMA_UNAVAILABLE, "%s",
                        result->failure);
        own->renews = anima_now(member) + RETRY;
    } else if (own->unsure) {
        own->renews = 0;
    }
    anima_request_turn(member);
}

static void on_written(void *context, const anima_kv_result *result)
{
    anima_member *member = context;
    anima_own_lease *own = &member->internal->lease;
    end_attempt(member, result);
    if (result->outcome != ANIMA_KV_DONE)
        return;
    own->revision = result->entry.revision;
    own->fresh_until = own->sent + anima_nanoseconds(member->config->lease);
}

static void on_deleted(void *context, const anima_kv_result *result)
{
    anima_member *member = context;
    member->internal->lease.writing = false;
    member->internal->lease.revision = 0;
    (void)result;
}

static void write_lease(anima_member *member, const char *key, uint64_t now)
{
    anima_own_lease *own = &member->internal->lease;
    anima_out json = {0};
    anima_out_object(&json, NULL);
    put_hex(&json, "id", member->map.self);
    anima_out_integer(&json, "version", ANIMA_CLUSTER_VERSION);
    anima_out_integer(&json, "beat", (int64_t)++own->beat);
    anima_out_double(&json, "lease", member->config->lease);
    anima_out_integer(&json, "capacity", anima_own_capacity(member));
    anima_out_bool(&json, "draining", member->draining);
    anima_out_text(&json, "control", member->control);
    anima_out_text(&json, "http", member->http);
    anima_out_end_object(&json);
    own->writing = !json.failed;
    own->sent = anima_now(member);
    if (own->beat >= FIRST_CLOCK_SAMPLES)
        own->renews = now + anima_nanoseconds(member->config->lease) / RENEWALS_IN_A_LEASE;
    if (own->writing)
        anima_kv_write(&member->internal->shared_bucket,
                       &(anima_kv_change){key, own->revision, NULL, json.bytes, json.size},
                       on_written, member);
    anima_out_free(&json);
}

/* Whether to overwrite the lease of another process that has this node's name. Only a joining node
 * does so, once that lease has run out. If the lease is renewed meanwhile, its holder is alive. */
static bool may_take(anima_member *member, anima_node_id holder, uint64_t revision)
{
    anima_own_lease *own = &member->internal->lease;
    if (member->joined || (own->rival == holder && own->rival_revision != revision)) {
        refuse_name(member);
        return false;
    }
    own->rival = holder;
    own->rival_revision = revision;
    const anima_peer *rival = anima_peer_of(member, holder);
    anima_error_set(&member->trouble, ANIMA_UNAVAILABLE, "its name still has a lease");
    return !rival || anima_now(member) >= rival->expires;
}

static void on_read(void *context, const anima_kv_result *result)
{
    anima_member *member = context;
    anima_own_lease *own = &member->internal->lease;
    end_attempt(member, result);
    if (result->outcome != ANIMA_KV_DONE)
        return;
    cJSON *json = result->entry.exists ? cJSON_Parse(result->entry.bytes) : NULL;
    anima_node_id holder = anima_node_id_from_json(json);
    cJSON_Delete(json);
    own->revision = result->entry.revision;
    own->unsure = holder && holder != member->map.self && !may_take(member, holder, own->revision);
    own->renews = own->unsure ? anima_now(member) + RETRY : 0;
    if (holder || !member->joined || !own->fresh_until)
        return;
    /* Other nodes may have taken this one's avatars, and it must learn which before it writes. */
    anima_log(ANIMA_LOG_WARNING, "this node has lost its lease, and joins again");
    own->fresh_until = 0;
    anima_kv_watch_restart(&member->avatar_watch);
}

/* Whether the watch has delivered this node's newest write of its lease. */
static bool has_echoed(const anima_member *member)
{
    const anima_peer *self = anima_own_peer(member);
    return self && self->revision == member->internal->lease.revision;
}

bool anima_lease_is_up_to_date(const anima_member *member)
{
    return !member->internal->lease.writing && member->internal->lease.renews > 0 &&
           has_echoed(member);
}

/* Each of the first few writes is sent as soon as the watch has delivered the one before, so that a
 * joining node quickly has samples of the server's clock. */
static bool is_due(const anima_member *member, uint64_t now)
{
    const anima_own_lease *own = &member->internal->lease;
    if (member->leaving)
        return own->revision > 0;
    return now >= own->renews && (own->beat == 0 || own->beat >= FIRST_CLOCK_SAMPLES ||
                                  has_echoed(member) || now > own->sent + RETRY);
}

void anima_lease_poll(anima_member *member, uint64_t now)
{
    anima_own_lease *own = &member->internal->lease;
    if (own->writing || !member->nats.connected || member->fatal.code != ANIMA_OK ||
        (!member->joined && !(member->shared_watch.current && member->avatar_watch.current)))
        return;
    if (now < own->fresh_until && member->shared_watch.current && !member->leaving)
        publish_models(member, now);
    if (!is_due(member, now))
        return;
    anima_kv_key key;
    anima_kv_key_make(&key, ANIMA_LEASE_PREFIX, member->config->node);
    own->writing = true;
    if (member->leaving)
        anima_kv_write(&member->internal->shared_bucket,
                       &(anima_kv_change){key.text, own->revision}, on_deleted, member);
    else if (own->unsure)
        anima_kv_read(&member->internal->shared_bucket, key.text, on_read, member);
    else
        write_lease(member, key.text, now);
}

void anima_lease_refresh(anima_member *member)
{
    member->internal->lease.renews = 0;
    anima_request_turn(member);
}

bool anima_lease_is_held(const anima_member *member)
{
    return member->internal->lease.fresh_until != 0;
}

bool anima_lease_has_ended(const anima_member *member)
{
    return !member->internal->lease.writing && member->internal->lease.revision == 0;
}

void anima_lease_end(anima_member *member)
{
    member->leaving = true;
    anima_request_turn(member);
}

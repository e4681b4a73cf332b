/* Opens, reconfigures and closes a listener, from the world's thread. */
#include "daemon/transport/http/internal.h"

#include "daemon/platform/log.h"
#include "daemon/transport/security/policy.h"

#include <stdlib.h>
#include <string.h>

/* Settings ------------------------------------------------------------------------------------- */

static bool copy_texts(anima_arena *arena, const anima_texts *texts, anima_texts *copy)
{
    *copy = (anima_texts){.items = ANIMA_NEW(arena, const char *, texts->count + 1)};
    for (; copy->items && copy->count < texts->count; copy->count++)
        if (!(copy->items[copy->count] = anima_arena_text(arena, texts->items[copy->count])))
            return false;
    return copy->items;
}

/* If memory runs out, the listener is left with no patterns, and so allows no other site. */
static bool copy_settings(anima_listener *listener, const anima_config *config)
{
    listener->most_connections = (size_t)config->connections;
    listener->message_bytes = (size_t)config->message_bytes;
    anima_origin_policy *policy = &listener->origin_policy;
    uv_mutex_lock(&listener->lock);
    anima_arena_free(&listener->patterns);
    bool copied = copy_texts(&listener->patterns, &config->http_hosts, &policy->hosts) &&
                  copy_texts(&listener->patterns, listener->site.origins, &policy->origins);
    if (!copied)
        policy->hosts.count = policy->origins.count = 0;
    uv_mutex_unlock(&listener->lock);
    return copied;
}

void anima_listener_reconfigure(anima_listener *listener, const anima_config *config)
{
    if (listener && !copy_settings(listener, config))
        anima_log(ANIMA_LOG_ERROR, "out of memory: %s allows no other site", listener->url);
}

/* Opening -------------------------------------------------------------------------------------- */

/* Unlike a UDP address, a listener's may be a host name, since it is looked up only at start. */
static int resolve(uv_loop_t *loop, const anima_address *address, anima_socket_address *to)
{
    int failure = anima_address_to_ip(address, to);
    if (!failure || address->host[0] == '[')
        return failure;
    uv_getaddrinfo_t lookup;
    struct addrinfo wanted = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    failure = uv_getaddrinfo(loop, &lookup, NULL, address->host, NULL, &wanted);
    if (failure)
        return failure;
    memcpy(&to->ipv4, lookup.addrinfo->ai_addr, sizeof to->ipv4);
    to->ipv4.sin_port = htons((uint16_t)address->port);
    uv_freeaddrinfo(lookup.addrinfo);
    return 0;
}

/* Each step of opening runs on a shard's thread, while the world's thread waits. */
typedef struct {
    anima_listener *listener;
    const anima_config *config;
    anima_address address;
    anima_shard *shard;
    anima_status status;
    anima_error *err;
} opening;

static void check_listening(opening *o, int failure)
{
    if (failure)
        o->status = anima_fail(o->err, ANIMA_IO, "cannot listen on %s: %s",
                               o->listener->site.address, uv_strerror(failure));
}

static void bind_socket(void *context)
{
    opening *o = context;
    int failure = resolve(&o->shard->thread->loop, &o->address, &o->listener->bound);
    check_listening(o, failure ? failure : anima_accept_bind(o->listener));
}

static void open_shard(void *context)
{
    opening *o = context;
    o->status = anima_shard_open(o->shard, o->config, o->err);
}

static void start_accepting(void *context)
{
    opening *o = context;
    check_listening(o, anima_accept_start(o->listener));
}

static anima_status run_step(opening *o, unsigned shard, void (*step)(void *context))
{
    o->shard = &o->listener->shards[shard];
    anima_mailbox_call(&o->shard->thread->mailbox, step, o);
    return o->status;
}

static anima_listener *new_listener(anima_io *io, const anima_site *site)
{
    unsigned count = anima_io_thread_count(io);
    anima_listener *listener = calloc(1, sizeof *listener + count * sizeof *listener->shards);
    if (!listener || uv_mutex_init(&listener->lock) != 0) {
        free(listener);
        return NULL;
    }
    listener->site = *site;
    listener->shard_count = count;
    for (unsigned i = 0; i < count; i++) {
        listener->shards[i].listener = listener;
        listener->shards[i].thread = anima_io_thread_at(io, i);
    }
    return listener;
}

anima_status anima_listener_open(anima_io *io, const anima_site *site, const anima_config *config,
                                 anima_listener **listener, anima_error *err)
{
    opening o = {.config = config, .err = err};
    *listener = NULL;
    ANIMA_TRY(anima_address_parse(site->address, &o.address, err));
    anima_listener *made = o.listener = *listener = new_listener(io, site);
    if (!made || !copy_settings(made, config))
        return anima_no_memory(err);
    made->needs_token = anima_needs_token(config, &o.address);
    made->timeout = (unsigned)config->http_timeout;
    ANIMA_TRY(run_step(&o, 0, bind_socket));

    const char *scheme = site->tls ? "https" : "http";
    o.address.port = anima_socket_port(&made->bound);
    made->origin_policy.scheme = scheme;
    made->origin_policy.address = o.address;
    snprintf(made->url, sizeof made->url, "%s://%s:%u/", scheme, o.address.host, o.address.port);
    for (unsigned i = 0; i < made->shard_count; i++)
        ANIMA_TRY(run_step(&o, i, open_shard));
    return run_step(&o, 0, start_accepting);
}

/* Closing -------------------------------------------------------------------------------------- */

static void stop_accepting(void *listener)
{
    anima_accept_stop(listener);
}

static void close_shard(void *shard)
{
    anima_shard_close(shard);
}

/* Accepting stops first, so that no newcomer reaches a shard after it has closed. */
void anima_listener_close(anima_listener *listener)
{
    if (!listener)
        return;
    anima_mailbox_call(&listener->shards[0].thread->mailbox, stop_accepting, listener);
    for (unsigned i = 0; i < listener->shard_count; i++)
        anima_mailbox_call(&listener->shards[i].thread->mailbox, close_shard, &listener->shards[i]);
}

void anima_listener_free(anima_listener *listener)
{
    if (!listener)
        return;
    for (unsigned i = 0; i < listener->shard_count; i++)
        anima_shard_free(&listener->shards[i]);
    anima_arena_free(&listener->patterns);
    uv_mutex_destroy(&listener->lock);
    free(listener);
}

const char *anima_listener_url(const anima_listener *listener)
{
    return listener->url;
}

anima_socket_address anima_listener_address(const anima_listener *listener)
{
    return listener->bound;
}

size_t anima_listener_connections(const anima_listener *listener)
{
    size_t count = 0;
    for (unsigned i = 0; i < listener->shard_count; i++)
        count += listener->shards[i].connection_count;
    return count;
}

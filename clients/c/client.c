/* Opens a client and makes its calls. A call is resent on each new connection, under one key. */
#include "clients/c/client.h"

#include "clients/c/dialers.h"
#include "clients/c/failure.h"
#include "clients/c/rpc.h"

#include <math.h>
#include <nng/nng.h>
#include <nng/supplemental/util/platform.h>
#include <stdio.h>
#include <stdlib.h>

static const double DEFAULT_TIMEOUT = 30;

/* Long enough for two round trips across the world, short enough for a person at a terminal. */
static const double CONNECT_TIMEOUT = 1.2;
static const double TLS_CONNECT_TIMEOUT = 4; /* a handshake takes two more, and arithmetic */

static const char *given_or(const char *given, const char *variable)
{
    return given ? given : getenv(variable);
}

anima_client *anima_client_open_secure(const char *url, const char *token, const char *ca_file,
                                       anima_client_error *err)
{
    anima_client *client = calloc(1, sizeof *client);
    if (!client) {
        (void)anima_failure_no_memory(err);
    } else if (anima_endpoint_read(&client->to, given_or(url, "ANIMA_URL"),
                                   given_or(token, "ANIMA_TOKEN"), given_or(ca_file, "ANIMA_CA"),
                                   err) &&
               (client->channel = anima_rpc_channel_open(&client->to, err))) {
        client->timeout = DEFAULT_TIMEOUT;
        return client;
    }
    anima_client_close(client);
    return NULL;
}

anima_client *anima_client_open(const char *url, anima_client_error *err)
{
    return anima_client_open_secure(url, NULL, NULL, err);
}

void anima_client_close(anima_client *client)
{
    if (!client)
        return;
    anima_rpc_channel_close(client->channel);
    anima_arena_free(&client->to.arena);
    free(client);
}

void anima_client_set_timeout(anima_client *client, double seconds)
{
    client->timeout = seconds > 0 ? seconds : DEFAULT_TIMEOUT;
}

static double connect_timeout(const anima_endpoint *to)
{
    bool has_tls = false;
    for (size_t i = 0; i < to->address_count; i++)
        has_tls |= anima_url_has_tls(to->addresses[i]);
    return (has_tls ? TLS_CONNECT_TIMEOUT : CONNECT_TIMEOUT) + anima_dialers_round(to);
}

/* Pings while a call waits, to tell a slow reply from a dead node. It is used only if there is
 * another address to turn to. */
typedef struct {
    uint32_t ping; /* the number of the unanswered ping, or 0 */
    double due;    /* when to send the next ping, or to give up on this one */
} keepalive;

static keepalive fresh_keepalive(const anima_client *client, double now)
{
    return (keepalive){.due =
                           client->to.address_count > 1 ? now + ANIMA_NODE_CHECK_EVERY : INFINITY};
}

static void check_keepalive(anima_client *client, keepalive *p, double now)
{
    if (now < p->due)
        return;
    if (p->ping) {
        anima_rpc_channel_hang_up(client->channel);
        return;
    }
    p->ping = anima_rpc_ping(client->channel);
    p->due = now + ANIMA_NODE_SILENCE;
}

/* Sends the request on each new connection until its reply comes. */
static bool exchange(anima_client *client, const anima_out *request, anima_rpc_response *reply,
                     anima_client_error *err)
{
    double connect_seconds = connect_timeout(&client->to);
    double now = anima_monotonic_seconds();
    double deadline = now + client->timeout;
    double connect_deadline = fmin(now + connect_seconds, deadline);
    uint32_t connection = 0, sent = 0;
    keepalive ping = {.due = INFINITY};
    for (;; now = anima_monotonic_seconds()) {
        uint32_t present = anima_rpc_channel_connection(client->channel);
        while (anima_rpc_channel_take(client->channel, reply)) {
            if (sent && reply->request == sent)
                return true;
            ping = fresh_keepalive(client, now);
        }
        if (present != connection) {
            connection = present;
            ping = fresh_keepalive(client, now);
            connect_deadline = fmin(now + connect_seconds, deadline);
            if (connection &&
                !(sent = anima_rpc_channel_send(client->channel, request->bytes, request->size)))
                return anima_failure(err, "unreachable", "cannot send to %s", client->to.url);
        }
        if (!connection && now >= connect_deadline && anima_rpc_channel_distrusts(client->channel))
            return anima_failure(err, "untrusted",
                                 "%s has no certificate for that name from a trusted authority",
                                 client->to.url);
        if (!connection && now >= connect_deadline)
            return anima_failure(err, "unreachable",
                                 sent ? "the daemon at %s hung up before it replied"
                                      : "no daemon answers at %s",
                                 client->to.url);
        if (now >= deadline) {
            anima_rpc_channel_hang_up(client->channel);
            return anima_failure(err, "timeout", "the daemon at %s did not reply within %g s",
                                 client->to.url, client->timeout);
        }
        if (connection)
            check_keepalive(client, &ping, now);
        anima_rpc_channel_wait(client->channel, connection,
                               connection ? fmin(ping.due, deadline) : connect_deadline);
    }
}

static bool is_json_object(const char *text)
{
    cJSON *value = cJSON_ParseWithOpts(text, NULL, true);
    bool is_object = cJSON_IsObject(value);
    cJSON_Delete(value);
    return is_object;
}

static bool write_request(anima_out *out, const char *token, const int64_t *tick,
                          const char *method, const char *params, anima_client_error *err)
{
    if (params && !is_json_object(params))
        return anima_failure(err, "bad_json", "the parameters of %s must be a JSON object", method);
    char key[33];
    snprintf(key, sizeof key, "%08x%08x%08x%08x", nng_random(), nng_random(), nng_random(),
             nng_random());
    anima_rpc_begin_request(out, method, token);
    anima_out_text(out, "key", key);
    if (tick)
        anima_out_integer(out, "at", *tick);
    if (params)
        anima_out_json(out, "params", params);
    anima_out_end_object(out);
    return !out->failed || anima_failure_no_memory(err);
}

static bool write_result(anima_out *out, const anima_rpc_response *reply, anima_client_error *err)
{
    cJSON *result = anima_rpc_read_result(reply->bytes, reply->size, err);
    if (!result)
        return false;
    anima_out_clear(out);
    anima_out_value(out, NULL, result);
    cJSON_Delete(result);
    return !out->failed || anima_failure_no_memory(err);
}

static char *call(anima_client *client, const int64_t *tick, const char *method, const char *params,
                  anima_client_error *err)
{
    anima_out out = {0};
    anima_rpc_response reply;
    if (write_request(&out, client->to.token, tick, method, params, err) &&
        exchange(client, &out, &reply, err) && write_result(&out, &reply, err))
        return out.bytes;
    anima_out_free(&out);
    return NULL;
}

char *anima_client_call(anima_client *client, const char *method, const char *params,
                        anima_client_error *err)
{
    return call(client, NULL, method, params, err);
}

char *anima_client_call_at(anima_client *client, int64_t tick, const char *method,
                           const char *params, anima_client_error *err)
{
    return call(client, &tick, method, params, err);
}

void anima_client_free(char *result)
{
    free(result);
}

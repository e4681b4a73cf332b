/* Serves /metrics: `server.status` and `cluster.status`, in Prometheus's text format. */
#include "daemon/transport/site/internal.h"

#include "core/anima.h"
#include "core/base/json_fields.h"

#include <cjson/cJSON.h>
#include <stdlib.h>
#include <string.h>

/* A name that ends in _total is a counter's, and any other a gauge's. */
typedef struct {
    const char *name;
    const char *group, *member; /* where the status has it; `group` is NULL at the top */
    const char *help;
    const char *label; /* if the member is an object: the label that takes each of its keys */
} metric;

static const metric metrics[] = {
    {"uptime_seconds", NULL, "uptime", "Time since the first tick was due."},
    {"resident_memory_bytes", NULL, "resident_bytes", "Memory that the process holds."},
    {"tick_rate_hertz", NULL, "rate", "Ticks a second."},
    {"ticks_total", "ticks", "run", "Ticks that have run."},
    {"ticks_missed_total", "ticks", "missed", "Ticks begun when the next was due already."},
    {"ticks_lost_total", "ticks", "lost", "Ticks given up after a long stall."},
    {"tick_load_ratio", NULL, "load", "The cost of a tick as a share of the time that it has."},
    {"tick_cost_seconds", NULL, "tick_cost", "How long recent ticks took.", "stat"},
    {"tick_lateness_seconds", NULL, "tick_lateness", "How late recent ticks began.", "stat"},
    {"tick_gap_seconds", NULL, "tick_gap", "The time from one recent tick to the next.", "stat"},
    {"tick_longest_gap_seconds", "stalls", "longest_gap", "The longest time between two ticks."},
    {"stalls_total", "stalls", "count", "Gaps between ticks that were over 50 ms."},
    {"io_stalls_total", NULL, "io_stalls", "Turns of an I/O thread that were over 50 ms."},
    {"models", NULL, "models", "Loaded models."},
    {"avatars", NULL, "avatars", "Avatars in the world."},
    {"avatars_resting", NULL, "resting", "Avatars that the last tick could skip."},
    {"avatars_dormant", NULL, "dormant", "Stored avatars that could not be brought back."},
    {"requests_total", NULL, "requests", "Requests over all listeners, scrapes included."},
    {"requests_refused_total", NULL, "refused", "Requests that got an error."},
    {"scheduled_commands", NULL, "scheduled", "Commands that wait for their tick."},
    {"connections", NULL, "connections", "Open connections.", "listener"},
    {"streams", "streams", "open", "Open streams."},
    {"streamed_avatars", "streams", "avatars", "Avatars in all streams together."},
    {"stream_messages_total", "streams", "messages", "Messages sent to renderers."},
    {"stream_bytes_total", "streams", "bytes", "Bytes of those messages."},
    {"stream_resets_total", "streams", "resets", "Times that a stream had to start afresh."},
    {"state_commits_total", "state", "commits", "Commits of lasting state."},
    {"state_failures_total", "state", "failures", "Commits of lasting state that failed."},
};

/* From `cluster.status`. */
static const metric cluster_metrics[] = {
    {"cluster_connected", NULL, "connected", "1 while this node reaches NATS."},
    {"cluster_nodes", NULL, "nodes", "Nodes that hold a lease."},
    {"cluster_orphans", NULL, "orphans", "Avatars whose node has gone, and that none has taken."},
    {"cluster_differing_models", NULL, "differing", "Models whose copies are not all the same."},
    {"cluster_forwarded_total", NULL, "forwarded", "Requests passed on to another node."},
    {"cluster_adopted_total", NULL, "adopted", "Avatars taken from other nodes, living or dead."},
    {"cluster_handed_over_total", NULL, "handed_over", "Avatars handed to other nodes."},
    {"cluster_lost_total", NULL, "lost", "Avatars given up because another node had taken them."},
    {"cluster_received_bytes_total", NULL, "bytes_in", "Bytes from NATS."},
    {"cluster_sent_bytes_total", NULL, "bytes_out", "Bytes to NATS."},
    {"cluster_mirrored_avatars", "relay", "mirrored",
     "Other nodes' avatars that are watched here."},
    {"cluster_exported_avatars", "relay", "exported", "Own avatars that other nodes watch."},
    {"cluster_poses_sent_total", "relay", "poses_sent", "Poses sent to other nodes."},
    {"cluster_poses_received_total", "relay", "poses_received", "Poses from other nodes."},
};

/* A list counts as its length, and a flag as 0 or 1. */
static double number_of(const cJSON *value)
{
    if (cJSON_IsArray(value))
        return cJSON_GetArraySize(value);
    return cJSON_IsBool(value) ? cJSON_IsTrue(value) : value->valuedouble;
}

static void write_heading(const char *name, const char *help, anima_out *out)
{
    const char *ending = strrchr(name, '_');
    anima_out_format(out, "# HELP anima_%s %s\n# TYPE anima_%s %s\n", name, help, name,
                     ending && strcmp(ending, "_total") == 0 ? "counter" : "gauge");
}

static void write_metric(const metric *row, const cJSON *status, anima_out *out)
{
    const cJSON *group = row->group ? cJSON_GetObjectItemCaseSensitive(status, row->group) : status;
    const cJSON *value = cJSON_GetObjectItemCaseSensitive(group, row->member);
    if (!value)
        return;
    write_heading(row->name, row->help, out);
    if (!row->label)
        anima_out_format(out, "anima_%s %.15g\n", row->name, number_of(value));
    for (const cJSON *item = row->label ? value->child : NULL; item; item = item->next)
        anima_out_format(out, "anima_%s{%s=\"%s\"} %.15g\n", row->name, row->label, item->string,
                         item->valuedouble);
}

/* A cause is made of the daemon's own words, ids and numbers, so it needs no escapes. */
static void write_stall_cause(const cJSON *status, anima_out *out)
{
    const char *cause = anima_json_text(anima_json_get(status, "stalls"), "cause", NULL);
    if (!cause)
        return;
    write_heading("longest_stall_info", "What caused the longest time between two ticks.", out);
    anima_out_format(out, "anima_longest_stall_info{cause=\"%s\"} 1\n", cause);
}

static void write_metrics(const cJSON *status, const cJSON *cluster, anima_out *out)
{
    write_heading("build_info", "The daemon's version.", out);
    anima_out_format(out, "anima_build_info{version=\"%s\"} 1\n", ANIMA_VERSION);
    for (size_t i = 0; i < ANIMA_COUNT(metrics); i++)
        write_metric(&metrics[i], status, out);
    write_stall_cause(status, out);
    for (size_t i = 0; i < ANIMA_COUNT(cluster_metrics); i++)
        write_metric(&cluster_metrics[i], cluster, out);
}

/* In a cluster the reply is a batch's, whose answers come in the order of its requests. */
static const cJSON *result_at(const cJSON *reply, int index)
{
    const cJSON *answer = cJSON_IsArray(reply) ? cJSON_GetArrayItem(reply, index)
                          : index == 0         ? reply
                                               : NULL;
    return cJSON_GetObjectItemCaseSensitive(answer, "result");
}

static void on_status(void *connection, const char *bytes, size_t size)
{
    cJSON *reply = cJSON_ParseWithLength(bytes, size);
    const cJSON *status = result_at(reply, 0);
    anima_out text = {0};
    write_metrics(status, result_at(reply, 1), &text);
    anima_http_response response = {
        .status = 503, .type = "application/json", .bytes = bytes, .size = size};
    if (status && !text.failed)
        response = (anima_http_response){.status = 200,
                                         .type = "text/plain; version=0.0.4; charset=utf-8",
                                         .bytes = text.bytes,
                                         .size = text.size};
    anima_respond(connection, &response);
    anima_out_free(&text);
    cJSON_Delete(reply);
    anima_connection_release(connection);
}

typedef struct {
    anima_http_query query;
    bool clustered;
} metrics_query;

static void look_up(anima_http_query *query, const anima_engine *engine)
{
    ((metrics_query *)query)->clustered = anima_service_in_cluster(engine->service);
}

static void ask_for_status(anima_http_query *query, anima_connection *connection)
{
    static const char alone[] = "{\"method\":\"server.status\"}";
    static const char in_cluster[] =
        "[{\"method\":\"server.status\"},{\"method\":\"cluster.status\"}]";
    anima_http_call(connection, ((metrics_query *)query)->clustered ? in_cluster : alone,
                    on_status);
}

void anima_serve_metrics(anima_connection *connection)
{
    metrics_query *made = malloc(sizeof *made);
    if (!made) {
        anima_respond_no_memory(connection);
        return;
    }
    *made = (metrics_query){{.look_up = look_up, .respond = ask_for_status}};
    anima_http_ask(connection, &made->query);
}

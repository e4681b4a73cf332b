/* The methods that describe the daemon itself. */
#include "daemon/service/rpc/schedule.h"
#include "daemon/service/table/method.h"
#include "daemon/service/table/table.h"

static void write_stream_counts(anima_stream_counts counts, anima_out *out)
{
    anima_out_object(out, "streams");
    anima_out_integer(out, "open", counts.streams);
    anima_out_integer(out, "avatars", counts.watches);
    anima_out_integer(out, "pulls", counts.pulls);
    anima_out_integer(out, "messages", (int64_t)counts.messages);
    anima_out_integer(out, "bytes", (int64_t)counts.bytes);
    anima_out_integer(out, "encodings", (int64_t)counts.encodings);
    anima_out_integer(out, "resets", (int64_t)counts.resets);
    anima_out_end_object(out);
}

static anima_status on_status(anima_call *call)
{
    const anima_modules *modules = call->modules;
    const anima_host *host = &modules->env->host;
    const anima_world_config *settings = anima_world_settings(call->world);
    anima_world_counts counts = anima_world_count(call->world);
    anima_out *out = call->out;
    size_t models = 0;
    const anima_grant *grant = anima_grant_of(call);
    const anima_model *model;
    for (size_t i = 0; (model = anima_world_model_at(call->world, i)); i++)
        models += anima_sees_model(modules->directory, grant, model->name);
    anima_out_text(out, "version", ANIMA_VERSION);
    anima_out_double(out, "rate", settings->rate);
    anima_out_double(out, "time", (double)call->tick / settings->rate);
    anima_out_integer(out, "lanes", settings->lanes);
    anima_out_integer(out, "models", (int64_t)models);
    anima_out_integer(out, "avatars",
                      anima_local_directory.count_avatars(modules->directory, grant));
    if (!anima_grant_sees_all(grant))
        return ANIMA_OK;
    anima_stream_counts streams = anima_streams_count(modules->streams);
    anima_out_integer(out, "dormant", (int64_t)anima_dormant_count(modules->dormant));
    anima_out_integer(out, "driven", counts.driven);
    anima_out_integer(out, "unbound", counts.unbound);
    anima_out_integer(out, "resting", counts.resting);
    anima_out_integer(out, "scheduled", anima_schedule_count(modules->schedule));
    anima_out_integer(out, "requests", (int64_t)(modules->counts->requests + streams.direct_pulls));
    anima_out_integer(out, "refused", (int64_t)modules->counts->refused);
    write_stream_counts(streams, out);
    if (host->add_to_status)
        host->add_to_status(host->context, out);
    return ANIMA_OK;
}

static anima_status on_ping(anima_call *call)
{
    (void)call;
    return ANIMA_OK;
}

static anima_status on_discover(anima_call *call)
{
    anima_write_openrpc(call->modules->table, call->out);
    /* OpenRPC allows further members only under such names. */
    anima_out_integer(call->out, "x-tick", call->tick);
    anima_out_integer(call->out, "x-epoch", (int64_t)call->modules->env->epoch);
    return ANIMA_OK;
}

const anima_method anima_server_methods[] = {
    {"server.status", "Tells how the world is doing. In a cluster, it tells of this node alone.",
     "`version`, `rate`, `time`, the vector width `lanes`, and counts: `models`, `avatars`, "
     "`dormant` (stored avatars that wait for their models), "
     "`driven` (avatars in which a motion wrote a parameter in the last tick), `unbound` "
     "(parameters and joints that playing motions name and their models lack), `resting` (avatars "
     "that the "
     "last tick could skip), `scheduled`, `requests` and `refused`. Under `streams`: how many are "
     "`open`, their `avatars` and waiting `pulls`, and the `messages`, `bytes`, `encodings` (poses "
     "written, each for however many renderers) and `resets` so far. The daemon adds its own "
     "figures, such as its [stalls](operations.md#stalls). A token for only some avatars gets "
     "nothing after `avatars`.",
     NULL, ANIMA_QUERY, .run = on_status},
    {"server.ping", "Does nothing, cheaply: for a heartbeat, or to measure the round trip.", NULL,
     NULL, ANIMA_QUERY, .run = on_ping},
    {"rpc.discover", "Describes every method.",
     "an OpenRPC document. To keep it valid, `tick` and `epoch` are spelled `x-tick` and "
     "`x-epoch`.",
     NULL, ANIMA_QUERY, .bare = true, .run = on_discover},
    {0},
};

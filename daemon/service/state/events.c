#include "daemon/service/state/events.h"

#include "daemon/service/rpc/replies.h"
#include "daemon/service/rpc/schedule.h"
#include "daemon/service/snapshot/capturer.h"
#include "daemon/service/snapshot/describe.h"

#include <string.h>

static anima_origin origin_of(const anima_modules *modules, const anima_avatar *avatar,
                              anima_tick tick)
{
    uint64_t revision = modules->directory->ops->revision_of(modules->directory, avatar->name);
    return (anima_origin){avatar->name, tick, modules->env->epoch, revision};
}

void anima_write_newest_frame(const anima_modules *modules, const anima_avatar *avatar,
                              anima_out *out)
{
    anima_origin origin = origin_of(modules, avatar, anima_frame_tick(modules->env->world));
    anima_write_avatar_frame(avatar, &origin, out);
}

static bool host_wants_events(const anima_host *host)
{
    return host->on_event && (!host->wants_events || host->wants_events(host->context));
}

/* Writes the members that every event has, and returns the buffer; NULL if nobody listens. */
static anima_out *begin_event(const anima_modules *modules, const anima_event *event)
{
    if (!host_wants_events(&modules->env->host) && !anima_streams_want_events(modules->streams))
        return NULL;
    anima_out *out = modules->event_buffer;
    anima_out_clear(out);
    anima_origin origin = origin_of(modules, event->avatar, event->tick);
    anima_begin_event(anima_event_name(event->kind), &origin, event->time, out);
    if (event->play)
        anima_write_play_id(modules->play_ids, event->play, out);
    return out;
}

static void end_event(const anima_modules *modules, const anima_event *event)
{
    anima_out *out = modules->event_buffer;
    anima_out_end_object(out);
    anima_event_head head = anima_event_head_of(event);
    anima_streams_on_event(modules->streams, &head, out->bytes, out->failed ? 0 : out->size);
    if (!out->failed && host_wants_events(&modules->env->host))
        modules->env->host.on_event(modules->env->host.context, event, out->bytes, out->size);
}

/* Writes the ids of the avatar's running plays, and of those that are scheduled. */
static void write_play_ids(const anima_modules *modules, const anima_avatar *avatar, anima_out *out)
{
    anima_out_array(out, "plays");
    for (uint32_t i = 0; i < avatar->plays.count; i++)
        if (!avatar->plays.items[i].expired)
            anima_out_integer(out, NULL, (int64_t)avatar->plays.items[i].id);
    for (const anima_scheduled *command = anima_schedule_of(modules->schedule, avatar->name);
         command; command = anima_scheduled_next(command))
        if (command->call.play)
            anima_out_integer(out, NULL, (int64_t)command->call.play);
    anima_out_end_array(out);
}

void anima_send_event(const anima_modules *modules, const anima_event *event)
{
    anima_out *out = begin_event(modules, event);
    if (!out)
        return;
    if (event->motion) {
        anima_out_text(out, "motion", event->motion);
        anima_out_integer(out, "layer", event->layer);
        anima_out_bool(out, "idle", event->idle);
    }
    if (event->kind == ANIMA_AVATAR_SPAWNED || event->kind == ANIMA_MODEL_RELOADED)
        anima_out_text(out, "model", event->avatar->model->name);
    if (event->speech)
        anima_out_integer(out, "speech", (int64_t)event->speech);
    if (event->node)
        anima_out_text(out, "node", event->node);
    if (event->reason)
        anima_out_text(out, "reason", event->reason);
    if (event->kind == ANIMA_AVATAR_ADOPTED && event->reason &&
        strcmp(event->reason, "restored") == 0)
        write_play_ids(modules, event->avatar, out);
    if (event->kind == ANIMA_EVENTS_SKIPPED) {
        anima_out_integer(out, "count", (int64_t)event->count);
        anima_out_bool(out, "exact", !event->at_least);
    }
    if (event->value)
        anima_out_text(out, "value", event->value);
    if (event->input)
        anima_out_text(out, "input", event->input);
    if (event->hotkey) {
        anima_out_text(out, "hotkey", event->hotkey->id);
        anima_out_text(out, "name", event->hotkey->name);
        anima_out_text(out, "action", event->hotkey->action);
    }
    if (event->channel) {
        anima_out_text(out, "channel", event->channel);
        anima_out_double(out, "clip_time", event->clip_time);
    }
    end_event(modules, event);
}

void anima_announce(const anima_modules *modules, anima_event event)
{
    event.tick = anima_world_tick(modules->env->world);
    event.time = anima_world_time(modules->env->world);
    anima_send_event(modules, &event);
}

void anima_send_failure(const anima_call *call)
{
    const anima_avatar stand_in = {.name = (char *)anima_call_avatar_name(call)};
    const anima_avatar *avatar = anima_world_find(call->world, stand_in.name);
    anima_event event = {.kind = ANIMA_COMMAND_FAILED,
                         .avatar = avatar ? avatar : &stand_in,
                         .tick = call->tick,
                         .time = (double)call->tick / anima_world_settings(call->world)->rate,
                         .play = call->play};
    anima_out *out = begin_event(call->modules, &event);
    if (!out)
        return;
    anima_out_text(out, "method", call->method->name);
    anima_write_error(out, call->err);
    end_event(call->modules, &event);
}

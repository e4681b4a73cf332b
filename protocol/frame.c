#include "protocol/frame.h"

#include "daemon/service/internal.h"

#include <string.h>

anima_tick anima_frame_tick(const anima_world *world)
{
    anima_tick next = anima_world_tick(world);
    return next > 0 ? next - 1 : 0;
}

const char *anima_slot_id(const anima_model *model, uint32_t slot)
{
    if (slot < model->param_count)
        return model->params[slot].id;
    return slot < anima_opacity_slot(model) ? model->parts[slot - model->param_count].id : NULL;
}

void anima_write_transform(const anima_transform *transform, anima_out *out)
{
    anima_out_floats(out, "t", transform->t, 3);
    anima_out_floats(out, "r", transform->r, 4);
    anima_out_floats(out, "s", transform->s, 3);
}

void anima_write_placed(const char *name, const anima_transform *transform, anima_out *out)
{
    anima_out_object(out, name);
    anima_write_transform(transform, out);
    anima_out_end_object(out);
}

void anima_write_channel(const char *name, const float *value, uint32_t width, bool boolean,
                         anima_out *out)
{
    if (boolean)
        anima_out_bool(out, name, value[0] != 0);
    else if (width == 1)
        anima_out_float(out, name, value[0]);
    else
        anima_out_floats(out, name, value, width);
}

static void write_channels(const anima_channels *channels, anima_out *out)
{
    anima_out_object(out, "channels");
    for (uint32_t i = 0; i < channels->all.count; i++) {
        const anima_channel *channel = &channels->all.items[i];
        anima_write_channel(channel->name, channel->value, channel->width, channel->boolean, out);
    }
    anima_out_end_object(out);
}

void anima_write_place(anima_place place, anima_out *out)
{
    anima_out_object(out, "place");
    anima_out_float(out, "x", place.x);
    anima_out_float(out, "y", place.y);
    anima_out_float(out, "scale", place.scale);
    anima_out_float(out, "rotation", place.rotation);
    anima_out_end_object(out);
}

void anima_write_frame_values(const anima_avatar *avatar, anima_out *out)
{
    const anima_model *model = avatar->model;
    anima_out_object(out, "params");
    for (uint32_t i = 0; i < model->param_count; i++)
        anima_out_float(out, model->params[i].id, avatar->values[i]);
    anima_out_end_object(out);
    anima_out_object(out, "parts");
    for (uint32_t i = 0; i < model->part_count; i++)
        anima_out_float(out, model->parts[i].id, avatar->values[anima_part_slot(model, i)]);
    anima_out_end_object(out);
    anima_out_float(out, "opacity", avatar->values[anima_opacity_slot(model)]);

    if (avatar->channels.all.count > 0)
        write_channels(&avatar->channels, out);
    if (model->rig.joint_count > 0) {
        anima_out_object(out, "joints");
        for (uint32_t i = 0; i < model->rig.joint_count; i++)
            anima_write_placed(model->rig.joints[i].name, &avatar->joints[i], out);
        anima_out_end_object(out);
    }
    if (avatar->props.count > 0) {
        anima_out_object(out, "props");
        for (uint32_t i = 0; i < avatar->props.count; i++)
            anima_write_placed(avatar->props.items[i].settings.name, &avatar->props.items[i].shown,
                               out);
        anima_out_end_object(out);
    }
    anima_place place;
    if (anima_shown_place(avatar, &place))
        anima_write_place(place, out);
}

uint64_t anima_revision_of(const anima_map *map, const char *avatar)
{
    const anima_listing *listing = map ? anima_map_listing(map, avatar) : NULL;
    return listing ? listing->since : 0;
}

void anima_write_origin(const anima_origin *origin, anima_out *out)
{
    anima_out_text(out, "avatar", origin->avatar);
    anima_out_integer(out, "tick", origin->tick);
    anima_out_integer(out, "epoch", (int64_t)origin->epoch);
    if (origin->revision)
        anima_out_integer(out, "revision", (int64_t)origin->revision);
}

static void write_origin(const anima_service *service, const anima_avatar *avatar, anima_tick tick,
                         anima_out *out)
{
    uint64_t revision = anima_revision_of(service->cluster.map, avatar->name);
    anima_write_origin(&(anima_origin){avatar->name, tick, service->epoch, revision}, out);
}

void anima_service_write_frame(const anima_service *service, const anima_avatar *avatar,
                               anima_out *out)
{
    anima_out_object(out, NULL);
    anima_out_text(out, "type", "frame");
    write_origin(service, avatar, anima_frame_tick(service->world), out);
    anima_write_frame_values(avatar, out);
    anima_out_end_object(out);
}

void anima_write_play_id(anima_service *service, uint64_t play, anima_out *out)
{
    if (play > service->newest_play)
        service->newest_play = play;
    anima_out_integer(out, "play", (int64_t)(service->play_base + play));
}

static bool host_wants_events(const anima_host *host)
{
    return host->on_event && (!host->wants_events || host->wants_events(host->context));
}

/* Where the rest of the event goes, or NULL if nobody wants it. */
static anima_out *begin_event(anima_service *service, const anima_event *event)
{
    if (!host_wants_events(&service->host) && !anima_streams_want_events(service->streams))
        return NULL;
    anima_out *out = &service->event;
    anima_out_clear(out);
    anima_out_object(out, NULL);
    anima_out_text(out, "type", "event");
    anima_out_text(out, "event", anima_event_name(event->kind));
    write_origin(service, event->avatar, event->tick, out);
    anima_out_double(out, "time", event->time);
    if (event->play)
        anima_write_play_id(service, event->play, out);
    return out;
}

static void end_event(anima_service *service, const anima_event *event)
{
    anima_out *out = &service->event;
    anima_out_end_object(out);
    anima_streams_on_event(service->streams, event, out->bytes, out->failed ? 0 : out->size);
    if (!out->failed && host_wants_events(&service->host))
        service->host.on_event(service->host.context, event, out->bytes, out->size);
}

/* Of those that run, and those that wait for their tick. */
static void write_play_ids(const anima_service *service, const anima_avatar *avatar, anima_out *out)
{
    anima_out_array(out, "plays");
    for (uint32_t i = 0; i < avatar->plays.count; i++)
        if (!avatar->plays.items[i].expired)
            anima_out_integer(out, NULL, (int64_t)avatar->plays.items[i].id);
    const anima_scheduled *command;
    for (uint32_t i = 0; (command = anima_schedule_of(&service->schedule, avatar->name, i)); i++)
        if (command->call.play)
            anima_out_integer(out, NULL, (int64_t)command->call.play);
    anima_out_end_array(out);
}

void anima_send_event(anima_service *service, const anima_event *event)
{
    anima_out *out = begin_event(service, event);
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
        write_play_ids(service, event->avatar, out);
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
    end_event(service, event);
}

void anima_service_announce(anima_service *service, anima_event event)
{
    event.tick = anima_world_tick(service->world);
    event.time = (double)event.tick / anima_world_settings(service->world)->rate;
    anima_send_event(service, &event);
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
    anima_out *out = begin_event(call->service, &event);
    if (!out)
        return;
    anima_out_text(out, "method", call->method->name);
    anima_write_error(out, call->err);
    end_event(call->service, &event);
}

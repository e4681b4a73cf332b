#include "protocol/frame.h"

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

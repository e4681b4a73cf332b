/* The one writer of JSON frames. */
#include "protocol/frame.h"

#include <string.h>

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

static const float *write_placed(const char *name, const float *row, anima_out *out)
{
    anima_transform transform;
    anima_out_object(out, name);
    anima_write_transform(memcpy(&transform, row, sizeof transform), out);
    anima_out_end_object(out);
    return row + ANIMA_TRANSFORM_WIDTH;
}

static const float *write_channel(const anima_described_channel *channel, const float *row,
                                  anima_out *out)
{
    if (channel->boolean)
        anima_out_bool(out, channel->name, row[0] != 0);
    else if (channel->width == 1)
        anima_out_float(out, channel->name, row[0]);
    else
        anima_out_floats(out, channel->name, row, channel->width);
    return row + channel->width;
}

void anima_write_frame_values(const anima_description *description, const float *row,
                              anima_out *out)
{
    anima_row_layout layout = anima_layout_of(description);
    anima_out_object(out, "params");
    for (uint32_t i = 0; i < description->param_count; i++)
        anima_out_float(out, description->params[i].id, row[i]);
    anima_out_end_object(out);
    anima_out_object(out, "parts");
    for (uint32_t i = 0; i < description->part_count; i++)
        anima_out_float(out, description->parts[i], row[layout.parts + i]);
    anima_out_end_object(out);
    anima_out_float(out, "opacity", row[layout.opacity]);

    const float *next = row + layout.channels;
    if (description->channel_count > 0) {
        anima_out_object(out, "channels");
        for (uint32_t i = 0; i < description->channel_count; i++)
            next = write_channel(&description->channels[i], next, out);
        anima_out_end_object(out);
    }
    if (description->joint_count > 0) {
        anima_out_object(out, "joints");
        for (uint32_t i = 0; i < description->joint_count; i++)
            next = write_placed(description->joints[i].name, next, out);
        anima_out_end_object(out);
    }
    if (description->prop_count > 0) {
        anima_out_object(out, "props");
        for (uint32_t i = 0; i < description->prop_count; i++)
            next = write_placed(description->props[i], next, out);
        anima_out_end_object(out);
    }
    if (description->placed) {
        static const char *const members[ANIMA_PLACE_WIDTH] = {"x", "y", "scale", "rotation"};
        anima_out_object(out, "place");
        for (size_t i = 0; i < ANIMA_PLACE_WIDTH; i++)
            anima_out_float(out, members[i], row[layout.place + i]);
        anima_out_end_object(out);
    }
}

static void write_origin(const anima_origin *origin, anima_out *out)
{
    anima_out_text(out, "avatar", origin->avatar);
    anima_out_integer(out, "tick", origin->tick);
    anima_out_integer(out, "epoch", (int64_t)origin->epoch);
    if (origin->revision)
        anima_out_integer(out, "revision", (int64_t)origin->revision);
}

void anima_write_frame(const anima_origin *origin, const anima_description *description,
                       const float *row, anima_out *out)
{
    anima_out_object(out, NULL);
    anima_out_text(out, "type", "frame");
    write_origin(origin, out);
    anima_write_frame_values(description, row, out);
    anima_out_end_object(out);
}

void anima_begin_event(const char *name, const anima_origin *origin, double time, anima_out *out)
{
    anima_out_object(out, NULL);
    anima_out_text(out, "type", "event");
    anima_out_text(out, "event", name);
    write_origin(origin, out);
    anima_out_double(out, "time", time);
}

#include "daemon/streams/figure.h"

#include "protocol/codec/encoder.h"

#include <string.h>

enum {
    UNBOUNDED_SHIFT = -10,
    /* Of translations: about a millimetre at most, and finer for a small rig. */
    COARSEST_SHIFT = -10,
    FINEST_SHIFT = -24,
    SHIFT_WITHOUT_EXTENT = -12,
};

_Static_assert(sizeof(anima_transform) == ANIMA_TRANSFORM_WIDTH * sizeof(float), "copied as is");
_Static_assert(sizeof(anima_place) == ANIMA_PLACE_WIDTH * sizeof(float), "copied as is");

static anima_described_param describe_param(const anima_param *param)
{
    anima_described_param described = {.id = param->id,
                                       .min = param->min,
                                       .max = param->max,
                                       .shift = UNBOUNDED_SHIFT,
                                       .repeats = param->repeats,
                                       .only_steps = param->only_steps};
    described.bounded = param->min > -ANIMA_UNBOUNDED && param->max < ANIMA_UNBOUNDED;
    if (described.bounded)
        described.shift = anima_shift_for_range((double)param->max - param->min);
    return described;
}

static bool choose_translation_shift(const anima_rig *rig, anima_arena *arena, int8_t *shift)
{
    anima_transform *local = ANIMA_NEW(arena, anima_transform, rig->joint_count);
    anima_transform *rest = ANIMA_NEW(arena, anima_transform, rig->joint_count);
    anima_affine *scratch = ANIMA_NEW(arena, anima_affine, rig->joint_count);
    if (!local || !rest || !scratch)
        return false;
    for (uint32_t i = 0; i < rig->joint_count; i++)
        local[i] = rig->joints[i].rest;
    anima_rig_to_model_space(rig, local, scratch, rest);

    float extent = 0;
    for (uint32_t i = 0; i < rig->joint_count; i++)
        for (size_t axis = 0; axis < 3; axis++)
            extent = fmaxf(extent, fabsf(rest[i].t[axis]));
    *shift = SHIFT_WITHOUT_EXTENT;
    if (extent > 0)
        *shift = anima_shift_for_range(extent / 4.0);
    if (*shift > COARSEST_SHIFT)
        *shift = COARSEST_SHIFT;
    if (*shift < FINEST_SHIFT)
        *shift = FINEST_SHIFT;
    return true;
}

bool anima_figure_describe(const anima_avatar *avatar, anima_arena *arena,
                           anima_description *description)
{
    const anima_model *model = avatar->model;
    anima_description d = {.avatar = avatar->name,
                           .model = model->name,
                           .param_count = model->param_count,
                           .part_count = model->part_count,
                           .channel_count = avatar->channels.all.count,
                           .joint_count = model->rig.joint_count,
                           .prop_count = avatar->props.count,
                           .placed = anima_shown_place(avatar, &(anima_place){0})};
    d.params = ANIMA_NEW(arena, anima_described_param, d.param_count);
    d.parts = ANIMA_NEW(arena, const char *, d.part_count);
    d.channels = ANIMA_NEW(arena, anima_described_channel, d.channel_count);
    d.joints = ANIMA_NEW(arena, anima_described_joint, d.joint_count);
    d.props = ANIMA_NEW(arena, const char *, d.prop_count);
    if (!d.params || !d.parts || !d.channels || !d.joints || !d.props ||
        !choose_translation_shift(&model->rig, arena, &d.translation_shift))
        return false;

    for (uint32_t i = 0; i < d.param_count; i++)
        d.params[i] = describe_param(&model->params[i]);
    for (uint32_t i = 0; i < d.part_count; i++)
        d.parts[i] = model->parts[i].id;
    for (uint32_t i = 0; i < d.channel_count; i++) {
        const anima_channel *channel = &avatar->channels.all.items[i];
        d.channels[i] =
            (anima_described_channel){channel->name, (uint8_t)channel->width, channel->boolean};
    }
    for (uint32_t i = 0; i < d.joint_count; i++) {
        const anima_joint *joint = &model->rig.joints[i];
        d.joints[i] =
            (anima_described_joint){joint->name, joint->bone ? joint->bone : "", joint->parent};
    }
    for (uint32_t i = 0; i < d.prop_count; i++)
        d.props[i] = avatar->props.items[i].settings.name;
    *description = d;
    return true;
}

void anima_figure_put_description(const anima_avatar *avatar, anima_out *out)
{
    anima_arena arena = {0};
    anima_description description;
    if (anima_figure_describe(avatar, &arena, &description))
        anima_put_description(out, &description);
    else
        out->failed = true;
    anima_arena_free(&arena);
}

static uint64_t stir(uint64_t hash, uint64_t more)
{
    return anima_random_bits(&(anima_random){hash ^ more});
}

/* A hash of all that commands can change in the description while the model stays. */
static uint64_t outline_of(const anima_avatar *avatar)
{
    uint64_t hash = anima_shown_place(avatar, &(anima_place){0});
    for (uint32_t i = 0; i < avatar->channels.all.count; i++) {
        const anima_channel *channel = &avatar->channels.all.items[i];
        hash = stir(hash, anima_name_hash(channel->name));
        hash = stir(hash, 2 * (uint64_t)channel->width + channel->boolean);
    }
    for (uint32_t i = 0; i < avatar->props.count; i++)
        hash = stir(hash, anima_name_hash(avatar->props.items[i].settings.name));
    return hash;
}

bool anima_sitter_has_changed(anima_sitter *sitter)
{
    uint64_t outline = outline_of(sitter->avatar);
    if (sitter->model == sitter->avatar->model && sitter->outline == outline)
        return false;
    anima_model *old = sitter->model;
    sitter->model = anima_model_retain((anima_model *)sitter->avatar->model);
    anima_model_release(old);
    sitter->outline = outline;
    return true;
}

void anima_sitter_clear(anima_sitter *sitter)
{
    anima_model_release(sitter->model);
    *sitter = (anima_sitter){0};
}

static float *append(float *row, const void *numbers, size_t count)
{
    if (count > 0)
        memcpy(row, numbers, count * sizeof *row);
    return row + count;
}

void anima_figure_gather(const anima_avatar *avatar, float *row)
{
    row = append(row, avatar->values, anima_opacity_slot(avatar->model) + 1);
    anima_place place;
    if (anima_shown_place(avatar, &place))
        row = append(row, &place, ANIMA_PLACE_WIDTH);
    for (uint32_t i = 0; i < avatar->channels.all.count; i++)
        row = append(row, avatar->channels.all.items[i].value, avatar->channels.all.items[i].width);
    row = append(row, avatar->joints, avatar->model->rig.joint_count * ANIMA_TRANSFORM_WIDTH);
    for (uint32_t i = 0; i < avatar->props.count; i++)
        row = append(row, &avatar->props.items[i].shown, ANIMA_TRANSFORM_WIDTH);
}

static const float *write_placed(const char *name, const float *row, anima_out *out)
{
    anima_transform transform;
    anima_write_placed(name, memcpy(&transform, row, sizeof transform), out);
    return row + ANIMA_TRANSFORM_WIDTH;
}

static void write_values(const anima_description *description, const float *row, anima_out *out)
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
        for (uint32_t i = 0; i < description->channel_count; i++) {
            const anima_described_channel *channel = &description->channels[i];
            anima_write_channel(channel->name, next, channel->width, channel->boolean, out);
            next += channel->width;
        }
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
        anima_place place;
        memcpy(&place, row + layout.place, sizeof place);
        anima_write_place(place, out);
    }
}

void anima_figure_write_frame(const anima_origin *origin, const anima_description *description,
                              const float *row, anima_out *out)
{
    anima_out_object(out, NULL);
    anima_out_text(out, "type", "frame");
    anima_write_origin(origin, out);
    write_values(description, row, out);
    anima_out_end_object(out);
}

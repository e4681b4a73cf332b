/* Turns a live avatar into a description and a row. */
#include "daemon/service/snapshot/describe.h"

#include <string.h>

enum {
    UNBOUNDED_SHIFT = -10,
    /* Translations are sent to about a millimetre, and more finely for a small rig. */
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

/* Fills in all that JSON needs of the model, whose names are borrowed. */
static bool describe_model(const anima_model *model, anima_arena *arena, anima_description *d)
{
    *d = (anima_description){.model = model->name,
                             .param_count = model->param_count,
                             .part_count = model->part_count,
                             .joint_count = model->rig.joint_count};
    d->params = ANIMA_NEW(arena, anima_described_param, d->param_count);
    d->parts = ANIMA_NEW(arena, const char *, d->part_count);
    d->joints = ANIMA_NEW(arena, anima_described_joint, d->joint_count);
    if (!d->params || !d->parts || !d->joints)
        return false;
    for (uint32_t i = 0; i < d->param_count; i++)
        d->params[i].id = model->params[i].id;
    for (uint32_t i = 0; i < d->part_count; i++)
        d->parts[i] = model->parts[i].id;
    for (uint32_t i = 0; i < d->joint_count; i++) {
        const anima_joint *joint = &model->rig.joints[i];
        d->joints[i] =
            (anima_described_joint){joint->name, joint->bone ? joint->bone : "", joint->parent};
    }
    return true;
}

/* Adds what is the avatar's own to its model's description. The avatar's name is borrowed,
 * and the others are copied. */
static bool add_avatar(const anima_avatar *avatar, anima_arena *arena, anima_description *d)
{
    d->avatar = avatar->name;
    d->placed = anima_shown_place(avatar, &(anima_place){0});
    d->channel_count = avatar->channels.all.count;
    d->prop_count = avatar->props.count;
    if (d->channel_count + d->prop_count == 0)
        return true;
    d->channels = ANIMA_NEW(arena, anima_described_channel, d->channel_count);
    d->props = ANIMA_NEW(arena, const char *, d->prop_count);
    if (!d->channels || !d->props)
        return false;
    for (uint32_t i = 0; i < d->channel_count; i++) {
        const anima_channel *channel = &avatar->channels.all.items[i];
        d->channels[i] = (anima_described_channel){anima_arena_text(arena, channel->name),
                                                   (uint8_t)channel->width, channel->boolean};
        if (!d->channels[i].name)
            return false;
    }
    for (uint32_t i = 0; i < d->prop_count; i++)
        if (!(d->props[i] = anima_arena_text(arena, avatar->props.items[i].settings.name)))
            return false;
    return true;
}

/* Adds all that only the binary format needs. */
static bool add_precision(const anima_model *model, anima_description *d)
{
    for (uint32_t i = 0; i < model->param_count; i++)
        d->params[i] = describe_param(&model->params[i]);
    anima_arena scratch = {0};
    bool chosen = choose_translation_shift(&model->rig, &scratch, &d->translation_shift);
    anima_arena_free(&scratch);
    return chosen;
}

/* Returns a new reference to the model's base, or NULL when memory runs out. */
static anima_shared_description *retain_base(const anima_model *model,
                                             anima_description_bases *bases)
{
    for (uint32_t i = 0; i < bases->count; i++)
        if (bases->items[i]->model == model)
            return anima_shared_description_retain(bases->items[i]);
    anima_shared_description *base = anima_shared_description_new("");
    if (!base || !describe_model(model, &base->arena, &base->description) ||
        !add_precision(model, &base->description) || !ANIMA_APPEND(bases, base)) {
        anima_shared_description_release(base);
        return NULL;
    }
    base->model = anima_model_retain((anima_model *)model);
    return anima_shared_description_retain(base);
}

void anima_description_bases_sweep(anima_description_bases *bases)
{
    for (uint32_t i = bases->count; i-- > 0;) {
        anima_shared_description *base = bases->items[i];
        if (base->references > 1)
            continue;
        anima_model_release((anima_model *)base->model);
        anima_shared_description_release(base);
        ANIMA_REMOVE(bases, i);
    }
}

anima_shared_description *anima_describe_avatar(const anima_avatar *avatar,
                                                anima_description_bases *bases)
{
    anima_shared_description *shared = anima_shared_description_new(avatar->name);
    if (!shared)
        return NULL;
    shared->model = avatar->model;
    shared->base = retain_base(shared->model, bases);
    if (shared->base)
        shared->description = shared->base->description;
    if (!shared->base || !add_avatar(avatar, &shared->arena, &shared->description)) {
        anima_shared_description_release(shared);
        return NULL;
    }
    shared->description.avatar = shared->avatar;
    shared->width = anima_layout_of(&shared->description).width;
    return shared;
}

static uint64_t mix(uint64_t hash, uint64_t more)
{
    return anima_random_bits(&(anima_random){hash ^ more});
}

uint64_t anima_description_hash(const anima_avatar *avatar)
{
    uint64_t hash = anima_shown_place(avatar, &(anima_place){0});
    for (uint32_t i = 0; i < avatar->channels.all.count; i++) {
        const anima_channel *channel = &avatar->channels.all.items[i];
        hash = mix(hash, anima_name_hash(channel->name));
        hash = mix(hash, 2 * (uint64_t)channel->width + channel->boolean);
    }
    for (uint32_t i = 0; i < avatar->props.count; i++)
        hash = mix(hash, anima_name_hash(avatar->props.items[i].settings.name));
    return hash;
}

static float *append(float *row, const void *numbers, size_t count)
{
    if (count > 0)
        memcpy(row, numbers, count * sizeof *row);
    return row + count;
}

void anima_copy_row(const anima_avatar *avatar, float *row)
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

void anima_write_avatar_frame(const anima_avatar *avatar, const anima_origin *origin,
                              anima_out *out)
{
    anima_arena arena = {0};
    anima_description description;
    bool described = describe_model(avatar->model, &arena, &description) &&
                     add_avatar(avatar, &arena, &description);
    float *row = described ? ANIMA_NEW(&arena, float, anima_layout_of(&description).width) : NULL;
    if (row)
        anima_copy_row(avatar, row);
    if (!row)
        out->failed = true;
    else if (origin)
        anima_write_frame(origin, &description, row, out);
    else
        anima_write_frame_values(&description, row, out);
    anima_arena_free(&arena);
}

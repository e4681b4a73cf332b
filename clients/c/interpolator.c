/* Copies an avatar's description, and blends its rows of numbers into a pose. */
#include "clients/c/interpolator.h"

#include "core/base/arena.h"
#include "core/model/transform.h"

#include <stdlib.h>
#include <string.h>

typedef enum { LINEAR, STEPS, WRAPS } movement;

struct anima_interpolator {
    anima_arena arena;
    size_t references;
    anima_row_layout row;
    anima_client_pose pose;

    /* The arrays of the pose. Parts follow the parameters, and props the joints, as in a row. */
    anima_client_value *values;
    anima_client_channel *channels;
    anima_client_node *nodes;
    movement *param_movements, *channel_movements;
};

static movement movement_of_param(const anima_described_param *param)
{
    if (param->only_steps)
        return STEPS;
    return param->repeats && param->bounded && param->max > param->min ? WRAPS : LINEAR;
}

/* These two return an item of the description, whose texts are still the description's own. */

static anima_client_value value_at(const anima_description *description, size_t i)
{
    if (i >= description->param_count)
        return (anima_client_value){description->parts[i - description->param_count], 0, 0, 1};
    const anima_described_param *param = &description->params[i];
    return (anima_client_value){param->id, 0, param->bounded ? param->min : -INFINITY,
                                param->bounded ? param->max : INFINITY};
}

static anima_client_node node_at(const anima_description *description, size_t i)
{
    if (i >= description->joint_count)
        return (anima_client_node){description->props[i - description->joint_count], "", -1};
    const anima_described_joint *joint = &description->joints[i];
    return (anima_client_node){joint->name, joint->bone, joint->parent};
}

static bool own_text(anima_interpolator *interpolator, const char **text)
{
    *text = anima_arena_text(&interpolator->arena, *text);
    return *text != NULL;
}

static bool allocate(anima_interpolator *interpolator, const anima_description *description)
{
    anima_arena *arena = &interpolator->arena;
    size_t params = description->param_count, channels = description->channel_count;
    size_t nodes = (size_t)description->joint_count + description->prop_count;
    interpolator->values = ANIMA_NEW(arena, anima_client_value, params + description->part_count);
    interpolator->channels = ANIMA_NEW(arena, anima_client_channel, channels);
    interpolator->nodes = ANIMA_NEW(arena, anima_client_node, nodes);
    interpolator->param_movements = ANIMA_NEW(arena, movement, params);
    interpolator->channel_movements = ANIMA_NEW(arena, movement, channels);
    return interpolator->values && interpolator->channels && interpolator->nodes &&
           interpolator->param_movements && interpolator->channel_movements;
}

static bool fill(anima_interpolator *interpolator, const anima_description *description)
{
    anima_client_pose *pose = &interpolator->pose;
    *pose = (anima_client_pose){.avatar = description->avatar,
                                .model = description->model,
                                .params = interpolator->values,
                                .parts = interpolator->values + description->param_count,
                                .channels = interpolator->channels,
                                .joints = interpolator->nodes,
                                .props = interpolator->nodes + description->joint_count,
                                .param_count = description->param_count,
                                .part_count = description->part_count,
                                .channel_count = description->channel_count,
                                .joint_count = description->joint_count,
                                .prop_count = description->prop_count,
                                .placed = description->placed,
                                .scale = 1};
    bool owned = own_text(interpolator, &pose->avatar) && own_text(interpolator, &pose->model);
    for (size_t i = 0; i < pose->param_count; i++)
        interpolator->param_movements[i] = movement_of_param(&description->params[i]);
    for (size_t i = 0; owned && i < pose->param_count + pose->part_count; i++) {
        interpolator->values[i] = value_at(description, i);
        owned = own_text(interpolator, &interpolator->values[i].id);
    }
    for (size_t i = 0; owned && i < pose->channel_count; i++) {
        const anima_described_channel *channel = &description->channels[i];
        interpolator->channels[i] = (anima_client_channel){channel->name, channel->width};
        interpolator->channel_movements[i] = channel->boolean ? STEPS : LINEAR;
        owned = own_text(interpolator, &interpolator->channels[i].name);
    }
    for (size_t i = 0; owned && i < pose->joint_count + pose->prop_count; i++) {
        anima_client_node *node = &interpolator->nodes[i];
        *node = node_at(description, i);
        owned = own_text(interpolator, &node->name) && own_text(interpolator, &node->bone);
    }
    return owned;
}

anima_interpolator *anima_interpolator_new(const anima_description *description, uint64_t layout)
{
    anima_interpolator *interpolator = anima_interpolator_retain(calloc(1, sizeof *interpolator));
    if (!interpolator || !allocate(interpolator, description) || !fill(interpolator, description)) {
        anima_interpolator_release(interpolator);
        return NULL;
    }
    interpolator->row = anima_layout_of(description);
    interpolator->pose.layout = layout;
    return interpolator;
}

anima_interpolator *anima_interpolator_retain(anima_interpolator *interpolator)
{
    if (interpolator)
        interpolator->references++;
    return interpolator;
}

void anima_interpolator_release(anima_interpolator *interpolator)
{
    if (!interpolator || --interpolator->references > 0)
        return;
    anima_arena_free(&interpolator->arena);
    free(interpolator);
}

bool anima_interpolator_matches(const anima_interpolator *interpolator,
                                const anima_description *description)
{
    const anima_client_pose *pose = &interpolator->pose;
    anima_row_layout row = anima_layout_of(description);
    bool same = memcmp(&row, &interpolator->row, sizeof row) == 0 &&
                pose->channel_count == description->channel_count &&
                strcmp(pose->model, description->model) == 0;
    for (size_t i = 0; same && i < pose->param_count; i++)
        same = interpolator->param_movements[i] == movement_of_param(&description->params[i]);
    for (size_t i = 0; same && i < pose->param_count + pose->part_count; i++) {
        anima_client_value own = interpolator->values[i], other = value_at(description, i);
        same = strcmp(own.id, other.id) == 0 && own.min == other.min && own.max == other.max;
    }
    for (size_t i = 0; same && i < pose->channel_count; i++) {
        const anima_described_channel *other = &description->channels[i];
        same = strcmp(pose->channels[i].name, other->name) == 0 &&
               pose->channels[i].width == other->width &&
               (interpolator->channel_movements[i] == STEPS) == other->boolean;
    }
    for (size_t i = 0; same && i < pose->joint_count + pose->prop_count; i++) {
        anima_client_node own = interpolator->nodes[i], other = node_at(description, i);
        same = strcmp(own.name, other.name) == 0 && strcmp(own.bone, other.bone) == 0 &&
               own.parent == other.parent;
    }
    return same;
}

uint32_t anima_interpolator_width(const anima_interpolator *interpolator)
{
    return interpolator->row.width;
}

/* Blending ----------------------------------------------------------------------------------- */

typedef struct {
    const float *from, *to;
    float share;
} row_pair;

static float lerp(const row_pair *rows, size_t at)
{
    double from = rows->from[at];
    return (float)(from + (rows->to[at] - from) * rows->share);
}

static float wrap(const row_pair *rows, size_t at, const anima_client_value *param)
{
    double range = (double)param->max - param->min, from = rows->from[at];
    double value = from + remainder(rows->to[at] - from, range) * rows->share;
    if (value > param->max)
        value -= range;
    return (float)(value < param->min ? value + range : value);
}

static float move(const row_pair *rows, size_t at, movement how)
{
    return how == STEPS ? rows->from[at] : lerp(rows, at);
}

static void blend_node(const row_pair *rows, size_t at, anima_client_node *node)
{
    enum { ROTATION = 3, SCALE = 7 };
    for (size_t axis = 0; axis < 3; axis++) {
        node->t[axis] = lerp(rows, at + axis);
        node->s[axis] = lerp(rows, at + SCALE + axis);
    }
    float from[4], to[4];
    memcpy(from, rows->from + at + ROTATION, sizeof from);
    memcpy(to, rows->to + at + ROTATION, sizeof to);
    anima_quat_normalise(from);
    anima_quat_normalise(to);
    anima_quat_slerp(from, to, rows->share, node->r);
}

const anima_client_pose *anima_interpolator_pose(anima_interpolator *interpolator,
                                                 const float *from, const float *to, float share)
{
    const row_pair rows = {from, to, share};
    const anima_row_layout *row = &interpolator->row;
    anima_client_pose *pose = &interpolator->pose;
    for (size_t at = 0; at < row->opacity; at++) {
        movement how = at < row->parts ? interpolator->param_movements[at] : LINEAR;
        anima_client_value *value = &interpolator->values[at];
        value->value = how == WRAPS ? wrap(&rows, at, value) : move(&rows, at, how);
    }
    pose->opacity = lerp(&rows, row->opacity);
    if (pose->placed) {
        pose->x = lerp(&rows, row->place);
        pose->y = lerp(&rows, row->place + 1);
        pose->scale = lerp(&rows, row->place + 2);
        pose->rotation = lerp(&rows, row->place + 3);
    }
    for (size_t i = 0, at = row->channels; i < pose->channel_count; i++)
        for (size_t part = 0; part < pose->channels[i].width; part++)
            interpolator->channels[i].value[part] =
                move(&rows, at++, interpolator->channel_movements[i]);
    for (size_t i = 0; i < pose->joint_count + pose->prop_count; i++)
        blend_node(&rows, row->joints + i * ANIMA_TRANSFORM_WIDTH, &interpolator->nodes[i]);
    return pose;
}

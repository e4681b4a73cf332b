/* Converts glTF animations to clips. */
#include "core/import/gltf/samplers.h"
#include "core/import/gltf/shapes.h"
#include "core/import/gltf/targets.h"

#include <stdlib.h>
#include <string.h>

#define GROUP "Animation"
#define CLIP_FADE 0.25

/* Four numbers are taken for a rotation if their length is always this near to 1. */
#define ROTATION_TOLERANCE 0.01

/* A clip has one table of used names for each path of a joint, one for shapes and one for
 * channels. */
enum { SHAPES = ANIMA_SCALE + 1, CHANNELS, NAME_TABLES };

typedef struct {
    anima_gltf *gltf;
    anima_clip *clip;
    anima_gltf_sampler *samplers;
    uint32_t sampler_count;
    ANIMA_LIST(anima_curve) curves;
    anima_names claimed[NAME_TABLES];
} clip_reader;

/* Of several channels that move one thing, the first is kept. */
static anima_status claim(clip_reader *reader, int table, const char *name, bool *first)
{
    *first = !anima_names_find(&reader->claimed[table], name);
    if (*first && !anima_names_put(&reader->claimed[table], name, name))
        return anima_no_memory(reader->gltf->err);
    return ANIMA_OK;
}

static anima_status add_curve(clip_reader *reader, const anima_track *keys, uint32_t column,
                              const char *id)
{
    if (!ANIMA_RESERVE(&reader->curves, 1))
        return anima_no_memory(reader->gltf->err);
    return anima_gltf_make_curve(reader->gltf, keys, column, id,
                                 &reader->curves.items[reader->curves.count++]);
}

static anima_status add_track(clip_reader *reader, anima_track *track)
{
    if (track->path == ANIMA_ROTATION)
        ANIMA_TRY(anima_gltf_normalise_keys(reader->gltf, track));
    reader->clip->tracks[reader->clip->track_count++] = *track;
    return ANIMA_OK;
}

static anima_status add_joint_track(clip_reader *reader, const anima_gltf_target *target,
                                    anima_track *track)
{
    const anima_gltf *gltf = reader->gltf;
    uint32_t joint = gltf->nodes[target->node].joint;
    if (joint == ANIMA_GLTF_NONE)
        return ANIMA_OK; /* it belongs to another scene */
    track->id = gltf->model->rig.joints[joint].name;
    track->target = ANIMA_TRACK_JOINT;
    track->path = target->path;
    bool first;
    ANIMA_TRY(claim(reader, (int)target->path, track->id, &first));
    return first ? add_track(reader, track) : ANIMA_OK;
}

/* Among shapes that share a name, the first that a clip keys gives its curve that name as an
 * alias. */
static anima_status add_weight(clip_reader *reader, const anima_param *param,
                               const anima_track *keys, uint32_t column)
{
    bool first, first_of_name = false;
    ANIMA_TRY(claim(reader, SHAPES, param->id, &first));
    if (!first)
        return ANIMA_OK;
    if (param->alias)
        ANIMA_TRY(claim(reader, SHAPES, param->alias, &first_of_name));
    ANIMA_TRY(add_curve(reader, keys, column, param->id));
    reader->curves.items[reader->curves.count - 1].alias = first_of_name ? param->alias : NULL;
    return ANIMA_OK;
}

static anima_status add_weights(clip_reader *reader, const anima_gltf_target *target,
                                const anima_track *keys)
{
    const anima_param *params = reader->gltf->model->params;
    anima_gltf_shape *shapes;
    uint32_t count = anima_gltf_keyed_shapes(reader->gltf, target, &shapes);
    for (uint32_t column = 0; column < count; column++)
        ANIMA_TRY(add_weight(reader, &params[shapes[column].slot], keys, column));
    return ANIMA_OK;
}

static anima_status add_user_channel(clip_reader *reader, const anima_gltf_target *target,
                                     anima_track *keys)
{
    bool first;
    ANIMA_TRY(claim(reader, CHANNELS, target->channel, &first));
    if (!first)
        return ANIMA_OK;
    if (keys->width > 1) {
        bool turns = keys->width == 4 && anima_gltf_has_unit_keys(keys, ROTATION_TOLERANCE);
        keys->id = target->channel;
        keys->target = ANIMA_TRACK_CHANNEL;
        keys->path = turns ? ANIMA_ROTATION : ANIMA_VECTOR;
        return add_track(reader, keys);
    }
    ANIMA_TRY(add_curve(reader, keys, 0, target->channel));
    anima_curve *curve = &reader->curves.items[reader->curves.count - 1];
    curve->target = ANIMA_TARGET_CHANNEL;
    curve->boolean = target->boolean;
    if (target->boolean && keys->interpolation == ANIMA_TRACK_STEP)
        for (uint32_t i = 0; i < curve->key_count; i++)
            curve->keys[i].value = curve->keys[i].value != 0;
    return ANIMA_OK;
}

/* How many numbers a key must give the target. 0, with a flaw or not, if we have no use for any. */
static uint32_t width_for(const anima_gltf *gltf, const anima_gltf_target *target,
                          const anima_gltf_sampler *sampler, const char **flaw)
{
    if (target->kind == ANIMA_GLTF_TO_JOINT)
        return target->path == ANIMA_ROTATION ? 4 : 3;
    if (target->kind == ANIMA_GLTF_TO_EXTRAS) {
        if (sampler->width >= 1 && sampler->width <= 4)
            return sampler->width;
        *flaw = "a user channel holds one to four numbers";
    } else if (target->kind == ANIMA_GLTF_TO_WEIGHTS) {
        uint32_t mesh = gltf->nodes[target->node].mesh;
        uint32_t count = mesh == ANIMA_GLTF_NONE ? 0 : gltf->meshes[mesh].target_count;
        if (target->weight == ANIMA_GLTF_NONE ? count > 0 : target->weight < count)
            return target->weight == ANIMA_GLTF_NONE ? count : 1;
        *flaw = "its node has no such morph targets";
    }
    return 0;
}

static anima_status read_channel(clip_reader *reader, const cJSON *json, uint32_t index)
{
    anima_gltf *gltf = reader->gltf;
    anima_gltf_target target;
    ANIMA_TRY(anima_gltf_read_target(gltf, json, &target));
    if (target.kind == ANIMA_GLTF_TO_NOTHING)
        return ANIMA_OK;
    uint32_t chosen;
    ANIMA_TRY(anima_gltf_index(anima_json_field(json, "sampler"), "sampler", reader->sampler_count,
                               &chosen, gltf->err));
    const anima_gltf_sampler *sampler = &reader->samplers[chosen];
    const char *flaw = NULL;
    anima_track keys = {.width = width_for(gltf, &target, sampler, &flaw)};
    bool is_track = target.kind != ANIMA_GLTF_TO_WEIGHTS && keys.width > 1;
    if (!flaw)
        ANIMA_TRY(anima_gltf_read_keys(gltf, sampler, is_track, &keys, &flaw));
    if (flaw)
        return anima_gltf_warn(gltf, "clip \"%s\": channel %u skipped: %s", reader->clip->name,
                               index, flaw);
    if (keys.times[keys.key_count - 1] > reader->clip->duration)
        reader->clip->duration = keys.times[keys.key_count - 1];
    if (target.kind == ANIMA_GLTF_TO_JOINT)
        return add_joint_track(reader, &target, &keys);
    if (target.kind == ANIMA_GLTF_TO_WEIGHTS)
        return add_weights(reader, &target, &keys);
    return target.kind == ANIMA_GLTF_TO_EXTRAS ? add_user_channel(reader, &target, &keys)
                                               : ANIMA_OK;
}

static anima_status read_channels(clip_reader *reader, const cJSON *animation)
{
    anima_gltf *gltf = reader->gltf;
    anima_clip *clip = reader->clip;
    const cJSON *channels = anima_gltf_array(animation, "channels");
    ANIMA_TRY(anima_gltf_read_samplers(gltf, animation, &reader->samplers, &reader->sampler_count));
    clip->tracks = ANIMA_NEW(&gltf->model->arena, anima_track, anima_gltf_count(channels));
    if (!clip->tracks)
        return anima_no_memory(gltf->err);
    uint32_t index = 0;
    ANIMA_GLTF_COUNT_EACH (json, channels, index)
        if (read_channel(reader, json, index) != ANIMA_OK)
            return anima_error_within(gltf->err, "channel %u", index);
    clip->curves = ANIMA_NEW(&gltf->model->arena, anima_curve, reader->curves.count);
    if (!clip->curves)
        return anima_no_memory(gltf->err);
    for (; clip->curve_count < reader->curves.count; clip->curve_count++)
        clip->curves[clip->curve_count] = reader->curves.items[clip->curve_count];
    return ANIMA_OK;
}

/* Its own name, unless that is missing, taken, or could be another clip's place in the group. */
static const char *name_clip(anima_model *model, const cJSON *json, uint32_t index)
{
    const char *name = anima_gltf_as_name(anima_json_text(json, "name", ""));
    bool usable = name && !anima_gltf_is_numbered(name, GROUP "/");
    for (uint32_t i = 0; usable && i < index; i++)
        usable = strcmp(model->clips[i].name, name) != 0;
    return usable ? anima_arena_text(&model->arena, name)
                  : anima_arena_format(&model->arena, GROUP "/%u", index);
}

static anima_status read_clip(anima_gltf *gltf, const cJSON *json, uint32_t index)
{
    anima_clip *clip = &gltf->model->clips[index];
    clip->fade_in = clip->fade_out = CLIP_FADE;
    clip->name = name_clip(gltf->model, json, index);
    if (!clip->name)
        return anima_no_memory(gltf->err);
    clip_reader reader = {.gltf = gltf, .clip = clip};
    anima_status status = read_channels(&reader, json);
    free(reader.curves.items);
    for (int table = 0; table < NAME_TABLES; table++)
        anima_names_free(&reader.claimed[table]);
    return status == ANIMA_OK ? ANIMA_OK : anima_error_within(gltf->err, "animation %u", index);
}

anima_status anima_gltf_read_clips(anima_gltf *gltf)
{
    anima_model *model = gltf->model;
    const cJSON *animations = anima_gltf_array(gltf->document, "animations");
    uint32_t count = anima_gltf_count(animations);
    if (count == 0)
        return ANIMA_OK;
    if (count > ANIMA_GLTF_MAX_CLIPS)
        return anima_fail(gltf->err, ANIMA_LIMIT, "%u animations, and the limit is %d", count,
                          ANIMA_GLTF_MAX_CLIPS);
    ANIMA_TRY(anima_gltf_survey_targets(gltf, animations));
    anima_group_entry *entries = ANIMA_NEW(&model->arena, anima_group_entry, count);
    model->clips = ANIMA_NEW(&model->arena, anima_clip, count);
    model->groups = ANIMA_NEW(&model->arena, anima_group, 1);
    if (!entries || !model->clips || !model->groups)
        return anima_no_memory(gltf->err);
    model->groups[model->group_count++] = (anima_group){GROUP, entries, count};
    ANIMA_GLTF_EACH (json, animations) {
        uint32_t index = model->clip_count++;
        entries[index] = (anima_group_entry){(int32_t)index, ANIMA_UNSET, ANIMA_UNSET, NULL};
        ANIMA_TRY(read_clip(gltf, json, index));
    }
    return ANIMA_OK;
}

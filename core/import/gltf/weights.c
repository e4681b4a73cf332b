/* A first look at the clips, to learn which shapes of one name they key differently. */
#include "core/import/gltf/samplers.h"
#include "core/import/gltf/shapes.h"
#include "core/import/gltf/targets.h"

static bool is_constant(const anima_track *keys, uint32_t column, float *value)
{
    size_t first = keys->interpolation == ANIMA_TRACK_CUBIC ? 1 : 0;
    *value = keys->values[first * keys->width + column];
    for (size_t item = 0; item < anima_track_size(keys) / keys->width; item++)
        if (keys->values[item * keys->width + column] !=
            (anima_track_is_value(keys, item) ? *value : 0))
            return false;
    return true;
}

/* Exporters key every shape of a mesh, so keys that hold one at rest count as none. */
static void note_keys(anima_gltf_shape *shape, uint32_t clip, const anima_track *keys,
                      uint32_t column)
{
    float value;
    bool constant = is_constant(keys, column, &value);
    if (constant && value == shape->rest)
        return;
    anima_gltf_add_to_fingerprint(shape, &(uint64_t){clip}, sizeof(uint64_t));
    if (constant) {
        anima_gltf_add_to_fingerprint(shape, &value, sizeof value);
        return;
    }
    anima_gltf_add_to_fingerprint(shape, &keys->interpolation, sizeof keys->interpolation);
    anima_gltf_add_to_fingerprint(shape, keys->times, keys->key_count * sizeof *keys->times);
    for (size_t at = column; at < anima_track_size(keys); at += keys->width)
        anima_gltf_add_to_fingerprint(shape, &(float){keys->values[at] + 0},
                                      sizeof(float)); /* -0 is 0 */
}

static anima_status survey_channel(anima_gltf *gltf, const cJSON *json, uint32_t clip,
                                   const anima_gltf_sampler *samplers, uint32_t sampler_count)
{
    anima_gltf_target target;
    anima_error unread; /* a wrong target is reported when the clips are read */
    if (anima_gltf_parse_target(gltf, json, &target, &unread) != ANIMA_OK)
        return ANIMA_OK;
    anima_gltf_shape *shapes;
    anima_track keys = {.width = anima_gltf_keyed_shapes(gltf, &target, &shapes)};
    ANIMA_TRY(anima_gltf_charge_bytes(gltf, keys.width));
    bool any_namesake = false;
    for (uint32_t column = 0; column < keys.width; column++)
        any_namesake |= shapes[column].morph->name->shape_count > 1;
    if (!any_namesake)
        return ANIMA_OK;
    uint32_t chosen;
    const char *flaw;
    ANIMA_TRY(anima_gltf_index(anima_json_field(json, "sampler"), "sampler", sampler_count, &chosen,
                               gltf->err));
    ANIMA_TRY(anima_gltf_read_keys(gltf, &samplers[chosen], false, &keys, &flaw));
    for (uint32_t column = 0; !flaw && column < keys.width; column++) {
        if (shapes[column].keyed_by != clip + 1)
            note_keys(&shapes[column], clip, &keys, column);
        shapes[column].keyed_by = clip + 1;
    }
    return ANIMA_OK;
}

static anima_status survey_clip(anima_gltf *gltf, const cJSON *animation, uint32_t clip)
{
    anima_gltf_sampler *samplers;
    uint32_t count, index = 0;
    ANIMA_TRY(anima_gltf_read_samplers(gltf, animation, &samplers, &count));
    ANIMA_GLTF_COUNT_EACH (json, anima_gltf_array(animation, "channels"), index)
        if (survey_channel(gltf, json, clip, samplers, count) != ANIMA_OK)
            return anima_error_within(gltf->err, "channel %u", index);
    return ANIMA_OK;
}

anima_status anima_gltf_survey_weights(anima_gltf *gltf)
{
    uint64_t spent = gltf->spent;
    uint32_t clip = 0;
    ANIMA_GLTF_COUNT_EACH (animation, anima_gltf_array(gltf->document, "animations"), clip)
        if (survey_clip(gltf, animation, clip) != ANIMA_OK)
            return anima_error_within(gltf->err, "animation %u", clip);
    gltf->spent = spent; /* the same keys are counted when the clips are read */
    return ANIMA_OK;
}

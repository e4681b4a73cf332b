/* Reads the samplers of glTF animations, checks their keys, and converts them to curves. */
#include "core/import/gltf/samplers.h"

#include "core/import/gltf/accessors.h"
#include "core/import/path.h"

#include <inttypes.h>
#include <string.h>

static anima_status read_sampler(anima_gltf *gltf, const cJSON *json, anima_gltf_sampler *sampler)
{
    ANIMA_TRY(anima_gltf_index(anima_json_field(json, "input"), "input accessor",
                               gltf->accessor_count, &sampler->input, gltf->err));
    ANIMA_TRY(anima_gltf_index(anima_json_field(json, "output"), "output accessor",
                               gltf->accessor_count, &sampler->output, gltf->err));
    sampler->width = gltf->accessors[sampler->output].width;
    const char *word = anima_json_text(json, "interpolation", "");
    if (!*word || anima_same_but_case(word, "LINEAR"))
        sampler->interpolation = ANIMA_TRACK_LINEAR;
    else if (anima_same_but_case(word, "STEP"))
        sampler->interpolation = ANIMA_TRACK_STEP;
    else if (anima_same_but_case(word, "CUBICSPLINE"))
        sampler->interpolation = ANIMA_TRACK_CUBIC;
    else
        return anima_fail(gltf->err, ANIMA_BAD_FILE, "unknown interpolation \"%s\"", word);
    return ANIMA_OK;
}

anima_status anima_gltf_read_samplers(anima_gltf *gltf, const cJSON *animation,
                                      anima_gltf_sampler **samplers, uint32_t *count)
{
    const cJSON *items = anima_gltf_array(animation, "samplers");
    *count = 0;
    *samplers = ANIMA_NEW(&gltf->scratch, anima_gltf_sampler, anima_gltf_count(items));
    if (!*samplers)
        return anima_no_memory(gltf->err);
    ANIMA_GLTF_COUNT_EACH (json, items, *count)
        if (read_sampler(gltf, json, &(*samplers)[*count]) != ANIMA_OK)
            return anima_error_within(gltf->err, "sampler %u", *count);
    return ANIMA_OK;
}

static const char *flaw_of(const anima_track *track)
{
    if (track->key_count == 0)
        return "it has no keys";
    for (size_t key = 0; key < track->key_count; key++) {
        if (!(fabsf(track->times[key]) <= ANIMA_MAX_SECONDS))
            return "a time is too large or not a number";
        if (key > 0 && track->times[key] < track->times[key - 1])
            return "its times go backward";
    }
    for (size_t i = 0, size = anima_track_size(track); i < size; i++)
        if (!(fabsf(track->values[i]) <= ANIMA_MAX_VALUE))
            return "a value is too large or not a number";
    return NULL;
}

anima_status anima_gltf_read_keys(anima_gltf *gltf, const anima_gltf_sampler *sampler, bool keep,
                                  anima_track *track, const char **flaw)
{
    const anima_gltf_accessor *input = &gltf->accessors[sampler->input];
    const anima_gltf_accessor *output = &gltf->accessors[sampler->output];
    if (input->width != 1)
        return anima_fail(gltf->err, ANIMA_BAD_FILE, "accessor %u holds times, so must be SCALAR",
                          sampler->input);

    /* An accessor with no view can claim any count, so counts are tied to times that exist. */
    if (input->base.view == ANIMA_GLTF_NONE && input->base.count > input->sparse_values.count + 1)
        return anima_fail(gltf->err, ANIMA_BAD_FILE, "accessor %u holds times, and has no data",
                          sampler->input);
    ANIMA_TRY(anima_gltf_read_accessor(gltf, sampler->input, keep, &track->times));
    track->key_count = (uint32_t)input->base.count;
    track->interpolation = sampler->interpolation;
    uint64_t size = output->base.count * output->width;
    if (track->width > 0 && output->width > 0 && size != anima_track_size(track))
        return anima_fail(gltf->err, ANIMA_BAD_FILE,
                          "accessor %u has %" PRIu64 " numbers, and the %u keys of accessor %u "
                          "need %zu",
                          sampler->output, size, track->key_count, sampler->input,
                          anima_track_size(track));
    if (track->width > 0)
        ANIMA_TRY(anima_gltf_read_accessor(gltf, sampler->output, keep, &track->values));
    *flaw = flaw_of(track);
    return ANIMA_OK;
}

bool anima_gltf_has_unit_keys(const anima_track *track, double tolerance)
{
    for (size_t item = 0; item < anima_track_size(track) / 4; item++) {
        double square = 0;
        for (size_t i = 4 * item; i < 4 * item + 4; i++)
            square += (double)track->values[i] * track->values[i];
        if (anima_track_is_value(track, item) && fabs(square - 1) > 2 * tolerance)
            return false;
    }
    return true;
}

anima_status anima_gltf_normalise_keys(anima_gltf *gltf, anima_track *track)
{
    /* A cubic is normalised after sampling. The copy is because accessors may be shared. */
    if (track->interpolation == ANIMA_TRACK_CUBIC || anima_gltf_has_unit_keys(track, 3e-7))
        return ANIMA_OK;
    size_t size = anima_track_size(track);
    float *values = ANIMA_NEW(&gltf->model->arena, float, size);
    if (!values)
        return anima_no_memory(gltf->err);
    track->values = memcpy(values, track->values, size * sizeof *values);
    for (size_t at = 0; at < size; at += 4)
        anima_quat_normalise(values + at);
    return ANIMA_OK;
}

typedef enum { IN_TANGENT, VALUE, OUT_TANGENT } key_part;

static double part_of(const anima_track *track, uint32_t column, size_t key, key_part part)
{
    if (track->interpolation == ANIMA_TRACK_CUBIC)
        return track->values[(3 * key + part) * track->width + column];
    return part == VALUE ? track->values[key * track->width + column] : 0;
}

static bool is_flat_after(const anima_track *track, uint32_t column, size_t key)
{
    return part_of(track, column, key, VALUE) == part_of(track, column, key + 1, VALUE) &&
           part_of(track, column, key, OUT_TANGENT) == 0 &&
           part_of(track, column, key + 1, IN_TANGENT) == 0;
}

/* glTF keys every shape of a mesh at every time, so most keys lie inside a flat stretch. */
static bool is_needed(const anima_track *track, uint32_t column, size_t key)
{
    return key == 0 || key == track->key_count - 1 || !is_flat_after(track, column, key - 1) ||
           !is_flat_after(track, column, key);
}

static anima_key make_key(const anima_track *track, uint32_t column, size_t key)
{
    static const anima_segment_kind kinds[] = {[ANIMA_TRACK_STEP] = ANIMA_STEPPED,
                                               [ANIMA_TRACK_LINEAR] = ANIMA_LINEAR,
                                               [ANIMA_TRACK_CUBIC] = ANIMA_BEZIER};
    anima_key made = {.time = track->times[key],
                      .value = part_of(track, column, key, VALUE),
                      .kind = kinds[track->interpolation]};
    if (made.kind == ANIMA_BEZIER && key > 0) {
        double third = (made.time - track->times[key - 1]) / 3;
        made.handle_value[0] = part_of(track, column, key - 1, VALUE) +
                               part_of(track, column, key - 1, OUT_TANGENT) * third;
        made.handle_value[1] = made.value - part_of(track, column, key, IN_TANGENT) * third;
    }
    return made;
}

anima_status anima_gltf_make_curve(anima_gltf *gltf, const anima_track *track, uint32_t column,
                                   const char *id, anima_curve *curve)
{
    uint64_t needed = 0;
    for (size_t key = 0; key < track->key_count; key++)
        needed += is_needed(track, column, key);
    ANIMA_TRY(anima_gltf_charge_bytes(gltf, sizeof *curve + needed * sizeof(anima_key) +
                                                track->key_count));
    *curve = (anima_curve){.id = id,
                           .target = ANIMA_TARGET_PARAM,
                           .fade_in = ANIMA_UNSET,
                           .fade_out = ANIMA_UNSET,
                           .keys = ANIMA_NEW(&gltf->model->arena, anima_key, needed)};
    if (!curve->keys)
        return anima_no_memory(gltf->err);
    for (size_t key = 0; key < track->key_count; key++)
        if (is_needed(track, column, key))
            curve->keys[curve->key_count++] = make_key(track, column, key);
    return ANIMA_OK;
}

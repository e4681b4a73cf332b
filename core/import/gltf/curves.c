/* Converts a track's column to a curve, leaving out the keys inside flat stretches. */
#include "core/import/gltf/curves.h"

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

/* Reads a clip from a .motion3.json. */
#include "core/import/import.h"
#include "core/import/live2d/readers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Seconds. Editors round Duration more coarsely than the times of keys and events. */
#define DURATION_ROUNDING 0.01

/* A lower rate, like none at all, adds nothing to a lap. */
#define LOWEST_FPS 0.001

typedef struct {
    const anima_parser *in;
    anima_clip *clip;
    bool restricted;
    bool lost_curves;
    double segments, points; /* to compare with Meta */
} motion_file;

/* Moves *at past a time and a value. */
static anima_status read_point(const cJSON **at, double *time, double *value, anima_error *err)
{
    const cJSON *first = *at, *second = first ? first->next : NULL;
    if (!second)
        return anima_fail(err, ANIMA_BAD_VALUE, "Segments ends in the middle of it");
    if (!cJSON_IsNumber(first) || !(fabs(first->valuedouble) <= ANIMA_MAX_SECONDS) ||
        !cJSON_IsNumber(second) || !(fabs(second->valuedouble) <= ANIMA_MAX_VALUE))
        return anima_fail(err, ANIMA_BAD_VALUE, "Segments must hold numbers from %g to %g",
                          -ANIMA_MAX_VALUE, ANIMA_MAX_VALUE);
    *time = first->valuedouble;
    *value = second->valuedouble;
    *at = second->next;
    return ANIMA_OK;
}

static anima_status read_segment(const motion_file *motion, const cJSON **at, double start,
                                 anima_key *key)
{
    /* By the codes that a curve's Segments give them. */
    static const anima_segment_kind kinds[] = {ANIMA_LINEAR, ANIMA_BEZIER, ANIMA_STEPPED,
                                               ANIMA_INVERSE_STEPPED};
    anima_error *err = motion->in->err;
    double type = cJSON_GetNumberValue(*at);
    if (type != 0 && type != 1 && type != 2 && type != 3)
        return anima_fail(err, ANIMA_BAD_VALUE, "the segment's type must be 0, 1, 2 or 3");
    *at = (*at)->next;
    key->kind = kinds[(int)type];
    for (int i = 0; key->kind == ANIMA_BEZIER && i < 2; i++)
        ANIMA_TRY(read_point(at, &key->handle_time[i], &key->handle_value[i], err));
    if (key->kind == ANIMA_BEZIER && !motion->restricted)
        key->kind = ANIMA_FREE_BEZIER;
    ANIMA_TRY(read_point(at, &key->time, &key->value, err));
    if (key->time < start)
        return anima_fail(err, ANIMA_BAD_VALUE, "its time goes backwards, from %g to %g", start,
                          key->time);
    return ANIMA_OK;
}

/* Checks and counts the keys, and stores them too if the curve has room for them. */
static anima_status scan_keys(const motion_file *motion, const cJSON *at, anima_curve *curve)
{
    anima_error *err = motion->in->err;
    double start = 0;
    curve->key_count = 0;
    do {
        anima_key key = {0};
        anima_status status = curve->key_count == 0 ? read_point(&at, &key.time, &key.value, err)
                                                    : read_segment(motion, &at, start, &key);
        if (status != ANIMA_OK) {
            anima_error_within(err, "key %u", curve->key_count);
            return status;
        }
        if (curve->keys)
            curve->keys[curve->key_count] = key;
        curve->key_count++;
        start = key.time;
    } while (at);
    return ANIMA_OK;
}

static anima_status read_target(const anima_parser *in, const cJSON *item, const char *id,
                                anima_target *target)
{
    const char *kind = anima_json_text(item, "Target", "");
    if (strcmp(kind, "Parameter") == 0)
        *target = ANIMA_TARGET_PARAM;
    else if (strcmp(kind, "PartOpacity") == 0)
        *target = ANIMA_TARGET_PART;
    else if (strcmp(kind, "Model") == 0)
        *target = strcmp(id, "Opacity") == 0    ? ANIMA_TARGET_OPACITY
                  : strcmp(id, "EyeBlink") == 0 ? ANIMA_TARGET_EYES
                  : strcmp(id, "LipSync") == 0  ? ANIMA_TARGET_LIPS
                                                : ANIMA_TARGET_CHANNEL;
    else
        return anima_fail(in->err, ANIMA_BAD_VALUE,
                          "Target must be Model, Parameter or PartOpacity");
    return ANIMA_OK;
}

static void count_points(motion_file *motion, const anima_curve *curve)
{
    motion->segments += curve->key_count - 1;
    motion->points += curve->key_count;
    for (uint32_t i = 1; i < curve->key_count; i++)
        if (curve->keys[i].kind == ANIMA_BEZIER || curve->keys[i].kind == ANIMA_FREE_BEZIER)
            motion->points += 2;
}

static anima_status add_curve(motion_file *motion, const cJSON *item)
{
    const anima_parser *in = motion->in;
    anima_curve curve = {.closes_loop = true, .fade_in = ANIMA_UNSET, .fade_out = ANIMA_UNSET};
    anima_items numbers;
    const char *id;
    ANIMA_TRY(anima_need_name(in, item, "Id", &id));
    ANIMA_TRY(read_target(in, item, id, &curve.target));
    ANIMA_TRY(anima_member_items(in, item, "Segments", UINT32_MAX, &numbers));
    if (!numbers.first)
        return anima_fail(in->err, ANIMA_BAD_VALUE, "it has no Segments");
    ANIMA_TRY(scan_keys(motion, numbers.first, &curve));
    ANIMA_TRY(anima_optional_fades(in, item, &curve.fade_in, &curve.fade_out));
    curve.id = anima_arena_text(in->arena, id);
    curve.keys = ANIMA_NEW(in->arena, anima_key, curve.key_count);
    if (!curve.id || !curve.keys)
        return anima_no_memory(in->err);
    ANIMA_TRY(scan_keys(motion, numbers.first, &curve));
    count_points(motion, &curve);
    motion->clip->curves[motion->clip->curve_count++] = curve;
    return ANIMA_OK;
}

static anima_status read_curves(motion_file *motion, const cJSON *document)
{
    const anima_parser *in = motion->in;
    anima_items curves;
    ANIMA_TRY(anima_member_items(in, document, "Curves", ANIMA_LIVE2D_MAX_ITEMS, &curves));
    motion->clip->curves = ANIMA_NEW(in->arena, anima_curve, curves.count);
    if (!motion->clip->curves)
        return anima_no_memory(in->err);
    ANIMA_EACH_ITEM (item, curves) {
        anima_status outcome = add_curve(motion, item);
        const char *id = anima_member_text(item, "Id");
        ANIMA_TRY(id && strlen(id) <= ANIMA_LIVE2D_MAX_NAME_BYTES
                      ? anima_parser_skip_bad(in, outcome, "curve \"%s\"", id)
                      : anima_parser_skip_bad(in, outcome, "Curves[%u]", curves.index));
    }
    motion->lost_curves = motion->clip->curve_count < curves.count;
    return ANIMA_OK;
}

static anima_status read_duration(const anima_parser *in, const cJSON *meta, anima_clip *clip)
{
    clip->duration = ANIMA_UNSET;
    ANIMA_TRY(anima_optional_number(in, meta, "Duration", 0, ANIMA_MAX_SECONDS, &clip->duration));
    if (clip->duration >= 0)
        return ANIMA_OK;
    clip->duration = 0;
    for (uint32_t i = 0; i < clip->curve_count; i++)
        clip->duration =
            fmax(clip->duration, clip->curves[i].keys[clip->curves[i].key_count - 1].time);
    return anima_parser_warn(in, "with no Meta.Duration, the motion ends at its last key");
}

static anima_status compare_count(const anima_parser *in, const cJSON *meta, const char *key,
                                  double actual)
{
    const cJSON *stated = anima_json_field(meta, key);
    if (!cJSON_IsNumber(stated) || stated->valuedouble == actual)
        return ANIMA_OK;
    return anima_parser_warn(in, "Meta.%s is %.10g, but the curves give %.0f; the curves count",
                             key, stated->valuedouble, actual);
}

static anima_status compare_counts(const motion_file *motion, const cJSON *meta)
{
    if (motion->lost_curves) /* what they held is not known */
        return ANIMA_OK;
    ANIMA_TRY(compare_count(motion->in, meta, "CurveCount", motion->clip->curve_count));
    ANIMA_TRY(compare_count(motion->in, meta, "TotalSegmentCount", motion->segments));
    return compare_count(motion->in, meta, "TotalPointCount", motion->points);
}

typedef struct {
    anima_marker marker;
    uint32_t place; /* in the file, which orders events of one time */
} placed_marker;

static int by_time(const void *left, const void *right)
{
    const placed_marker *a = left, *b = right;
    if (a->marker.time != b->marker.time)
        return a->marker.time < b->marker.time ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

static anima_status sort_markers(anima_clip *clip, anima_error *err)
{
    if (clip->marker_count < 2)
        return ANIMA_OK;
    placed_marker *placed = malloc(clip->marker_count * sizeof *placed);
    if (!placed)
        return anima_no_memory(err);
    for (uint32_t i = 0; i < clip->marker_count; i++)
        placed[i] = (placed_marker){clip->markers[i], i};
    qsort(placed, clip->marker_count, sizeof *placed, by_time);
    for (uint32_t i = 0; i < clip->marker_count; i++)
        clip->markers[i] = placed[i].marker;
    free(placed);
    return ANIMA_OK;
}

static anima_status add_marker(const anima_parser *in, const cJSON *item, anima_clip *clip)
{
    double time = 0;
    ANIMA_TRY(anima_need_number(in, item, "Time", 0, ANIMA_MAX_SECONDS, &time));
    if (time > clip->duration + DURATION_ROUNDING)
        return anima_fail(in->err, ANIMA_BAD_VALUE, "Time is %g, after the motion's end at %g",
                          time, clip->duration);
    const cJSON *value = anima_json_field(item, "Value");
    if (value && !cJSON_IsString(value))
        return anima_fail(in->err, ANIMA_BAD_VALUE, "Value must be text");
    anima_marker marker = {.time = fmin(time, clip->duration)};
    ANIMA_TRY(anima_parser_copy(in, value ? value->valuestring : "", &marker.value));
    clip->markers[clip->marker_count++] = marker;
    return ANIMA_OK;
}

static anima_status read_markers(const anima_parser *in, const cJSON *document, anima_clip *clip)
{
    anima_items events;
    ANIMA_TRY(anima_optional_items(in, document, "UserData", &events));
    clip->markers = ANIMA_NEW(in->arena, anima_marker, events.count);
    if (!clip->markers)
        return anima_no_memory(in->err);
    ANIMA_EACH_ITEM (item, events)
        ANIMA_TRY(
            anima_parser_skip_bad(in, add_marker(in, item, clip), "UserData[%u]", events.index));
    return sort_markers(clip, in->err);
}

anima_status anima_motion3_read(const anima_parser *in, const cJSON *document, anima_clip *clip)
{
    *clip = (anima_clip){.fade_in = ANIMA_UNSET, .fade_out = ANIMA_UNSET};
    if (!cJSON_IsArray(anima_json_field(document, "Curves")))
        return anima_fail(in->err, ANIMA_BAD_VALUE, "not a motion: it has no list of Curves");
    motion_file motion = {.in = in, .clip = clip};
    const cJSON *meta = anima_json_field(document, "Meta");
    if (meta && !cJSON_IsObject(meta))
        ANIMA_TRY(anima_parser_skip_bad(
            in, anima_fail(in->err, ANIMA_BAD_VALUE, "it must be an object"), "Meta"));
    ANIMA_TRY(anima_optional_flag(in, meta, "AreBeziersRestricted", &motion.restricted));
    ANIMA_TRY(anima_optional_fades(in, meta, &clip->fade_in, &clip->fade_out));
    ANIMA_TRY(
        anima_optional_number(in, meta, "Fps", -ANIMA_MAX_VALUE, ANIMA_MAX_VALUE, &clip->fps));
    if (clip->fps < LOWEST_FPS)
        clip->fps = 0;
    ANIMA_TRY(read_curves(&motion, document));
    ANIMA_TRY(read_duration(in, meta, clip));
    ANIMA_TRY(compare_counts(&motion, meta));
    return read_markers(in, document, clip);
}

anima_status anima_import_motion(const struct cJSON *document, anima_arena *arena, anima_clip *clip,
                                 anima_error *err)
{
    return anima_motion3_read(&(anima_parser){.arena = arena, .err = err}, document, clip);
}

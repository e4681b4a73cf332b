/* Channels: a clip's own named values, and the watches that report when they cross a threshold. */
#include "daemon/service/features/channels.h"
#include "daemon/service/features/definitions.h"

#include <math.h>
#include <string.h>

enum { LINEAR, STEP };
static const char *const interpolations[] = {[LINEAR] = "linear", [STEP] = "step", NULL};

/* clang-format off */
#define CHANNEL_FIELD {"channel", &anima_channel_type, "The channel's name.", .required = true}
/* clang-format on */

static const anima_field watch_fields[] = {
    ANIMA_AVATAR_FIELD, CHANNEL_FIELD, ANIMA_THRESHOLD_FIELD, {0}};
static const anima_field unwatch_fields[] = {ANIMA_AVATAR_FIELD, CHANNEL_FIELD, {0}};

static anima_status on_watch(anima_call *call)
{
    return anima_channel_watch(call->avatar, anima_text(&call->args, "channel"),
                               anima_number(&call->args, "threshold"), call->err);
}

static anima_status on_unwatch(anima_call *call)
{
    return anima_channel_unwatch(call->avatar, anima_text(&call->args, "channel"), call->err);
}

static const anima_field key_fields[] = {
    {"time", &anima_number_type, "In the clip.", ANIMA_SECONDS, .required = true},
    {"value", &anima_channel_value_type,
     "The channel's value then; true is 1 and false 0. Four numbers of length 1 in every key are a "
     "rotation.",
     ANIMA_ANY_VALUE, .required = true},
    {"interpolation", &anima_choice_type,
     "How it gets from this key to the next. If left out, a boolean steps and a number is linear.",
     .choices = interpolations},
    {0},
};

static const anima_field define_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"channel", &anima_name_type, "The channel's name.", .required = true},
    {"motion", &anima_motion_type, "The motion, or every motion of a group, to carry it.",
     .required = true},
    {"from", &anima_model_type, "The model or clip file that the motion is played from."},
    {"keys", &anima_records_type, "In order of time.", ANIMA_RANGE(0, ANIMA_MAX_CHANNEL_KEYS),
     .members = key_fields, .required = true},
    {"threshold", &anima_number_type, "If given, the channel is also watched.", ANIMA_ANY_VALUE},
    {0},
};

static uint32_t width_of(const anima_args *key)
{
    const anima_arg *value = anima_arg_at(key, "value");
    return cJSON_IsArray(value->json) ? value->count : 1;
}

static anima_status check_keys(anima_call *call)
{
    const anima_arg *keys = anima_arg_at(&call->args, "keys");
    for (uint32_t i = 1; i < keys->count; i++)
        if (anima_number(&keys->records[i], "time") < anima_number(&keys->records[i - 1], "time"))
            return anima_fail(call->err, ANIMA_BAD_VALUE,
                              "keys: item %u: time must not be before item %u's", i, i - 1);
    for (uint32_t i = 1; i < keys->count; i++)
        if (width_of(&keys->records[i]) != width_of(keys->records))
            return anima_fail(call->err, ANIMA_BAD_VALUE,
                              "keys: item %u: value must be of the same size as item 0's", i);
    return ANIMA_OK;
}

static bool steps_from(const anima_args *key)
{
    unsigned usual = cJSON_IsBool(anima_arg_at(key, "value")->json) ? STEP : LINEAR;
    return anima_whole_or(key, "interpolation", usual) == STEP;
}

static bool is_rotation(const anima_track *track)
{
    for (size_t i = 0; track->width == 4 && i < track->key_count; i++) {
        const float *q = &track->values[4 * i];
        if (fabsf(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3] - 1) > 0.01F)
            return false;
    }
    return track->width == 4;
}

/* A track has one interpolation, so a step becomes two keys at one time. */
static anima_status define_track(anima_call *call, const anima_arg *given)
{
    if (anima_given(&call->args, "threshold"))
        return anima_fail(call->err, ANIMA_BAD_VALUE, "threshold: a vector has no edges to watch");
    size_t width = width_of(given->records), count = 0;
    float *times = ANIMA_NEW(call->arena, float, 2 * (size_t)given->count);
    float *values = ANIMA_NEW(call->arena, float, 2 * width * given->count);
    if (!times || !values)
        return anima_no_memory(call->err);
    for (const anima_args *key = given->records; key < given->records + given->count; key++) {
        double exact = anima_number(key, "time");
        float time =
            (float)exact > exact ? nextafterf((float)exact, 0) : (float)exact; /* rounds down */
        for (const anima_args *held = count > 0 && steps_from(key - 1) ? key - 1 : key; held <= key;
             held++) {
            memcpy(&values[count * width], anima_arg_at(held, "value")->vector,
                   width * sizeof *values);
            times[count++] = time;
        }
    }
    anima_track track = {anima_text(&call->args, "channel"),
                         ANIMA_TRACK_CHANNEL,
                         ANIMA_VECTOR,
                         ANIMA_TRACK_LINEAR,
                         (uint32_t)width,
                         (uint32_t)count,
                         times,
                         values};
    if (is_rotation(&track)) {
        track.path = ANIMA_ROTATION;
        for (size_t i = 0; i < count; i++)
            anima_quat_normalise(&values[4 * i]);
    }
    return anima_channel_define_track(call->avatar, anima_arg_at(&call->args, "motion")->playlist,
                                      &track, call->err);
}

static anima_status on_define(anima_call *call)
{
    const anima_args *args = &call->args;
    const anima_arg *given = anima_arg_at(args, "keys");
    ANIMA_TRY(check_keys(call));
    if (given->count > 0 && width_of(given->records) > 1)
        return define_track(call, given);
    anima_key *keys = ANIMA_NEW(call->arena, anima_key, given->count);
    if (!keys)
        return anima_no_memory(call->err);
    for (uint32_t i = 0; i < given->count; i++) {
        bool stepped = i > 0 && steps_from(&given->records[i - 1]);
        keys[i] = (anima_key){.time = anima_number(&given->records[i], "time"),
                              .value = anima_number(&given->records[i], "value"),
                              .kind = stepped ? ANIMA_STEPPED : ANIMA_LINEAR};
    }
    ANIMA_TRY(anima_channel_define(call->avatar, anima_arg_at(args, "motion")->playlist,
                                   anima_text(args, "channel"), keys, given->count, call->err));
    return anima_given(args, "threshold") ? on_watch(call) : ANIMA_OK;
}

static const anima_method methods[] = {
    {"channel.watch",
     "Sends `channel.rise` and `channel.fall` for each crossing of a threshold, with its exact "
     "time.",
     NULL, watch_fields, ANIMA_LASTING_CONTROL, .run = on_watch},
    {"channel.unwatch", "Stops those events.", NULL, unwatch_fields, ANIMA_LASTING_CONTROL,
     .run = on_unwatch},
    {"channel.define", "Adds a channel to a motion, for this avatar alone.", NULL, define_fields,
     ANIMA_LASTING_CONTROL, .creates = ANIMA_CREATES_NAMES, .run = on_define,
     .precheck = check_keys},
    {0},
};

/* The document --------------------------------------------------------------------------------- */

static void write_keys(const anima_curve *curve, const anima_track *track, anima_out *out)
{
    anima_out_array(out, "keys");
    for (size_t i = 0; i < track->key_count; i++) {
        anima_out_object(out, NULL);
        anima_out_double(out, "time", track->times[i]);
        anima_out_array(out, "value");
        for (size_t k = 0; k < track->width; k++)
            anima_out_float(out, NULL, track->values[i * track->width + k]);
        anima_out_end_array(out);
        anima_out_end_object(out);
    }
    for (uint32_t i = 0; i < curve->key_count; i++) {
        anima_out_object(out, NULL);
        anima_out_double(out, "time", curve->keys[i].time);
        anima_out_double(out, "value", curve->keys[i].value);
        if (i + 1 < curve->key_count && curve->keys[i + 1].kind == ANIMA_STEPPED)
            anima_out_text(out, "interpolation", "step");
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

static void write_channels(const anima_avatar *avatar, anima_section_writer *writer)
{
    for (uint32_t i = 0; i < avatar->channels.added.count; i++) {
        const anima_added_channel *added = &avatar->channels.added.items[i];
        uint64_t stamp = anima_stamp_text(added->stamp, added->curve.id);
        anima_out *out = anima_begin_stamped_item(
            writer, anima_stamp_motion_name(stamp, avatar, added->playlist));
        if (!out)
            continue;
        anima_out_text(out, "channel", added->curve.id);
        anima_write_motion_name(avatar, "motion", added->playlist->name, added->playlist, out);
        write_keys(&added->curve, &added->track, out);
    }
}

static void write_watches(const anima_avatar *avatar, anima_section_writer *writer)
{
    for (uint32_t i = 0; i < avatar->channels.all.count; i++) {
        const anima_channel *channel = &avatar->channels.all.items[i];
        if (!channel->watched)
            continue;
        anima_out *out = anima_begin_item(writer);
        anima_out_text(out, "channel", channel->name);
        anima_out_double(out, "threshold", channel->trigger.threshold);
        if (writer->live)
            anima_out_bool(out, "on", channel->trigger.on);
    }
}

anima_status anima_declare_item_channel(anima_importer *importer, const anima_item *item,
                                        anima_item_use use, anima_item_halves *halves)
{
    (void)halves;
    anima_call *call = importer->call;
    const char *name = anima_item_text(item, "channel");
    const anima_channel *channel;
    if (!name || use == ANIMA_PROBE_ITEM ||
        anima_channel_find(call->avatar, name, &channel, call->err) == ANIMA_OK)
        return ANIMA_OK;
    const char *copy = anima_arena_text(call->arena, name);
    if (!copy || !anima_names_put(&importer->missing, copy, copy))
        return anima_no_memory(call->err);
    return anima_channel_declare(call->avatar, name, call->err);
}

/* A channel cannot be used while the avatar has one of that name with values of another size. */
static const char *unusable_name(const anima_importer *importer, const cJSON *params)
{
    const char *name = anima_json_text(params, "channel", NULL);
    const char *blend = anima_unresolved_blend(importer, params);
    const cJSON *key = cJSON_GetArrayItem(anima_json_get(params, "keys"), 0);
    uint32_t width = (uint32_t)cJSON_GetArraySize(anima_json_get(key, "value"));
    const anima_channel *channel;
    anima_error unknown;
    if (blend || anima_channel_find(importer->call->avatar, name, &channel, &unknown) != ANIMA_OK)
        return blend;
    return channel->width != (width > 0 ? width : 1) ? name : NULL;
}

static bool may_borrow(const anima_avatar *avatar)
{
    return avatar->channels.added.count > 0;
}

static const anima_document_section channels = {"channels",     "channel.define",
                                                write_channels, .is_list = true,
                                                .early = true,  .unusable_name = unusable_name};

static const anima_document_section watches = {
    .name = "watches",
    .method = "channel.watch",
    .write = write_watches,
    .is_list = true,
    .shown = true,
    .split = anima_declare_item_channel,
    .unusable_name = unusable_name,
};

const anima_feature anima_channels_feature = {
    .methods = methods,
    .stage = &anima_channels_stage,
    .sections = ANIMA_SECTIONS(&channels, &watches),
    .rules = ANIMA_RULES({"channel.watch", &watches, "channel"},
                         {"channel.unwatch", &watches, "channel"}),
    .may_borrow = may_borrow,
};

/* User channels, and the props that follow them. */
#include "daemon/service/methods/families.h"

#include <math.h>
#include <string.h>

enum { LINEAR, STEP };
enum { EDGE, SAMPLE };
static const char *const interpolations[] = {[LINEAR] = "linear", [STEP] = "step", NULL};
static const char *const modes[] = {[EDGE] = "edge", [SAMPLE] = "sample", NULL};

/* clang-format off */
#define CHANNEL_FIELD {"channel", &anima_channel_type, "The channel's name.", .required = true}
#define PROP_FIELD {"prop", &anima_name_type, "The prop's name.", .required = true}
#define THRESHOLD_FIELD                                                                            \
    {"threshold", &anima_number_type, "The channel is on while it is above this.",                 \
     ANIMA_ANY_VALUE, .fallback = "0.5"}
/* clang-format on */

static const anima_field watch_fields[] = {ANIMA_AVATAR_FIELD, CHANNEL_FIELD, THRESHOLD_FIELD, {0}};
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
            (float)exact > exact ? nextafterf((float)exact, 0) : (float)exact; /* never late */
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

static const anima_field prop_add_fields[] = {
    ANIMA_AVATAR_FIELD,
    PROP_FIELD,
    ANIMA_TRANSFORM_FIELDS,
    {"joint", &anima_joint_type,
     "The joint to follow. With no channel it always does, and the transform is relative to it; "
     "else the transform is in model space."},
    {"channel", &anima_channel_type, "It follows the joint while this is on."},
    THRESHOLD_FIELD,
    {"mode", &anima_choice_type,
     "Take it and let go at the exact time of each edge, or at the tick that first sees the "
     "change, which builds up error.",
     .choices = modes, .fallback = "\"edge\""},
    {0},
};

static anima_status check_prop(anima_call *call)
{
    if (anima_given(&call->args, "channel") && !anima_given(&call->args, "joint"))
        return anima_fail(call->err, ANIMA_BAD_VALUE, "a prop with a channel needs a joint");
    return ANIMA_OK;
}

static anima_status on_prop_add(anima_call *call)
{
    const anima_args *args = &call->args;
    const anima_arg *joint = anima_given(args, "joint");
    ANIMA_TRY(check_prop(call));
    anima_prop_settings prop = {.name = anima_text(args, "prop"),
                                .joint = joint ? joint->slot : ANIMA_NO_SLOT,
                                .channel = anima_text(args, "channel"),
                                .threshold = anima_number(args, "threshold"),
                                .sampled = anima_whole(args, "mode") == SAMPLE};
    anima_given_transform(args, &prop.transform);
    return anima_prop_add(call->avatar, &prop, call->err);
}

static const anima_field prop_remove_fields[] = {ANIMA_AVATAR_FIELD, PROP_FIELD, {0}};

static anima_status on_prop_remove(anima_call *call)
{
    return anima_prop_remove(call->avatar, anima_text(&call->args, "prop"), call->err);
}

static void write_attachments(const anima_avatar *avatar, anima_out *out)
{
    anima_out_array(out, "attachments");
    for (uint32_t i = 0; i < avatar->props.count; i++) {
        const anima_prop *prop = &avatar->props.items[i];
        uint32_t joint = prop->settings.joint;
        anima_out_object(out, NULL);
        anima_out_text(out, "prop", prop->settings.name);
        anima_out_text(out, "joint",
                       joint == ANIMA_NO_SLOT ? NULL : avatar->model->rig.joints[joint].name);
        anima_out_text(out, "channel", prop->settings.channel);
        anima_out_text(out, "mode", modes[prop->settings.sampled ? SAMPLE : EDGE]);
        anima_out_bool(out, "held", prop->held);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

void anima_write_watches(anima_call *call)
{
    anima_out *out = call->out;
    anima_out_array(out, "watches");
    for (uint32_t i = 0; i < call->avatar->channels.all.count; i++) {
        const anima_channel *channel = &call->avatar->channels.all.items[i];
        if (!channel->watched)
            continue;
        anima_out_object(out, NULL);
        anima_out_text(out, "channel", channel->name);
        anima_out_double(out, "threshold", channel->trigger.threshold);
        anima_out_bool(out, "on", channel->trigger.on);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
    write_attachments(call->avatar, out);
}

const anima_method anima_channel_methods[] = {
    {"channel.watch",
     "Sends `channel.rise` and `channel.fall` for each crossing of a threshold, with its exact "
     "time.",
     NULL, watch_fields, ANIMA_LASTING_CONTROL, .run = on_watch},
    {"channel.unwatch", "Stops those events.", NULL, unwatch_fields, ANIMA_LASTING_CONTROL,
     .run = on_unwatch},
    {"channel.define", "Adds a channel to a motion, for this avatar alone.", NULL, define_fields,
     ANIMA_LASTING_CONTROL, .creates = ANIMA_CREATES_NAMES, .run = on_define,
     .precheck = check_keys},
    {"prop.add",
     "Adds or replaces a prop, which follows a joint while a channel is on and stays where it was "
     "let go.",
     NULL, prop_add_fields, ANIMA_LASTING_CONTROL, .creates = ANIMA_CREATES_NAMES,
     .run = on_prop_add, .precheck = check_prop},
    {"prop.remove", "Removes a prop.", NULL, prop_remove_fields, ANIMA_LASTING_CONTROL,
     .run = on_prop_remove},
    {0},
};

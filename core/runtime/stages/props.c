/* Props: their commands, and their picking up and putting down in the event phase. */
#include "core/model/unicode.h"
#include "core/runtime/serialize.h"
#include "core/runtime/stages/channels_internal.h"
#include "core/runtime/stages/drives_internal.h"
#include "core/runtime/stages/joints_internal.h"

#include <stdlib.h>

static anima_affine joint_in_model_space(const anima_rig *rig, const anima_transform *local,
                                         uint32_t joint)
{
    anima_affine whole = anima_affine_from(&local[joint]);
    for (int32_t up = rig->joints[joint].parent; up >= 0; up = rig->joints[up].parent) {
        anima_affine parent = anima_affine_from(&local[up]);
        whole = anima_affine_multiply(&parent, &whole);
    }
    return whole;
}

/* Poses the joints again, through the same stages as the tick, for a moment between frames. */
static anima_affine joint_at(const anima_avatar *avatar, uint32_t joint, anima_moment moment)
{
    anima_scratch *scratch = &avatar->world->scratch[0];
    anima_mixing mixing = {
        .avatar = avatar, .scratch = scratch, .moment = moment, .local = scratch->locals};
    anima_joints_rest(&avatar->model->rig, mixing.local);
    anima_mix_layers(&mixing, false);
    anima_drives_move_joints(avatar, false, mixing.local);
    anima_mix_layers(&mixing, true);
    anima_drives_move_joints(avatar, true, mixing.local);
    return joint_in_model_space(&avatar->model->rig, mixing.local, joint);
}

/* A joint scaled to nothing cannot take hold. */
static void take_hold(anima_prop *prop, const anima_affine *joint)
{
    anima_affine inverse;
    prop->held = anima_affine_invert(joint, &inverse);
    if (prop->held)
        prop->at = anima_affine_multiply(&inverse, &prop->at);
}

void anima_prop_grip(anima_avatar *avatar, anima_prop *prop, bool held, anima_moment moment)
{
    if (held == prop->held)
        return;
    anima_affine joint = joint_at(avatar, prop->settings.joint, moment);
    if (held) {
        take_hold(prop, &joint);
    } else {
        prop->at = anima_affine_multiply(&joint, &prop->at);
        prop->held = false;
    }
}

static void show(const anima_avatar *avatar, anima_prop *prop)
{
    anima_affine at = prop->at;
    if (prop->held) {
        anima_affine joint =
            joint_in_model_space(&avatar->model->rig, avatar->local_joints, prop->settings.joint);
        at = anima_affine_multiply(&joint, &at);
    }
    prop->shown = anima_affine_split(&at);
}

/* Picks up or puts down the prop by the channel and the joint as this frame has them. */
static void grip_by_sample(const anima_avatar *avatar, anima_prop *prop)
{
    bool on = avatar->channels.all.items[prop->channel].value[0] > prop->settings.threshold;
    prop->trigger.on = on;
    if (on && !prop->held) {
        anima_affine joint =
            joint_in_model_space(&avatar->model->rig, avatar->local_joints, prop->settings.joint);
        take_hold(prop, &joint);
    } else if (!on && prop->held) {
        prop->at = anima_affine_from(&prop->shown);
        prop->held = false;
    }
}

void anima_props_report(anima_avatar *avatar, bool skips)
{
    for (uint32_t i = 0; i < avatar->props.count; i++) {
        anima_prop *prop = &avatar->props.items[i];
        if (prop->channel != ANIMA_NO_SLOT &&
            (skips || prop->settings.sampled ||
             !anima_channel_owner_of(avatar, &avatar->channels.all.items[prop->channel]).play))
            grip_by_sample(avatar, prop);
        show(avatar, prop);
    }
}

/* The stage only marks avatars with props. They move in the event phase, where edges are found. */
static void run(anima_step_context *step)
{
    for (unsigned i = 0; i < step->special_count; i++)
        if (step->avatars[i]->props.count > 0)
            step->block->eventful |= anima_lane_of(step->avatars[i]);
}

static anima_prop *prop_named(const anima_avatar *avatar, const char *name)
{
    for (uint32_t i = 0; i < avatar->props.count; i++)
        if (anima_same_name(avatar->props.items[i].settings.name, name))
            return &avatar->props.items[i];
    return NULL;
}

/* Copies the prop's name, points it at its channel's name, and puts it in the list. */
static anima_status put_prop(anima_avatar *avatar, anima_prop prop, anima_error *err)
{
    anima_props *props = &avatar->props;
    char *name = ANIMA_RESERVE(props, 1) ? strdup(prop.settings.name) : NULL;
    if (!name)
        return anima_no_memory(err);
    prop.settings.name = name;
    prop.settings.channel =
        prop.channel == ANIMA_NO_SLOT ? NULL : avatar->channels.all.items[prop.channel].name;
    anima_prop *place = prop_named(avatar, name);
    if (place)
        free((char *)place->settings.name);
    else
        place = &props->items[props->count++];
    *place = prop;
    show(avatar, place);
    anima_mark_dirty(avatar);
    return ANIMA_OK;
}

anima_status anima_prop_add(anima_avatar *avatar, const anima_prop_settings *settings,
                            anima_error *err)
{
    anima_prop prop = {.settings = *settings,
                       .at = anima_affine_from(&settings->transform),
                       .held = settings->joint != ANIMA_NO_SLOT && !settings->channel,
                       .channel = ANIMA_NO_SLOT,
                       .trigger.threshold = settings->threshold};
    if (settings->channel && settings->joint == ANIMA_NO_SLOT)
        return anima_fail(err, ANIMA_BAD_VALUE, "a prop with a channel needs a joint to follow");
    if (settings->channel)
        ANIMA_TRY(anima_channel_find_scalar(avatar, settings->channel, &prop.channel, err));
    if (!prop_named(avatar, settings->name))
        ANIMA_TRY(anima_check_limit(avatar->props.count, avatar->world->config.limits.props,
                                    "props", err));
    return put_prop(avatar, prop, err);
}

anima_status anima_prop_remove(anima_avatar *avatar, const char *name, anima_error *err)
{
    anima_prop *prop = prop_named(avatar, name);
    if (!prop) {
        anima_suggestion suggestion = anima_world_suggestion(avatar->world, name);
        for (uint32_t i = 0; i < avatar->props.count; i++)
            anima_suggest(&suggestion, avatar->props.items[i].settings.name);
        return anima_fail_unknown(err, ANIMA_UNKNOWN_NAME, "prop", &suggestion);
    }
    free((char *)prop->settings.name);
    ANIMA_REMOVE(&avatar->props, (size_t)(prop - avatar->props.items));
    return ANIMA_OK;
}

/* A prop whose joint or channel has gone stays where it was last shown. */
static anima_status rebind_state(const anima_rebind *rebind, anima_error *err)
{
    for (uint32_t i = 0; i < rebind->from->props.count; i++) {
        anima_prop prop = rebind->from->props.items[i];
        anima_prop_settings *settings = &prop.settings;
        if (settings->joint != ANIMA_NO_SLOT)
            settings->joint = rebind->joint_map[settings->joint];
        if (settings->joint == ANIMA_NO_SLOT ||
            (settings->channel && anima_channel_find_scalar(rebind->to, settings->channel,
                                                            &prop.channel, err) != ANIMA_OK)) {
            settings->joint = prop.channel = ANIMA_NO_SLOT;
            prop.at = anima_affine_from(&prop.shown);
            prop.held = false;
        }
        ANIMA_TRY(put_prop(rebind->to, prop, err));
    }
    anima_triggers_invalidate(rebind->to);
    return ANIMA_OK;
}

ANIMA_ASSERT_SERIALIZED(anima_prop, 256);
static void serialize_prop(anima_archive *archive, const anima_avatar *avatar, anima_prop *prop)
{
    anima_prop_settings *settings = &prop->settings;
    anima_archive_own_text(archive, (char **)&settings->name, false);
    ANIMA_ARCHIVE(archive, settings->transform);
    ANIMA_ARCHIVE(archive, settings->joint);
    ANIMA_ARCHIVE(archive, settings->threshold);
    ANIMA_ARCHIVE(archive, settings->sampled);
    ANIMA_ARCHIVE(archive, prop->shown);
    ANIMA_ARCHIVE(archive, prop->at);
    ANIMA_ARCHIVE(archive, prop->held);
    ANIMA_ARCHIVE(archive, prop->channel);
    anima_trigger_serialize(archive, avatar, &prop->trigger);
    bool jointed = settings->joint != ANIMA_NO_SLOT, gated = prop->channel != ANIMA_NO_SLOT;
    anima_archive_check(archive, jointed ? settings->joint < avatar->model->rig.joint_count
                                         : !gated && !prop->held);
    if (anima_archive_check(archive, !gated || prop->channel < avatar->channels.all.count) &&
        gated && archive->reading)
        settings->channel = avatar->channels.all.items[prop->channel].name;
}

static void serialize(anima_archive *archive, anima_avatar *avatar)
{
    ANIMA_ARCHIVE_LIST(archive, &avatar->props);
    for (uint32_t i = 0; i < avatar->props.count; i++)
        serialize_prop(archive, avatar, &avatar->props.items[i]);
}

static void release(anima_avatar *avatar)
{
    for (uint32_t i = 0; i < avatar->props.count; i++)
        free((char *)avatar->props.items[i].settings.name);
    free(avatar->props.items);
}

static bool is_special(const anima_avatar *avatar)
{
    return avatar->props.count > 0;
}

const anima_stage anima_props_stage = {.name = "props",
                                       .run = run,
                                       .is_special = is_special,
                                       .rebind = rebind_state,
                                       .serialize = serialize,
                                       .release = release};

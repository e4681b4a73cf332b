/* Props: their commands, and their picking up and putting down in the event phase. */
#include "core/model/unicode.h"
#include "core/runtime/serialize.h"
#include "core/runtime/stages/channels_internal.h"
#include "core/runtime/stages/drives_internal.h"
#include "core/runtime/stages/joints_internal.h"

#include <stdlib.h>

/* What takes the scale, mirror and shear out of a joint at rest. A scale of 0 only hides a joint
 * until a clip shows it, so it counts as 1. ANIMA_NO_SLOT gives the identity. */
static anima_affine unscaling_of(const anima_rig *rig, uint32_t joint)
{
    anima_affine identity = anima_affine_from(&ANIMA_IDENTITY), rest = identity, inverse;
    for (int32_t up = (int32_t)joint; up >= 0; up = rig->joints[up].parent) {
        anima_transform local = rig->joints[up].rest;
        for (int i = 0; i < 3; i++) {
            local.t[i] = 0;
            local.s[i] = local.s[i] == 0 ? 1 : local.s[i];
        }
        anima_affine outer = anima_affine_from(&local);
        rest = anima_affine_multiply(&outer, &rest);
    }
    anima_transform rigid = anima_affine_split(&rest);
    bool is_scaled = rigid.s[0] != 1 || rigid.s[1] != 1 || rigid.s[2] != 1;
    if (!is_scaled || !anima_affine_invert(&rest, &inverse))
        return identity;
    rigid.s[0] = rigid.s[1] = rigid.s[2] = 1;
    anima_affine unscaling;
    anima_affine_extend(&inverse, &rigid, &unscaling);
    return unscaling;
}

/* The space that a held prop lives in: its joint's, but in metres. */
static anima_affine mount_in(const anima_avatar *avatar, const anima_prop *prop,
                             const anima_transform *local)
{
    anima_affine joint =
        anima_rig_posed(&avatar->model->rig, local, (int32_t)prop->settings.joint, -1);
    return anima_affine_multiply(&joint, &prop->unscaling);
}

/* Poses the joints again, through the same stages as the tick, for a moment between frames. */
static anima_affine joint_at(const anima_avatar *avatar, const anima_prop *prop,
                             anima_moment moment)
{
    anima_scratch *scratch = &avatar->world->scratch[0];
    anima_mixing mixing = {.avatar = avatar,
                           .scratch = scratch,
                           .moment = moment,
                           .local = scratch->locals,
                           .taken = anima_taken_in_lane(scratch, avatar->model, 0)};
    anima_mix_layers(&mixing, false);
    anima_drives_move_joints(avatar, false, mixing.local);
    anima_mix_layers(&mixing, true);
    anima_drives_move_joints(avatar, true, mixing.local);
    anima_posture_move_joints(avatar, moment.ago, mixing.taken, scratch, mixing.local);
    anima_ik_move_joints(avatar, moment.ago, mixing.local);
    return mount_in(avatar, prop, mixing.local);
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
    anima_affine joint = joint_at(avatar, prop, moment);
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
        anima_affine joint = mount_in(avatar, prop, avatar->local_joints);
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
        anima_affine joint = mount_in(avatar, prop, avatar->local_joints);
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
    prop.unscaling = unscaling_of(&avatar->model->rig, settings->joint);
    show(avatar, &prop);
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
        prop.unscaling = unscaling_of(&rebind->to->model->rig, settings->joint);
        ANIMA_TRY(put_prop(rebind->to, prop, err));
    }
    anima_triggers_invalidate(rebind->to);
    return ANIMA_OK;
}

ANIMA_ASSERT_SERIALIZED(anima_prop, 352);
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
    ANIMA_ARCHIVE(archive, prop->unscaling);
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

/* Drives: live values that a source, such as a tracker, holds over the motions. They are never
 * stored. */
#include "daemon/service/features/fields.h"
#include "daemon/service/state/metadata.h"
#include "protocol/frame.h"

static const anima_field drive_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"values", &anima_param_values_type, "What it held before and this leaves out stays held."},
    {"source", &anima_name_type, "Who is driving. Each source has its own settings.",
     .fallback = "\"default\""},
    {"parts", &anima_part_values_type, "Opacities to hold."},
    {"joints", &anima_joint_values_type, "Local transforms to hold."},
    {"offset", &anima_point_type, "Added to the `x` and `y` of its frames' `place`."},
    {"zoom", &anima_number_type, "Multiplies the `scale` of that place.", ANIMA_ANY_VALUE},
    {"blend", &anima_choice_type, "How it meets what lies beneath; `overwrite` at first.",
     .choices = anima_blend_words},
    {"weight", &anima_number_type, "1 at first.", ANIMA_SHARE},
    {"pin", &anima_flag_type, "Outrank every other stage."},
    {"smoothing", &anima_number_type, "Seconds to close 63% of a gap; 0 at first.", ANIMA_SECONDS},
    {"ttl", &anima_number_type,
     "Release it after this long with no update; 0, as at first, means never.", ANIMA_SECONDS},
    {"fade", &anima_number_type, "Seconds to fade in and out; 0.25 at first.", ANIMA_SECONDS},
    {"until_disconnect", &anima_flag_type, "Release it when this connection closes."},
    {0},
};

/* Sets *owner to the connection that the drive ends with, or 0. */
static anima_status choose_owner(anima_call *call, uint64_t *owner)
{
    const anima_arg *held = anima_given(&call->args, "until_disconnect");
    uint64_t before = *owner;
    if (held)
        *owner = held->number != 0 ? call->connection : 0;
    if (*owner == before || *owner == 0)
        return ANIMA_OK;
    anima_avatar_meta *meta =
        anima_metadata_ensure(call->modules->metadata, call->avatar->name, *owner);
    if (!meta)
        return anima_no_memory(call->err);
    meta->driven = true;
    return ANIMA_OK;
}

static anima_status on_drive(anima_call *call)
{
    const anima_args *args = &call->args;
    const anima_arg *joints = anima_arg_at(args, "joints");
    const anima_arg *offset = anima_given(args, "offset");
    float zoom = anima_float_or(args, "zoom", 1);
    anima_drive_update update = {.source = anima_text(args, "source"),
                                 .joints = joints->joints,
                                 .joint_count = joints->count,
                                 .offset = offset ? offset->vector : NULL,
                                 .zoom = anima_given(args, "zoom") ? &zoom : NULL};
    const anima_drive *drive = anima_drive_find(call->avatar, update.source);
    anima_drive_settings *settings = &update.settings;
    *settings = drive ? drive->settings : ANIMA_DEFAULT_DRIVE;
    settings->blend = (anima_blend_mode)anima_whole_or(args, "blend", settings->blend);
    settings->weight = anima_float_or(args, "weight", settings->weight);
    settings->pin = anima_flag_or(args, "pin", settings->pin);
    settings->smoothing = anima_number_or(args, "smoothing", settings->smoothing);
    settings->ttl = anima_number_or(args, "ttl", settings->ttl);
    settings->fade = anima_number_or(args, "fade", settings->fade);
    ANIMA_TRY(choose_owner(call, &settings->owner));
    ANIMA_TRY(anima_gather_values(call, &update.values, &update.value_count));
    return anima_drive_set(call->avatar, &update, call->err);
}

static const anima_field release_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"source", &anima_name_type, "Null means every source.", .nullable = true,
     .fallback = "\"default\""},
    {"ids", &anima_slots_type, "If left out, all that it holds."},
    {"values", &anima_slot_keys_type,
     "In place of `ids`, so that a drive's own `values` can be sent back."},
    {"fade", &anima_number_type, "If left out, the drive's own.", ANIMA_SECONDS},
    {0},
};

static anima_status on_release(anima_call *call)
{
    const anima_args *args = &call->args;
    const anima_slots *ids = anima_given_slots(args, "ids"),
                      *values = anima_given_slots(args, "values");
    if (ids && values)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "give either ids or values, not both");
    bool released =
        anima_drive_release(call->avatar, anima_text(args, "source"), ids ? ids : values,
                            anima_number_or(args, "fade", ANIMA_UNSET));
    anima_out_bool(call->out, "released", released);
    return ANIMA_OK;
}

static void write_held(const anima_model *model, const anima_drive *drive, anima_out *out)
{
    anima_out_object(out, "values");
    for (uint32_t i = 0; i < drive->values.count; i++) {
        const anima_held_value *value = &drive->values.items[i];
        if (!value->hold.released)
            anima_out_float(out, anima_slot_id(model, value->slot), value->target);
    }
    anima_out_end_object(out);
    anima_out_array(out, "joints");
    for (uint32_t i = 0; i < drive->joints.count; i++)
        if (!drive->joints.items[i].hold.released)
            anima_out_text(out, NULL, model->rig.joints[drive->joints.items[i].target.joint].name);
    anima_out_end_array(out);
    if (drive->shift.present && !drive->shift.hold.released) {
        anima_out_floats(out, "offset", &drive->shift.target[ANIMA_OFFSET_X], 2);
        anima_out_float(out, "zoom", drive->shift.target[ANIMA_ZOOM]);
    }
}

static void inspect(anima_call *call)
{
    anima_out *out = call->out;
    anima_out_array(out, "drives");
    for (uint32_t i = 0; i < call->avatar->drives.count; i++) {
        const anima_drive *drive = &call->avatar->drives.items[i];
        if (anima_drive_find(call->avatar, drive->source) != drive)
            continue;
        anima_out_object(out, NULL);
        anima_out_text(out, "source", drive->source);
        anima_out_text(out, "blend", anima_blend_words[drive->settings.blend]);
        anima_out_float(out, "weight", drive->settings.weight);
        anima_out_bool(out, "pin", drive->settings.pin);
        anima_out_double(out, "smoothing", drive->settings.smoothing);
        anima_out_double(out, "ttl", drive->settings.ttl);
        anima_out_double(out, "fade", drive->settings.fade);
        anima_out_bool(out, "until_disconnect", drive->settings.owner != 0);
        write_held(call->avatar->model, drive, out);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

static const anima_method methods[] = {
    {"param.drive",
     "Holds live values over the motions, as a tracker does, until they are released.", NULL,
     drive_fields, ANIMA_ROLE_CONTROL, .run = on_drive},
    {"param.release", "Fades out what a drive holds.",
     "`released`, which is false if it held nothing.", release_fields, ANIMA_ROLE_CONTROL,
     .run = on_release},
    {0},
};

const anima_feature anima_drives_feature = {
    .methods = methods, .stage = &anima_drives_stage, .inspect = inspect};

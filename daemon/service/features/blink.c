/* The settings of the stages that run by themselves: blink, look, lip sync, breath and pose. */
#include "daemon/service/features/lipsync.h"
#include "daemon/service/methods/families.h"
#include "protocol/frame.h"

/* clang-format off */
#define ENABLED_FIELD {"enabled", &anima_flag_type, "Whether the stage runs."}
#define ID_FIELD {"id", &anima_param_type, "The parameter to add to.", .required = true}
/* clang-format on */

static const anima_field blink_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"ids", &anima_params_type, "The eyes; the model's at first."},
    {"blend", &anima_choice_type, "How it meets what lies beneath; `multiply` at first.",
     .choices = anima_blend_words},
    {"auto", &anima_flag_type, "Blink by itself."},
    {"value", &anima_number_type, "How open the eyes are between blinks; 1 at first.",
     ANIMA_ANY_VALUE},
    {"mean", &anima_number_type, "The mean wait between blinks; 2.5 at first.", ANIMA_SECONDS},
    {"max_deviation", &anima_number_type, "How far a wait may be from that; 2 at first.",
     ANIMA_SECONDS},
    {"time_scale", &anima_number_type, "Divides the next three; 10 at first.",
     ANIMA_RANGE(0.001, ANIMA_MAX_VALUE)},
    {"closing", &anima_number_type, "1 at first.", ANIMA_SECONDS},
    {"closed", &anima_number_type, "0.5 at first.", ANIMA_SECONDS},
    {"opening", &anima_number_type, "1.5 at first.", ANIMA_SECONDS},
    {"yield", &anima_flag_type,
     "Start no blink while a drive or a motion works the eyes; true at first."},
    {0},
};

static anima_status on_blink_set(anima_call *call)
{
    const anima_args *args = &call->args;
    anima_blink_settings blink = call->avatar->blink.settings;
    blink.blend = (anima_blend_mode)anima_whole_or(args, "blend", blink.blend);
    blink.automatic = anima_flag_or(args, "auto", blink.automatic);
    blink.value = anima_float_or(args, "value", blink.value);
    blink.mean = anima_number_or(args, "mean", blink.mean);
    blink.max_deviation = anima_number_or(args, "max_deviation", blink.max_deviation);
    blink.time_scale = anima_number_or(args, "time_scale", blink.time_scale);
    blink.closing = anima_number_or(args, "closing", blink.closing);
    blink.closed = anima_number_or(args, "closed", blink.closed);
    blink.opening = anima_number_or(args, "opening", blink.opening);
    blink.yields = anima_flag_or(args, "yield", blink.yields);
    ANIMA_TRY(anima_blink_set(call->avatar, &blink, anima_given_slots(args, "ids"), call->err));
    if (anima_flag_or(args, "auto", true))
        anima_write_warning(call->out, anima_why_no_blink(call->avatar));
    return ANIMA_OK;
}

static void write_blink(const anima_avatar *avatar, bool all, anima_out *out)
{
    const anima_blink_settings *blink = &avatar->blink.settings;
    anima_out_object(out, "blink");
    if (all || avatar->blink.ids.slots)
        anima_write_ids(out, "ids", avatar->model, anima_blink_ids(avatar));
    anima_out_text(out, "blend", anima_blend_words[blink->blend]);
    anima_out_bool(out, "auto", blink->automatic);
    anima_out_float(out, "value", blink->value);
    anima_out_double(out, "mean", blink->mean);
    anima_out_double(out, "max_deviation", blink->max_deviation);
    anima_out_double(out, "time_scale", blink->time_scale);
    anima_out_double(out, "closing", blink->closing);
    anima_out_double(out, "closed", blink->closed);
    anima_out_double(out, "opening", blink->opening);
    anima_out_bool(out, "yield", blink->yields);
    anima_out_end_object(out);
}

static const anima_field blink_now_fields[] = {ANIMA_AVATAR_FIELD, {0}};

static anima_status on_blink_now(anima_call *call)
{
    anima_blink_now(call->avatar);
    anima_write_warning(call->out, anima_why_no_blink(call->avatar));
    return ANIMA_OK;
}

static float fitted(const anima_call *call, const char *name, float otherwise, float low)
{
    return fminf(fmaxf(anima_float_or(&call->args, name, otherwise), low), 1);
}

static const anima_field look_at_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"x", &anima_number_type, "Toward the viewer's right; fitted between -1 and 1.",
     ANIMA_ANY_VALUE},
    {"y", &anima_number_type, "Upward; likewise.", ANIMA_ANY_VALUE},
    ENABLED_FIELD,
    {0},
};

static anima_status on_look_at(anima_call *call)
{
    const anima_look *look = &call->avatar->look;
    if (anima_given(&call->args, "enabled"))
        ANIMA_TRY(
            anima_look_set(call->avatar, anima_flag(&call->args, "enabled"), NULL, 0, call->err));
    anima_look_at(call->avatar, fitted(call, "x", look->target[0], -1),
                  fitted(call, "y", look->target[1], -1));
    return ANIMA_OK;
}

static bool only_looks(const anima_call *call)
{
    return !anima_given(&call->args, "enabled");
}

static const anima_field term_fields[] = {
    ID_FIELD,
    {"x", &anima_number_type, "Times the point's x.", ANIMA_ANY_VALUE, .fallback = "0"},
    {"y", &anima_number_type, "Times its y.", ANIMA_ANY_VALUE, .fallback = "0"},
    {"xy", &anima_number_type, "Times their product.", ANIMA_ANY_VALUE, .fallback = "0"},
    {0},
};

static const anima_field look_set_fields[] = {
    ANIMA_AVATAR_FIELD,
    ENABLED_FIELD,
    {"terms", &anima_records_type, "What looking moves, in place of the standard ids.",
     ANIMA_RANGE(0, ANIMA_MAX_LOOK_TERMS), .members = term_fields},
    {0},
};

/* The parameters that the `id` of a term or a wave stands for. Fails unless there is room for that
 * many more of them. */
static anima_status slots_of_id(anima_call *call, const anima_args *record, uint32_t count,
                                uint32_t most, anima_slot_range *range)
{
    const char *id = anima_text(record, "id");
    *range = anima_model_params(call->avatar->model, id);
    if (range->count > most - count)
        return anima_fail(call->err, ANIMA_LIMIT,
                          "with \"%s\", the ids stand for more parameters than the limit of %u", id,
                          most);
    return ANIMA_OK;
}

static anima_status on_look_set(anima_call *call)
{
    const anima_arg *given = anima_arg_at(&call->args, "terms");
    anima_look_term terms[ANIMA_MAX_LOOK_TERMS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < given->count; i++) {
        const anima_args *term = &given->records[i];
        anima_slot_range range;
        ANIMA_TRY(slots_of_id(call, term, count, ANIMA_MAX_LOOK_TERMS, &range));
        for (uint32_t k = 0; k < range.count; k++)
            terms[count++] =
                (anima_look_term){range.first + k, (float)anima_number(term, "x"),
                                  (float)anima_number(term, "y"), (float)anima_number(term, "xy")};
    }
    bool enabled = anima_flag_or(&call->args, "enabled", call->avatar->look.enabled);
    return anima_look_set(call->avatar, enabled, given->json ? terms : NULL, count, call->err);
}

static void write_terms(const anima_avatar *avatar, anima_out *out)
{
    const anima_look *look = &avatar->look;
    anima_out_array(out, "terms");
    for (uint32_t i = 0; i < look->term_count; i++) {
        anima_out_object(out, NULL);
        anima_out_text(out, "id", anima_slot_id(avatar->model, look->terms[i].slot));
        anima_out_float(out, "x", look->terms[i].x);
        anima_out_float(out, "y", look->terms[i].y);
        anima_out_float(out, "xy", look->terms[i].xy);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

static void write_look(const anima_avatar *avatar, bool all, anima_out *out)
{
    const anima_look *look = &avatar->look;
    anima_out_object(out, "look");
    anima_out_bool(out, "enabled", look->enabled);
    if (all) {
        anima_out_float(out, "x", look->target[0]);
        anima_out_float(out, "y", look->target[1]);
    }
    if (all || look->own_terms)
        write_terms(avatar, out);
    anima_out_end_object(out);
}

static const anima_field lipsync_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"level", &anima_number_type, "How loud the voice is; fitted between 0 and 1.",
     ANIMA_ANY_VALUE},
    {"gain", &anima_number_type, "Each id gets this times the level added; 0.8 at first.",
     ANIMA_ANY_VALUE},
    {"ids", &anima_params_type, "The lips; the model's at first."},
    ENABLED_FIELD,
    {0},
};

static anima_status on_lipsync_set(anima_call *call)
{
    anima_lipsync_settings lips = call->avatar->lipsync.settings;
    lips.level = fitted(call, "level", lips.level, 0);
    lips.gain = anima_float_or(&call->args, "gain", lips.gain);
    lips.enabled = anima_flag_or(&call->args, "enabled", lips.enabled);
    const anima_slots *ids = anima_given_slots(&call->args, "ids");
    ANIMA_TRY(anima_lipsync_set(call->avatar, lips, ids, call->err));
    if (anima_flag_or(&call->args, "enabled", true))
        anima_write_warning(call->out, anima_given(&call->args, "level")
                                           ? anima_why_no_lipsync(call->avatar)
                                           : anima_why_no_speech(call->avatar, true));
    return ANIMA_OK;
}

static bool only_sets_level(const anima_call *call)
{
    return !anima_given(&call->args, "gain") && !anima_given(&call->args, "ids") &&
           !anima_given(&call->args, "enabled");
}

static void write_lipsync(const anima_avatar *avatar, bool all, anima_out *out)
{
    anima_out_object(out, "lipsync");
    anima_out_bool(out, "enabled", avatar->lipsync.settings.enabled);
    if (all)
        anima_out_float(out, "level", avatar->lipsync.settings.level);
    anima_out_float(out, "gain", avatar->lipsync.settings.gain);
    if (all || avatar->lipsync.ids.slots)
        anima_write_ids(out, "ids", avatar->model, anima_lipsync_ids(avatar));
    anima_out_end_object(out);
}

static const anima_field wave_fields[] = {
    ID_FIELD,
    {"amplitude", &anima_number_type, "The height of its sine.", ANIMA_ANY_VALUE, .required = true},
    {"period", &anima_number_type, "Seconds for one breath.", ANIMA_RANGE(0.001, ANIMA_MAX_SECONDS),
     .required = true},
    {"offset", &anima_number_type, "The middle of its sine.", ANIMA_ANY_VALUE, .fallback = "0"},
    {0},
};

static const anima_field breath_fields[] = {
    ANIMA_AVATAR_FIELD,
    ENABLED_FIELD,
    {"waves", &anima_records_type, "In place of the standard ones.",
     ANIMA_RANGE(0, ANIMA_MAX_BREATH_WAVES), .members = wave_fields},
    {0},
};

static anima_status on_breath_set(anima_call *call)
{
    const anima_arg *given = anima_arg_at(&call->args, "waves");
    anima_breath_wave waves[ANIMA_MAX_BREATH_WAVES];
    uint32_t count = 0;
    for (uint32_t i = 0; i < given->count; i++) {
        const anima_args *wave = &given->records[i];
        anima_slot_range range;
        ANIMA_TRY(slots_of_id(call, wave, count, ANIMA_MAX_BREATH_WAVES, &range));
        for (uint32_t k = 0; k < range.count; k++)
            waves[count++] =
                (anima_breath_wave){.slot = range.first + k,
                                    .offset = (float)anima_number(wave, "offset"),
                                    .amplitude = (float)anima_number(wave, "amplitude"),
                                    .period = anima_number(wave, "period")};
    }
    bool enabled = anima_flag_or(&call->args, "enabled", call->avatar->breath.enabled);
    return anima_breath_set(call->avatar, enabled, given->json ? waves : NULL, count, call->err);
}

static void write_waves(const anima_avatar *avatar, anima_out *out)
{
    anima_out_array(out, "waves");
    for (uint32_t i = 0; i < avatar->breath.wave_count; i++) {
        const anima_breath_wave *wave = &avatar->breath.waves[i];
        anima_out_object(out, NULL);
        anima_out_text(out, "id", anima_slot_id(avatar->model, wave->slot));
        anima_out_float(out, "offset", wave->offset);
        anima_out_float(out, "amplitude", wave->amplitude);
        anima_out_double(out, "period", wave->period);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

static void write_breath(const anima_avatar *avatar, bool all, anima_out *out)
{
    anima_out_object(out, "breath");
    anima_out_bool(out, "enabled", avatar->breath.enabled);
    if (all || avatar->breath.own_waves)
        write_waves(avatar, out);
    anima_out_end_object(out);
}

static const anima_field pose_fields[] = {
    ANIMA_AVATAR_FIELD,
    ENABLED_FIELD,
    {"fade_in", &anima_number_type, "Seconds for a part to appear; the model's at first.",
     ANIMA_SECONDS},
    {0},
};

static anima_status on_pose_set(anima_call *call)
{
    const anima_pose *pose = &call->avatar->pose;
    anima_pose_set(call->avatar, anima_flag_or(&call->args, "enabled", pose->enabled),
                   anima_float_or(&call->args, "fade_in", pose->fade_in));
    return ANIMA_OK;
}

void anima_write_stages(const anima_avatar *avatar, anima_settings_kind kind, anima_out *out)
{
    bool all = kind == ANIMA_ALL_SETTINGS;
    write_blink(avatar, all, out);
    write_look(avatar, all, out);
    write_breath(avatar, all, out);
    write_lipsync(avatar, all, out);
    anima_write_physics(avatar, kind, out);
    anima_out_object(out, "pose");
    anima_out_bool(out, "enabled", avatar->pose.enabled);
    if (all || avatar->pose.fade_in != (float)avatar->model->pose.fade_in)
        anima_out_float(out, "fade_in", avatar->pose.fade_in);
    anima_out_end_object(out);
}

#define NO_EYES_RESULT "`warnings`, if it has no eyes to blink with."

const anima_method anima_stage_methods[] = {
    {"blink.set", "Changes how an avatar blinks.", NO_EYES_RESULT, blink_fields,
     ANIMA_LASTING_CONTROL, .run = on_blink_set},
    {"blink.now", "Starts a blink, unless one is under way.", NO_EYES_RESULT, blink_now_fields,
     ANIMA_ROLE_CONTROL, .triggers = true, .run = on_blink_now},
    {"look.at", "Eases the head and eyes toward a point.", NULL, look_at_fields,
     ANIMA_LASTING_CONTROL, .run = on_look_at, .is_live = only_looks},
    {"look.set", "Changes what `look.at` moves.", NULL, look_set_fields, ANIMA_LASTING_CONTROL,
     .run = on_look_set},
    {"lipsync.set", "Opens the mouth by a level, over whatever else is playing.",
     "`warnings`, if it has no lips to move.", lipsync_fields, ANIMA_LASTING_CONTROL,
     .run = on_lipsync_set, .is_live = only_sets_level},
    {"breath.set", "Changes the slow waves that are added to the pose.", NULL, breath_fields,
     ANIMA_LASTING_CONTROL, .run = on_breath_set},
    {"pose.set", "Changes how each group of parts shows one at a time.", NULL, pose_fields,
     ANIMA_LASTING_CONTROL, .run = on_pose_set},
    {0},
};

/* Blinking. */
#include "daemon/service/document/feature.h"

static void warn_if_eyeless(anima_call *call)
{
    if (anima_blink_ids(call->avatar).count == 0)
        anima_write_warning(call->out, "the avatar has nothing to blink with, so no eyes close; "
                                       "name their parameters in the `ids` of blink.set");
}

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
        warn_if_eyeless(call);
    return ANIMA_OK;
}

static const anima_field blink_now_fields[] = {ANIMA_AVATAR_FIELD, {0}};

static anima_status on_blink_now(anima_call *call)
{
    anima_blink_now(call->avatar);
    warn_if_eyeless(call);
    return ANIMA_OK;
}

#define NO_EYES_RESULT "`warnings`, if it has no eyes to blink with."

static const anima_method methods[] = {
    {"blink.set", "Changes how an avatar blinks.", NO_EYES_RESULT, blink_fields,
     ANIMA_LASTING_CONTROL, .run = on_blink_set},
    {"blink.now", "Starts a blink, unless one is under way.", NO_EYES_RESULT, blink_now_fields,
     ANIMA_ROLE_CONTROL, .triggers = true, .run = on_blink_now},
    {0},
};

static void write_blink(const anima_avatar *avatar, anima_section_writer *writer)
{
    const anima_blink_settings *blink = &avatar->blink.settings;
    anima_out *out = anima_begin_item(writer);
    if (writer->live || avatar->blink.ids.slots)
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
}

static const anima_document_section section = {"blink", "blink.set", write_blink, .shown = true,
                                               .lists = {{"ids", .params = true}}};

const anima_feature anima_blink_feature = {
    .methods = methods,
    .stage = &anima_blink_stage,
    .sections = ANIMA_SECTIONS(&section),
    .rules = ANIMA_RULES({"blink.set", &section, .with = "ids"}),
};

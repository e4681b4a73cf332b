/* Lip sync: opening the mouth by a level. */
#include "daemon/service/features/lipsync.h"
#include "daemon/service/features/fields.h"

static const char no_lips[] =
    "the avatar has nothing to speak with, so no mouth moves; name its parameters in the `ids` of "
    "lipsync.set";

static const char *why_no_level(const anima_avatar *avatar)
{
    return anima_lipsync_ids(avatar).count > 0 ? NULL : no_lips;
}

const char *anima_why_no_speech(const anima_avatar *avatar, bool has_visemes)
{
    const anima_model *model = avatar->model;
    uint32_t vowels[ANIMA_VISEME_OPEN];
    bool moves_vowels = has_visemes && anima_find_vowels(model, vowels) &&
                        !model->params[vowels[ANIMA_VISEME_AA]].inert;
    if (anima_speech_ids(avatar).count == 0 && !moves_vowels)
        return no_lips;
    if (!avatar->lipsync.settings.enabled)
        return "lip sync is off, so no mouth moves; turn it on with `enabled` in lipsync.set";
    return NULL;
}

static const anima_field lipsync_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"level", &anima_number_type, "How loud the voice is; fitted between 0 and 1.",
     ANIMA_ANY_VALUE},
    {"gain", &anima_number_type, "Each id gets this times the level added; 0.8 at first.",
     ANIMA_ANY_VALUE},
    {"ids", &anima_params_type, "The lips; the model's at first."},
    ANIMA_ENABLED_FIELD,
    {0},
};

static anima_status on_lipsync_set(anima_call *call)
{
    anima_lipsync_settings lips = call->avatar->lipsync.settings;
    lips.level = fminf(fmaxf(anima_float_or(&call->args, "level", lips.level), 0), 1);
    lips.gain = anima_float_or(&call->args, "gain", lips.gain);
    lips.enabled = anima_flag_or(&call->args, "enabled", lips.enabled);
    const anima_slots *ids = anima_given_slots(&call->args, "ids");
    ANIMA_TRY(anima_lipsync_set(call->avatar, lips, ids, call->err));
    if (anima_flag_or(&call->args, "enabled", true))
        anima_write_warning(call->out, anima_given(&call->args, "level")
                                           ? why_no_level(call->avatar)
                                           : anima_why_no_speech(call->avatar, true));
    return ANIMA_OK;
}

static bool only_sets_level(const anima_call *call)
{
    return !anima_given(&call->args, "gain") && !anima_given(&call->args, "ids") &&
           !anima_given(&call->args, "enabled");
}

static const anima_method methods[] = {
    {"lipsync.set", "Opens the mouth by a level, over whatever else is playing.",
     "`warnings`, if it has no lips to move.", lipsync_fields, ANIMA_LASTING_CONTROL,
     .run = on_lipsync_set, .is_live = only_sets_level},
    {0},
};

static void write_lipsync(const anima_avatar *avatar, anima_section_writer *writer)
{
    anima_out *out = anima_begin_item(writer);
    anima_out_bool(out, "enabled", avatar->lipsync.settings.enabled);
    if (writer->live)
        anima_out_float(out, "level", avatar->lipsync.settings.level);
    anima_out_float(out, "gain", avatar->lipsync.settings.gain);
    if (writer->live || avatar->lipsync.ids.slots)
        anima_write_ids(out, "ids", avatar->model, anima_lipsync_ids(avatar));
}

static const anima_document_section section = {"lipsync", "lipsync.set", write_lipsync,
                                               .shown = true, .lists = {{"ids", .params = true}}};

const anima_feature anima_lipsync_feature = {
    .methods = methods,
    .stage = &anima_lipsync_stage,
    .sections = ANIMA_SECTIONS(&section),
    .rules = ANIMA_RULES({"lipsync.set", &section, .with = "ids"}),
};

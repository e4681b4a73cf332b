/* Breathing: slow waves that are added to parameters. */
#include "daemon/service/features/fields.h"
#include "protocol/frame.h"

static const anima_field wave_fields[] = {
    ANIMA_TARGET_FIELD,
    {"amplitude", &anima_number_type, "The height of its sine.", ANIMA_ANY_VALUE, .required = true},
    {"period", &anima_number_type, "Seconds for one breath.", ANIMA_RANGE(0.001, ANIMA_MAX_SECONDS),
     .required = true},
    {"offset", &anima_number_type, "The middle of its sine.", ANIMA_ANY_VALUE, .fallback = "0"},
    {0},
};

static const anima_field breath_fields[] = {
    ANIMA_AVATAR_FIELD,
    ANIMA_ENABLED_FIELD,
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
        ANIMA_TRY(anima_slots_of_record(call, wave, count, ANIMA_MAX_BREATH_WAVES, &range));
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

static const anima_method methods[] = {
    {"breath.set", "Changes the slow waves that are added to the pose.", NULL, breath_fields,
     ANIMA_LASTING_CONTROL, .run = on_breath_set},
    {0},
};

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

static void write_breath(const anima_avatar *avatar, anima_section_writer *writer)
{
    anima_out *out = anima_begin_item(writer);
    anima_out_bool(out, "enabled", avatar->breath.enabled);
    if (writer->live || avatar->breath.own_waves)
        write_waves(avatar, out);
}

static const anima_document_section section = {"breath", "breath.set", write_breath, .shown = true,
                                               .lists = {{"waves", "id", .params = true}}};

const anima_feature anima_breath_feature = {
    .methods = methods,
    .stage = &anima_breath_stage,
    .sections = ANIMA_SECTIONS(&section),
    .rules = ANIMA_RULES({"breath.set", &section, .with = "waves"}),
};

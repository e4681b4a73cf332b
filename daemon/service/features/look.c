/* Looking toward a point. */
#include "daemon/service/features/fields.h"
#include "protocol/frame.h"

static const anima_field look_at_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"x", &anima_number_type, "Toward the viewer's right; fitted between -1 and 1.",
     ANIMA_ANY_VALUE},
    {"y", &anima_number_type, "Upward; likewise.", ANIMA_ANY_VALUE},
    ANIMA_ENABLED_FIELD,
    {"target", &anima_vector_type,
     "In place of `x` and `y`: a point in model space, in metres, that a humanoid keeps looking "
     "toward."},
    {0},
};

static bool gives_direction(const anima_call *call)
{
    return anima_given(&call->args, "x") || anima_given(&call->args, "y");
}

static anima_status check_look(anima_call *call)
{
    if (gives_direction(call) && anima_given(&call->args, "target"))
        return anima_fail(call->err, ANIMA_BAD_VALUE, "give either target or x and y, not both");
    return ANIMA_OK;
}

static bool can_look(const anima_avatar *avatar)
{
    return avatar->look.term_count > 0 || avatar->model->rig.t_pose || avatar->model->face;
}

static anima_status on_look_at(anima_call *call)
{
    const anima_look *look = &call->avatar->look;
    const anima_arg *target = anima_given(&call->args, "target");
    ANIMA_TRY(check_look(call));
    if (target)
        ANIMA_TRY(anima_look_aim(call->avatar, target->vector, call->err));
    if (gives_direction(call))
        anima_look_at(call->avatar, anima_float_or(&call->args, "x", look->target[0]),
                      anima_float_or(&call->args, "y", look->target[1]));
    bool is_aside = look->target[0] != 0 || look->target[1] != 0;
    if (gives_direction(call) && is_aside && !can_look(call->avatar))
        anima_write_warning(call->out,
                            "the model has nothing to look with: it is no humanoid, and has none "
                            "of the standard parameters; name others with look.set");
    return anima_look_set(call->avatar, anima_flag_or(&call->args, "enabled", look->enabled), NULL,
                          0, call->err);
}

static bool only_looks(const anima_call *call)
{
    return !anima_given(&call->args, "enabled");
}

static const anima_field term_fields[] = {
    ANIMA_TARGET_FIELD,
    {"x", &anima_number_type, "Times the point's x.", ANIMA_ANY_VALUE, .fallback = "0"},
    {"y", &anima_number_type, "Times its y.", ANIMA_ANY_VALUE, .fallback = "0"},
    {"xy", &anima_number_type, "Times their product.", ANIMA_ANY_VALUE, .fallback = "0"},
    {0},
};

static const anima_field look_set_fields[] = {
    ANIMA_AVATAR_FIELD,
    ANIMA_ENABLED_FIELD,
    {"terms", &anima_records_type, "What looking moves, in place of the standard ids.",
     ANIMA_RANGE(0, ANIMA_MAX_LOOK_TERMS), .members = term_fields},
    {0},
};

static anima_status on_look_set(anima_call *call)
{
    const anima_arg *given = anima_arg_at(&call->args, "terms");
    anima_look_term terms[ANIMA_MAX_LOOK_TERMS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < given->count; i++) {
        const anima_args *term = &given->records[i];
        anima_slot_range range;
        ANIMA_TRY(anima_slots_of_record(call, term, count, ANIMA_MAX_LOOK_TERMS, &range));
        for (uint32_t k = 0; k < range.count; k++)
            terms[count++] =
                (anima_look_term){range.first + k, (float)anima_number(term, "x"),
                                  (float)anima_number(term, "y"), (float)anima_number(term, "xy")};
    }
    bool enabled = anima_flag_or(&call->args, "enabled", call->avatar->look.enabled);
    return anima_look_set(call->avatar, enabled, given->json ? terms : NULL, count, call->err);
}

static const anima_method methods[] = {
    {"look.at", "Eases the head and eyes, and a humanoid's spine, toward a point.",
     "`warnings`, if the model has nothing to look with.", look_at_fields, ANIMA_LASTING_CONTROL,
     .run = on_look_at, .precheck = check_look, .is_live = only_looks},
    {"look.set", "Changes what `look.at` moves.", NULL, look_set_fields, ANIMA_LASTING_CONTROL,
     .run = on_look_set},
    {0},
};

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

static void write_look(const anima_avatar *avatar, anima_section_writer *writer)
{
    const anima_look *look = &avatar->look;
    anima_out *out = anima_begin_item(writer);
    anima_out_bool(out, "enabled", look->enabled);
    if (writer->live) {
        anima_out_float(out, "x", look->target[0]);
        anima_out_float(out, "y", look->target[1]);
    }
    if (writer->live && look->has_aim)
        anima_out_floats(out, "target", look->aim, 3);
    if (writer->live || look->own_terms)
        write_terms(avatar, out);
}

static const anima_document_section section = {"look", "look.set", write_look, .shown = true,
                                               .lists = {{"terms", "id", .params = true}}};

const anima_feature anima_look_feature = {
    .methods = methods,
    .stage = &anima_look_stage,
    .sections = ANIMA_SECTIONS(&section),
    .rules = ANIMA_RULES({"look.set", &section, .with = "terms"}),
};

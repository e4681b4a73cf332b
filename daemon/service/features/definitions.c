/* Motions and blends that commands add to one avatar. */
#include "daemon/service/features/unbound.h"
#include "daemon/service/methods/families.h"

static const anima_field define_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"name", &anima_name_type,
     "What to play it as. A name defined again changes at once in plays that loop, hold or are "
     "paused; the others finish as they began.",
     .required = true},
    {"motion", &anima_object_type, "A motion3 document.", .required = true},
    {0},
};

static anima_status read_clip(anima_call *call, anima_arena *arena, anima_clip *clip)
{
    const cJSON *document = anima_arg_at(&call->args, "motion")->json;
    if (anima_import_motion(document, arena, clip, call->err) == ANIMA_OK)
        return ANIMA_OK;
    if (call->err->code == ANIMA_BAD_FILE)
        call->err->code = ANIMA_BAD_VALUE;
    return anima_error_within(call->err, "motion");
}

static anima_status check_clip(anima_call *call)
{
    anima_clip clip = {0};
    return read_clip(call, call->arena, &clip);
}

static anima_status define_clip(anima_call *call, anima_given_clip *given)
{
    const char *name = anima_text(&call->args, "name");
    ANIMA_TRY(read_clip(call, &given->arena, &given->clip));
    anima_out text = {0};
    anima_out_value(&text, NULL, anima_arg_at(&call->args, "motion")->json);
    given->document = text.failed ? NULL : anima_arena_text(&given->arena, text.bytes);
    anima_out_free(&text);
    given->clip.name = anima_arena_text(&given->arena, name);
    if (!given->document || !given->clip.name)
        return anima_no_memory(call->err);

    const anima_motion *motion;
    ANIMA_TRY(anima_define_motion(call->avatar, name, given, &motion, call->err));
    anima_out_double(call->out, "duration", motion->duration);
    anima_report_unbound(call, &(anima_entry){.name = name, .motion = motion}, 1);
    return ANIMA_OK;
}

static anima_status on_define(anima_call *call)
{
    anima_given_clip *given = anima_given_clip_new();
    if (!given)
        return anima_no_memory(call->err);
    anima_status status = define_clip(call, given);
    anima_given_clip_release(given);
    return status;
}

static const anima_field undefine_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"name", &anima_text_type, "A defined motion or blend.", .required = true},
    {0},
};

static anima_status on_undefine(anima_call *call)
{
    return anima_undefine(call->avatar, anima_text(&call->args, "name"), call->err);
}

static const anima_field point_fields[] = {
    {"motion", &anima_motion_type, "A motion or another blend.", .required = true},
    {"from", &anima_model_type, "Another model or clip file to take it from."},
    {"position", &anima_point_type, "Where it has all the weight.", .required = true},
    {0},
};

static const anima_field blend_define_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"name", &anima_name_type, "What to play it as.", .required = true},
    {"points", &anima_records_type, "All in one dimension, or all in two.",
     ANIMA_RANGE(1, ANIMA_MAX_BLEND_POINTS), .members = point_fields, .required = true},
    {0},
};

static anima_status check_dimensions(anima_call *call)
{
    const anima_arg *points = anima_arg_at(&call->args, "points");
    for (uint32_t i = 1; i < points->count; i++)
        if (anima_arg_at(&points->records[i], "position")->count !=
            anima_arg_at(&points->records[0], "position")->count)
            return anima_fail(call->err, ANIMA_BAD_VALUE,
                              "points: item %u: position must hold as many numbers as item 0's", i);
    return ANIMA_OK;
}

static anima_status on_blend_define(anima_call *call)
{
    ANIMA_TRY(check_dimensions(call));
    const anima_arg *given = anima_arg_at(&call->args, "points");
    anima_blend_point points[ANIMA_MAX_BLEND_POINTS];
    for (uint32_t i = 0; i < given->count; i++) {
        const float *position = anima_arg_at(&given->records[i], "position")->vector;
        points[i] = (anima_blend_point){anima_arg_at(&given->records[i], "motion")->playlist,
                                        {position[0], position[1]}};
    }
    const char *name = anima_text(&call->args, "name");
    anima_entry defined = {.name = name};
    ANIMA_TRY(anima_define_blend(call->avatar, name, points, given->count,
                                 anima_arg_at(&given->records[0], "position")->count, call->err));
    ANIMA_TRY(anima_blend_find(call->avatar, name, &defined.blend, call->err));
    anima_report_unbound(call, &defined, 1);
    return ANIMA_OK;
}

static const anima_field blend_set_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"name", &anima_blend_type, "The blend to move.", .required = true},
    {"position", &anima_point_type, "As many numbers as its points have.", .required = true},
    {0},
};

static anima_status on_blend_set(anima_call *call)
{
    const anima_blend *blend = anima_arg_at(&call->args, "name")->blend;
    const anima_arg *position = anima_arg_at(&call->args, "position");
    if (position->count != blend->dimensions)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "position: blend \"%s\" takes %s",
                          anima_text(&call->args, "name"),
                          blend->dimensions == 1 ? "one number" : "two numbers");
    anima_blend_move(call->avatar, blend, position->vector);
    return ANIMA_OK;
}

static void write_blend(const anima_blend *blend, anima_out *out)
{
    anima_out_floats(out, "position", blend->position, blend->dimensions);
    anima_out_array(out, "points");
    for (uint32_t i = 0; i < blend->point_count; i++) {
        anima_out_object(out, NULL);
        anima_out_text(out, "motion", blend->points[i].playlist->name);
        anima_out_floats(out, "position", blend->points[i].position, blend->dimensions);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

void anima_write_definitions(anima_call *call)
{
    anima_out *out = call->out;
    anima_out_array(out, "definitions");
    for (uint32_t i = 0; i < call->avatar->definitions.count; i++) {
        const anima_definition *definition = call->avatar->definitions.items[i];
        const anima_defined_motion *motion = definition->motion;
        anima_out_object(out, NULL);
        anima_out_text(out, "name", definition->playlist.name);
        anima_out_text(out, "kind", motion ? "motion" : "blend");
        anima_out_double(out, "duration",
                         motion ? motion->motion.duration : definition->blend.duration);
        if (!motion)
            write_blend(&definition->blend, out);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

const anima_method anima_definition_methods[] = {
    {"motion.define", "Adds a clip to this avatar, without touching the disk.",
     "`duration`; " ANIMA_UNBOUND_RESULT, define_fields, ANIMA_LASTING_CONTROL,
     .creates = ANIMA_CREATES_NAMES, .run = on_define, .precheck = check_clip},
    {"motion.undefine", "Forgets a definition. Refused while a play, a layer or a blend uses it.",
     NULL, undefine_fields, ANIMA_LASTING_CONTROL, .run = on_undefine},
    {"blend.define",
     "Makes a blend, which plays like a motion and keeps its clips in phase. It starts at its "
     "first point.",
     ANIMA_UNBOUND_RESULT, blend_define_fields, ANIMA_LASTING_CONTROL,
     .creates = ANIMA_CREATES_NAMES, .run = on_blend_define, .precheck = check_dimensions},
    {"blend.set", "Moves a blend among its points.", NULL, blend_set_fields, ANIMA_LASTING_CONTROL,
     .run = on_blend_set},
    {0},
};

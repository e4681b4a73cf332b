/* Whether a humanoid stands relaxed by itself. */
#include "daemon/service/features/fields.h"

static const anima_field fields[] = {
    ANIMA_AVATAR_FIELD,
    {"enabled", &anima_flag_type, "At first, the `idle` that it was spawned with.",
     .required = true},
    {0},
};

static anima_status on_set(anima_call *call)
{
    anima_posture_set(call->avatar, anima_flag(&call->args, "enabled"));
    if (!call->avatar->model->rig.t_pose)
        anima_write_warning(call->out, "the model is no humanoid, so it has no posture");
    return ANIMA_OK;
}

static const anima_method methods[] = {
    {"posture.set",
     "Fades a humanoid's relaxed stance, its shifting of weight and its following of a tracked "
     "head in or out.",
     "`warnings`, if the model is no humanoid.", fields, ANIMA_LASTING_CONTROL, .run = on_set},
    {0},
};

static void write_posture(const anima_avatar *avatar, anima_section_writer *writer)
{
    if (avatar->posture.choice != ANIMA_POSTURE_AS_IDLE ||
        (writer->live && avatar->model->rig.t_pose))
        anima_out_bool(anima_begin_item(writer), "enabled", anima_posture_is_on(avatar));
}

static const anima_document_section section = {"posture", "posture.set", write_posture,
                                               .shown = true};

const anima_feature anima_posture_feature = {
    .methods = methods,
    .stage = &anima_posture_stage,
    .sections = ANIMA_SECTIONS(&section),
};

/* Live2D's pose: each group of parts shows one part at a time. */
#include "daemon/service/features/fields.h"

static const anima_field pose_fields[] = {
    ANIMA_AVATAR_FIELD,
    ANIMA_ENABLED_FIELD,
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

static const anima_method methods[] = {
    {"pose.set", "Changes how each group of parts shows one at a time.", NULL, pose_fields,
     ANIMA_LASTING_CONTROL, .run = on_pose_set},
    {0},
};

static void write_pose(const anima_avatar *avatar, anima_section_writer *writer)
{
    anima_out *out = anima_begin_item(writer);
    anima_out_bool(out, "enabled", avatar->pose.enabled);
    if (writer->live || avatar->pose.fade_in != (float)avatar->model->pose.fade_in)
        anima_out_float(out, "fade_in", avatar->pose.fade_in);
}

static const anima_document_section section = {"pose", "pose.set", write_pose, .shown = true};

const anima_feature anima_pose_feature = {
    .methods = methods,
    .stage = &anima_pose_stage,
    .sections = ANIMA_SECTIONS(&section),
};

/* Writes a model as `model.describe` shows it. */
#include "daemon/service/methods/description.h"
#include "core/model/t_pose.h"
#include "protocol/frame.h"

const char *anima_format_word(anima_format format)
{
    static const char *const words[] = {[ANIMA_LIVE2D] = "live2d",
                                        [ANIMA_GLTF] = "gltf",
                                        [ANIMA_VRM] = "vrm",
                                        [ANIMA_CLIP_FILE] = "clips"};
    return words[format];
}

static void write_unbound(anima_out *out, const anima_motion *motion)
{
    anima_out_array(out, "unbound");
    for (uint32_t i = 0; i < motion->unbound_count; i++)
        anima_out_text(out, NULL, motion->unbound[i]);
    anima_out_end_array(out);
}

static void write_bound(anima_out *out, const char *key, float bound)
{
    anima_out_float(out, key, fabsf(bound) < ANIMA_UNBOUNDED ? bound : NAN);
}

static void write_params(const anima_model *model, anima_out *out)
{
    anima_out_array(out, "params");
    for (uint32_t i = 0; i < model->param_count; i++) {
        const anima_param *param = &model->params[i];
        anima_out_object(out, NULL);
        anima_out_text(out, "id", param->id);
        anima_out_text(out, "name", param->name ? param->name : param->id);
        anima_out_text(out, "group", param->group);
        write_bound(out, "min", param->min);
        write_bound(out, "max", param->max);
        anima_out_float(out, "default", param->initial);
        anima_out_bool(out, "repeats", param->repeats);
        anima_out_bool(out, "steps", param->only_steps);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

static void write_parts(const anima_model *model, anima_out *out)
{
    anima_out_array(out, "parts");
    for (uint32_t i = 0; i < model->part_count; i++) {
        const anima_part *part = &model->parts[i];
        anima_out_object(out, NULL);
        anima_out_text(out, "id", part->id);
        anima_out_text(out, "name", part->name ? part->name : part->id);
        anima_out_float(out, "default", part->initial);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

static void write_motions(const anima_model *model, anima_out *out)
{
    anima_out_array(out, "motions");
    for (uint32_t i = 0; i < model->clip_count; i++) {
        const anima_clip *clip = &model->clips[i];
        anima_out_object(out, NULL);
        anima_out_text(out, "name", clip->name);
        anima_out_text(out, "file", clip->file);
        anima_out_double(out, "duration", clip->duration);
        write_unbound(out, &model->motions[i]);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

static void write_groups(const anima_model *model, anima_out *out)
{
    anima_out_array(out, "groups");
    for (uint32_t i = 0; i < model->group_count; i++) {
        const anima_group *group = &model->groups[i];
        anima_out_object(out, NULL);
        anima_out_text(out, "name", group->name);
        anima_out_array(out, "motions");
        for (uint32_t index = 0; index < group->entry_count; index++) {
            const anima_group_entry *entry = &group->entries[index];
            if (entry->clip < 0)
                continue;
            anima_out_object(out, NULL);
            anima_out_integer(out, "index", index);
            anima_out_text(out, "name", model->clips[entry->clip].name);
            anima_out_text(out, "sound", entry->sound);
            anima_out_end_object(out);
        }
        anima_out_end_array(out);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

static void write_expressions(const anima_model *model, anima_out *out)
{
    anima_out_array(out, "expressions");
    for (uint32_t i = 0; i < model->expression_count; i++) {
        anima_out_object(out, NULL);
        anima_out_text(out, "name", model->expressions[i].name);
        anima_out_text(out, "file", model->expressions[i].file);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

static void write_joints(const anima_rig *rig, anima_out *out)
{
    anima_out_array(out, "joints");
    for (uint32_t i = 0; i < rig->joint_count; i++) {
        const anima_joint *joint = &rig->joints[i];
        anima_out_object(out, NULL);
        anima_out_text(out, "name", joint->name);
        anima_out_text(out, "parent", joint->parent < 0 ? NULL : rig->joints[joint->parent].name);
        anima_out_text(out, "bone", joint->bone);
        anima_out_integer(out, "node", joint->node);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

static void write_t_pose(const anima_rig *rig, anima_out *out)
{
    const anima_t_pose *pose = rig->t_pose;
    anima_affine to_model;
    if (!pose || !anima_affine_invert(&pose->axes, &to_model)) {
        anima_out_text(out, "t_pose", NULL);
        return;
    }
    anima_out_object(out, "t_pose");
    anima_out_floats(out, "upright", pose->to_neutral, 4);
    anima_out_object(out, "rotations");
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        if (!anima_t_pose_has(pose, bone))
            continue;
        anima_affine matrix = anima_t_pose_matrix(pose, rig, pose->bones[bone].joint);
        matrix = anima_affine_multiply(&to_model, &matrix);
        anima_transform split = anima_affine_split(&matrix);
        anima_out_floats(out, anima_bone_name(bone), split.r, 4);
    }
    anima_out_end_object(out);
    anima_out_end_object(out);
}

static void write_shapes(const anima_model *model, anima_out *out)
{
    anima_out_array(out, "shapes");
    for (uint32_t i = 0; i < model->shape_use_count; i++) {
        const anima_shape_use *use = &model->shape_uses[i];
        anima_out_object(out, NULL);
        anima_out_text(out, "param", model->params[use->slot].id);
        anima_out_integer(out, "node", use->node);
        anima_out_integer(out, "target", use->target);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

static void write_channels(const anima_model *model, anima_out *out)
{
    anima_names seen = {0};
    anima_out_array(out, "channels");
    for (uint32_t clip = 0; clip < model->clip_count; clip++) {
        for (uint32_t i = 0; i < model->motions[clip].channel_count; i++) {
            const anima_bound_channel *channel = &model->motions[clip].channels[i];
            if (anima_names_find(&seen, channel->name))
                continue;
            out->failed |= !anima_names_put(&seen, channel->name, channel);
            anima_out_object(out, NULL);
            anima_out_text(out, "name", channel->name);
            anima_out_integer(out, "width", channel->curve ? 1 : channel->track->width);
            anima_out_bool(out, "boolean", channel->curve && channel->curve->boolean);
            anima_out_end_object(out);
        }
    }
    anima_out_end_array(out);
    anima_names_free(&seen);
}

static void write_warnings(const anima_model *model, anima_out *out)
{
    anima_out text = {0};
    anima_out_array(out, "warnings");
    for (uint32_t i = 0; i < model->warnings.count; i++) {
        const anima_warning *warning = &model->warnings.items[i];
        anima_out_clear(&text);
        anima_out_format(&text, "%s", warning->text);
        if (warning->repeats > 1)
            anima_out_format(&text, " (%u times)", warning->repeats);
        anima_out_text(out, NULL, text.failed ? warning->text : text.bytes);
    }
    anima_out_end_array(out);
    anima_out_free(&text);
}

void anima_write_description(const anima_model *model, anima_out *out)
{
    anima_out_text(out, "model", model->name);
    anima_out_text(out, "name", model->name);
    anima_out_text(out, "format", anima_format_word(model->format));
    write_params(model, out);
    write_parts(model, out);
    write_motions(model, out);
    write_groups(model, out);
    anima_out_text(out, "idle", model->idle);
    write_expressions(model, out);
    anima_write_ids(out, "blink_ids", model, model->blink_eyes);
    anima_write_ids(out, "lipsync_ids", model, model->speech_lips);
    anima_out_bool(out, "physics", model->physics_plan != NULL);
    anima_out_bool(out, "pose", model->pose.group_count > 0);
    write_joints(&model->rig, out);
    write_t_pose(&model->rig, out);
    write_shapes(model, out);
    write_channels(model, out);
    write_warnings(model, out);
}

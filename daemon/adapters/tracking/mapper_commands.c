/* Turns a mapper's outputs into the commands `param.drive` and `param.release`. */
#include "daemon/adapters/tracking/command.h"
#include "daemon/adapters/tracking/mapper_internal.h"
#include "daemon/service/own_call.h"

void anima_mapper_send_release(const anima_mapper *mapper)
{
    anima_out command = {0};
    anima_command_begin(&command, "param.release", mapper->avatar);
    anima_out_text(&command, "source", mapper->source);
    anima_out_double(&command, "fade", FADE_OUT_SECONDS);
    anima_command_send(mapper->service, &command);
    anima_out_free(&command);
}

/* Returns whether there were any. */
static bool add_joints(const anima_mapper *mapper, anima_members joints)
{
    bool any = false;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        anima_joint_value value;
        if (!anima_body_pose_joint(&mapper->posed, &mapper->model->rig, bone, &value))
            continue;
        anima_members joint =
            anima_members_object(&joints, mapper->model->rig.joints[value.joint].name);
        anima_members_floats(&joint, "r", value.transform.r, 4);
        if (value.paths >> ANIMA_TRANSLATION & 1)
            anima_members_floats(&joint, "t", value.transform.t, 3);
        any = true;
    }
    return any;
}

/* Returns whether there was anything to add. */
static bool add_movement(anima_mapper *mapper, anima_members *params, bool everything)
{
    const mapper_output *axes = mapper->movement;
    bool due = false;
    for (size_t axis = 0; axis < MOVEMENT_AXES; axis++) {
        mapper->holding |= axes[axis].held;
        due |= axes[axis].held && (everything || axes[axis].changed);
    }
    if (due) {
        anima_members_floats(params, "offset", (float[]){axes[0].shown, axes[1].shown}, 2);
        anima_members_float(params, "zoom", exp2f(axes[2].shown));
    }
    return due;
}

void anima_mapper_send_drive(anima_mapper *mapper, bool everything)
{
    anima_own_call call;
    anima_members params = anima_own_call_begin(&call, mapper->service);
    anima_members_text(&params, "avatar", mapper->avatar);
    anima_members_text(&params, "source", mapper->source);
    anima_members values = anima_members_object(&params, "values");
    bool any = false;
    mapper->holding = false;
    for (uint32_t slot = 0; slot < mapper->model->param_count; slot++) {
        const mapper_output *held = &mapper->outputs[slot];
        mapper->holding |= held->held;
        if (held->held && (everything || held->changed)) {
            anima_members_float(&values, mapper->model->params[slot].id, held->shown);
            any = true;
        }
    }
    if (mapper->posed.given && add_joints(mapper, anima_members_object(&params, "joints")))
        mapper->holding = any = true;
    if (add_movement(mapper, &params, everything) || any)
        anima_own_call_run(&call, "param.drive");
    else
        anima_own_call_drop(&call);
}

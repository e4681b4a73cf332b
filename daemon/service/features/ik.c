/* Inverse kinematics: goals for a humanoid's hands and feet. */
#include "core/model/humanoid.h"
#include "daemon/service/document/feature.h"

#include <string.h>

static const char *const spaces[] = {
    [ANIMA_MODEL_SPACE] = "model", [ANIMA_WORLD_SPACE] = "world", NULL};

static const char *bone_of(anima_limb_id id)
{
    return anima_bone_name(anima_limb_end_bone(id));
}

/* Returns ANIMA_LIMB_COUNT if no limb ends in this bone. NULL is allowed. */
static anima_limb_id limb_ending_in(const char *bone)
{
    anima_limb_id id = 0;
    while (id < ANIMA_LIMB_COUNT && !(bone && strcmp(bone, bone_of(id)) == 0))
        id++;
    return id;
}

/* Takes a bone's name before a joint's, because documents hold the bone's. */
static anima_status resolve_name(anima_call *call, anima_arg *arg)
{
    const anima_model *model = call->avatar->model;
    const char *name = arg->json->valuestring;
    uint32_t joint = anima_model_joint(model, name);
    arg->slot = limb_ending_in(name);
    if (arg->slot == ANIMA_LIMB_COUNT && joint != ANIMA_NO_SLOT)
        arg->slot = limb_ending_in(model->rig.joints[joint].bone);
    if (arg->slot < ANIMA_LIMB_COUNT)
        return ANIMA_OK;
    return anima_fail(call->err, joint == ANIMA_NO_SLOT ? ANIMA_UNKNOWN_JOINT : ANIMA_BAD_VALUE,
                      "bone: must be leftHand, rightHand, leftFoot, rightFoot or the joint of "
                      "one of them, not \"%s\"",
                      name);
}

static anima_status resolve_limb(anima_call *call, anima_arg *arg)
{
    const anima_model *model = call->avatar->model;
    ANIMA_TRY(resolve_name(call, arg));
    if (anima_limb_find(&model->rig, arg->slot, &(anima_limb){0}, call->err) != ANIMA_OK)
        return anima_error_within(call->err, "model \"%s\" has no limb for %s", model->name,
                                  bone_of(arg->slot));
    return ANIMA_OK;
}

/* Both give an anima_limb_id as `slot`. The second also takes a limb that the model lacks, whose
 * goal may be unresolved. */
static const anima_type limb_type = {"hand or foot", "\"type\":\"string\"", anima_check_text,
                                     resolve_limb};
static const anima_type any_limb_type = {"hand or foot", "\"type\":\"string\"", anima_check_text,
                                         resolve_name};

static const anima_field set_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"bone", &limb_type, "leftHand, rightHand, leftFoot or rightFoot, or its joint's own name.",
     .required = true},
    {"target", &anima_vector_type,
     "Where the wrist or ankle goes, in metres. A new goal needs it."},
    {"pole", &anima_vector_type, "A point that the elbow or knee turns toward; null for none.",
     .nullable = true},
    {"weight", &anima_number_type, "How far the goal outranks the pose; 1 at first.", ANIMA_SHARE},
    {"fade", &anima_number_type, "Seconds that the change takes.", ANIMA_SECONDS, .fallback = "0"},
    {"space", &anima_choice_type,
     "Of both points; model if a target comes without it. An avatar stands at the world's origin, "
     "so the two are the same.",
     .choices = spaces},
    {0},
};

static anima_status on_set(anima_call *call)
{
    const anima_args *args = &call->args;
    const anima_arg *target = anima_given(args, "target"), *pole = anima_given(args, "pole");
    anima_limb_id id = anima_arg_at(args, "bone")->slot;
    const anima_ik_goal *old = anima_ik_goal_of(call->avatar, id);
    if (!old && !target)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "target: is needed, since %s has no goal yet",
                          bone_of(id));
    anima_ik_goal goal = old ? *old : (anima_ik_goal){.weight = 1};
    if (target)
        memcpy(goal.aim.target, target->vector, sizeof goal.aim.target);
    if (pole)
        memcpy(goal.aim.pole, pole->vector, sizeof goal.aim.pole);
    if (pole || anima_is_null(args, "pole"))
        goal.aim.pole_weight = pole ? 1 : 0;
    goal.weight = anima_float_or(args, "weight", goal.weight);
    goal.space = anima_whole_or(args, "space", target ? ANIMA_MODEL_SPACE : goal.space);
    return anima_ik_set(call->avatar, id, &goal, anima_number(args, "fade"), call->err);
}

static const anima_field release_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"bone", &any_limb_type, "Only this one."},
    {"fade", &anima_number_type, "Seconds that it takes to go.", ANIMA_SECONDS, .fallback = "0"},
    {0},
};

static bool chooses(const anima_call *call, anima_limb_id id)
{
    const anima_arg *bone = anima_given(&call->args, "bone");
    return !bone || bone->slot == id;
}

static anima_status on_release(anima_call *call)
{
    bool released = false;
    for (anima_limb_id id = 0; id < ANIMA_LIMB_COUNT; id++)
        if (chooses(call, id))
            released |= anima_ik_release(call->avatar, id, anima_number(&call->args, "fade"));
    anima_out_bool(call->out, "released", released);
    return ANIMA_OK;
}

static const anima_method methods[] = {
    {"ik.set",
     "Bends a humanoid's arm or leg so that its hand or foot reaches a point. What is left out "
     "stays as it was.",
     NULL, set_fields, ANIMA_LASTING_CONTROL, .run = on_set},
    {"ik.release", "Gives hands and feet back to motions and drives.",
     "`released`, which is false if no goal was in effect.", release_fields, ANIMA_LASTING_CONTROL,
     .run = on_release},
    {0},
};

static void write_goals(const anima_avatar *avatar, anima_section_writer *writer)
{
    for (anima_limb_id id = 0; id < ANIMA_LIMB_COUNT; id++) {
        const anima_ik_goal *goal = anima_ik_goal_of(avatar, id);
        if (!goal)
            continue;
        anima_out *out = anima_begin_item(writer);
        anima_out_text(out, "bone", bone_of(id));
        anima_out_floats(out, "target", goal->aim.target, 3);
        if (goal->aim.pole_weight > 0)
            anima_out_floats(out, "pole", goal->aim.pole, 3);
        anima_out_float(out, "weight", goal->weight);
        anima_out_text(out, "space", spaces[goal->space]);
    }
}

static bool chooses_item(const anima_call *call, const anima_item *item)
{
    return chooses(call, limb_ending_in(anima_item_text(item, "bone")));
}

static const anima_document_section section = {"ik", "ik.set", write_goals, .is_list = true,
                                               .shown = true};

const anima_feature anima_ik_feature = {
    .methods = methods,
    .stage = &anima_ik_stage,
    .sections = ANIMA_SECTIONS(&section),
    .rules = ANIMA_RULES({"ik.release", &section, .reaches = chooses_item}),
};

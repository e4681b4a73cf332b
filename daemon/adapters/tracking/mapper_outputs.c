/* Works out the parameters, the place and the bones that a mapper drives, and smooths them. */
#include "core/base/maths.h"
#include "daemon/adapters/tracking/mapper_internal.h"

#include <string.h>

#define NECK_SHARE 0.35F /* of the head's turn */
#define SETTLED 1e-4F    /* a smoothed value this near to its target takes it */

/* ModelPositionMovement, whose law is unpublished: for each axis, the end of the range of the
 * head's position, and what one unit of it does at one step of the slider. Sideways and upward that
 * is a share of half the window, and in depth it is doublings of the size. */
static const struct {
    float range, gain;
} movement_axes[MOVEMENT_AXES] = {{15, 0.002F * 9 / 16}, {15, 0.002F}, {10, -0.002F}};

/* Whether another source overwrites the slot, such as a plugin that has a real microphone. */
static bool is_driven_by_another(const anima_mapper *mapper, const anima_avatar *avatar,
                                 uint32_t slot)
{
    for (uint32_t i = 0; i < avatar->drives.count; i++) {
        const anima_drive *drive = &avatar->drives.items[i];
        if (drive->settings.blend != ANIMA_OVERWRITE || strcmp(drive->source, mapper->source) == 0)
            continue;
        for (uint32_t k = 0; k < drive->values.count; k++)
            if (drive->values.items[k].slot == slot && !drive->values.items[k].hold.released)
                return true;
    }
    return false;
}

/* Reads the rule's input. Returns false if the input has no value. */
static bool read_input(anima_mapper *mapper, const anima_avatar *avatar, const anima_rule *rule,
                       float *input)
{
    const custom_signal *custom =
        rule->signal == ANIMA_NO_SIGNAL ? anima_mapper_find_custom(mapper, rule->custom) : NULL;
    if (custom || (rule->signal != ANIMA_NO_SIGNAL && mapper->signals.given[rule->signal])) {
        *input = custom ? custom->value : mapper->signals.values[rule->signal];
        return true;
    }
    if (!anima_voice_estimate(rule->voice, &mapper->signals, input))
        return false;
    mapper->dirty = true; /* the other source may come or go while the face is still */
    return !is_driven_by_another(mapper, avatar, rule->slot);
}

/* Works out the rule's target. Returns false if its input has no value. */
static bool evaluate(anima_mapper *mapper, const anima_avatar *avatar, const anima_rule *rule,
                     float *target)
{
    if (rule->breathes) {
        *target = anima_mix(rule->to[0], rule->to[1], anima_breath_depth(avatar));
        mapper->dirty |= anima_mapper_has_values(mapper);
        return anima_mapper_has_values(mapper);
    }
    if (rule->rests) {
        *target = rule->to[1];
        return anima_mapper_has_values(mapper);
    }
    float input;
    if (!read_input(mapper, avatar, rule, &input))
        return false;
    for (unsigned i = 0; i < rule->extra_count; i++)
        input = fmaxf(input, mapper->signals.values[rule->extra_inputs[i]]);
    *target = anima_rule_apply(rule, input);
    return true;
}

static float share_closed(const anima_mapper *mapper, double smoothing, double seconds)
{
    double share = smoothing > 0 ? 1 - exp(-seconds / smoothing) : 1;
    return (float)(mapper->returning > 0 ? fmin(share, seconds / mapper->returning) : share);
}

static float follow(anima_mapper *mapper, float value, float target, float share)
{
    float next = anima_mix(value, target, share);
    if (fabsf(next - target) < SETTLED || (next == value && share > 0))
        return target;
    mapper->dirty = true;
    return next;
}

/* Returns whether a parameter has lost its input. */
static bool move_params(anima_mapper *mapper, const anima_avatar *avatar, double seconds)
{
    float openness = anima_blinker_step(&mapper->blinker, &avatar->blink.settings, seconds);
    bool eyes_turn = anima_body_has(&mapper->body, ANIMA_LEFT_EYE) && mapper->model->face &&
                     mapper->model->face->gaze.type == ANIMA_GAZE_BY_BONE;
    unsigned taken = eyes_turn ? ANIMA_GAZE : 0;
    double smoothing = NAN; /* of the last rule that was followed; most have the same */
    float share = 1;
    for (uint32_t i = 0; i < mapper->rules.count; i++) {
        const anima_rule *rule = &mapper->rules.items[i];
        mapper_output *out = &mapper->outputs[rule->slot];
        float target;
        if (out->wanted || (rule->yields & taken) || (eyes_turn && rule->takes == ANIMA_GAZE) ||
            !evaluate(mapper, avatar, rule, &target))
            continue;
        taken |= rule->takes;
        if (out->held || (out->ever_held && mapper->returning > 0)) {
            if (rule->smoothing != smoothing)
                share = share_closed(mapper, smoothing = rule->smoothing, seconds);
            target = follow(mapper, out->value, target, share);
        }
        float shown = rule->blinks ? target * openness : target;
        mapper->dirty |= rule->blinks;
        *out = (mapper_output){target, shown, out->held, true, !out->held || shown != out->shown,
                               true};
    }
    mapper->gaze_is_shown = taken & ANIMA_GAZE;
    bool dropped = false;
    for (uint32_t slot = 0; slot < mapper->model->param_count; slot++) {
        mapper_output *out = &mapper->outputs[slot];
        dropped |= out->held && !out->wanted;
        out->held = out->wanted;
        out->wanted = false;
    }
    return dropped;
}

/* Moves the whole model with the head. Returns whether an axis has lost its input. */
static bool move_place(anima_mapper *mapper, double seconds)
{
    bool dropped = false;
    for (size_t axis = 0; axis < MOVEMENT_AXES; axis++) {
        anima_vtube_movement setting = mapper->model->vtube.movement[axis];
        size_t signal = ANIMA_SIGNAL_FacePositionX + axis;
        mapper_output *out = &mapper->movement[axis];
        if (setting.amount == 0 || !mapper->signals.given[signal]) {
            dropped |= out->held;
            *out = (mapper_output){.value = out->value};
            continue;
        }
        float range = movement_axes[axis].range;
        float rest = signal == ANIMA_SIGNAL_FacePositionZ ? mapper->resting_depth : 0;
        float target = anima_clamp(mapper->signals.values[signal] - rest, -range, range) *
                       setting.amount * movement_axes[axis].gain;
        double smoothing = mapper->tuning.smoothing >= 0
                               ? mapper->tuning.smoothing
                               : setting.smoothing * ANIMA_STUDIO_SMOOTHING;
        if (out->held || mapper->returning > 0)
            target = follow(mapper, out->value, target, share_closed(mapper, smoothing, seconds));
        *out = (mapper_output){target, target, .held = true,
                               .changed = !out->held || target != out->value};
    }
    return dropped;
}

/* Shares the head's angles between the neck and the head. */
static void turn_head(const anima_signals *signals, anima_body *body)
{
    float head[4], neck[4];
    anima_turn_from_angles(&signals->values[ANIMA_SIGNAL_FaceAngleX], head);
    anima_quat_slerp(ANIMA_IDENTITY.r, head, NECK_SHARE, neck);
    anima_body_set(body, ANIMA_NECK, neck);
    anima_quat_invert(neck, neck);
    anima_quat_multiply(neck, head, head);
    anima_body_set(body, ANIMA_HEAD, head);
}

static void turn_eyes(const anima_signals *signals, anima_body *body)
{
    const float angles[3] = {ANIMA_FULL_EYE_DEGREES * signals->values[ANIMA_SIGNAL_GazeX],
                             ANIMA_FULL_EYE_DEGREES * signals->values[ANIMA_SIGNAL_GazeY]};
    float turn[4];
    anima_turn_from_angles(angles, turn);
    anima_body_set(body, ANIMA_LEFT_EYE, turn);
    anima_body_set(body, ANIMA_RIGHT_EYE, turn);
}

/* The bones as given, and those that the face implies. A VRM's own rules turn its eyes. */
static anima_body wanted_body(const anima_mapper *mapper)
{
    const bool *given = mapper->signals.given;
    anima_body body = mapper->body;
    if (!body.given && memchr(&given[ANIMA_SIGNAL_FaceAngleX], true, 3))
        turn_head(&mapper->signals, &body);
    bool by_bones = !mapper->model->face && !mapper->gaze_is_shown &&
                    anima_t_pose_has(mapper->model->rig.t_pose, ANIMA_LEFT_EYE);
    if (by_bones && !anima_body_has(&body, ANIMA_LEFT_EYE) &&
        (given[ANIMA_SIGNAL_GazeX] || given[ANIMA_SIGNAL_GazeY]))
        turn_eyes(&mapper->signals, &body);
    return body;
}

/* Returns whether a bone has lost its input. */
static bool move_body(anima_mapper *mapper, double seconds)
{
    if (mapper->model->rig.joint_count == 0)
        return false;
    double smoothing = mapper->tuning.smoothing;
    float share = share_closed(mapper, smoothing >= 0 ? smoothing : ANIMA_USUAL_SMOOTHING, seconds);
    const anima_body *before = mapper->returning > 0 ? &mapper->last_pose : &mapper->posed;
    anima_body body = wanted_body(mapper);
    for (int bone = 0; share < 1 && bone < ANIMA_BONE_COUNT; bone++) {
        if (!anima_body_has(&body, bone) || !anima_body_has(before, bone))
            continue;
        anima_quat_slerp(before->turns[bone], body.turns[bone], share, body.turns[bone]);
        for (int axis = 0; bone == ANIMA_HIPS && axis < 3; axis++)
            body.hips[axis] = anima_mix(before->hips[axis], body.hips[axis], share);
        mapper->dirty = true;
    }
    bool dropped = mapper->posed.given & ~body.given;
    mapper->posed = body;
    if (body.given)
        mapper->last_pose = body;
    return dropped;
}

bool anima_mapper_update_outputs(anima_mapper *mapper, const anima_avatar *avatar, double seconds)
{
    bool dropped = move_params(mapper, avatar, seconds);
    dropped |= move_place(mapper, seconds);
    return move_body(mapper, seconds) || dropped;
}

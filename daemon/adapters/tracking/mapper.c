#include "daemon/adapters/tracking/mapper.h"

#include "core/base/maths.h"
#include "daemon/adapters/tracking/blinker.h"
#include "daemon/adapters/tracking/command.h"
#include "daemon/service/own_call.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define FADE_OUT_SECONDS 0.6
#define RETURN_SECONDS 0.25 /* to reach a face that comes back before the fade is over */
#define NECK_SHARE 0.35F    /* of the head's turn */
#define SETTLED 1e-4F       /* a smoothed value this near to its target takes it */

/* ModelPositionMovement, whose law is unpublished: for each axis, the end of the range of the
 * head's position, and what one unit of it does at one step of the slider. Sideways and upward that
 * is a share of half the window, and in depth it is doublings of the size. */
static const struct {
    float reach, gain;
} movement_axes[] = {{15, 0.002F * 9 / 16}, {15, 0.002F}, {10, -0.002F}};

typedef struct {
    char *name;
    float value;
    bool is_stale; /* used only within anima_mapper_set_frame */
} custom_signal;

/* One parameter, as last driven. */
typedef struct {
    float value, shown; /* before a blink, and after */
    bool held, wanted, changed, ever_held;
} output;

struct anima_mapper {
    anima_service *service;
    char *avatar, *source;
    anima_mapping_settings tuning;

    anima_signals signals;
    anima_body body;
    ANIMA_LIST(custom_signal) customs;
    float resting_depth;
    bool stirred; /* the next step may have something to send */

    /* Made for one avatar's model, which is retained. */
    anima_model *model;
    uint64_t avatar_id;
    bool rules_are_stale;
    anima_rules rules;
    output *outputs;
    anima_skeleton skeleton;
    anima_body posed;     /* smoothed, as last driven */
    anima_body last_pose; /* the last of those that had a bone */

    output movement[ANIMA_COUNT(movement_axes)];

    bool holding;
    double faded_at;  /* the world's time at which the last hold has faded out */
    double returning; /* seconds left of a return */
    anima_blinker blinker;
};

anima_mapper *anima_mapper_new(anima_service *service, const char *avatar, const char *source)
{
    anima_mapper *mapper = calloc(1, sizeof *mapper);
    if (!mapper)
        return NULL;
    mapper->service = service;
    mapper->avatar = strdup(avatar);
    mapper->source = strdup(source);
    mapper->tuning.smoothing = ANIMA_UNSET;
    if (mapper->avatar && mapper->source)
        return mapper;
    anima_mapper_free(mapper);
    return NULL;
}

void anima_mapper_free(anima_mapper *mapper)
{
    if (!mapper)
        return;
    anima_mapper_clear(mapper);
    anima_model_release(mapper->model);
    free(mapper->customs.items);
    free(mapper->rules.items);
    free(mapper->outputs);
    free(mapper->avatar);
    free(mapper->source);
    free(mapper);
}

/* Values --------------------------------------------------------------------------------------- */

static custom_signal *find_custom(const anima_mapper *mapper, const char *name)
{
    for (uint32_t i = 0; i < mapper->customs.count; i++)
        if (strcasecmp(mapper->customs.items[i].name, name) == 0)
            return &mapper->customs.items[i];
    return NULL;
}

static bool set_custom(anima_mapper *mapper, const char *name, float value)
{
    custom_signal *custom = find_custom(mapper, name);
    if (!custom) {
        bool fits =
            mapper->customs.count < ANIMA_MAX_CUSTOM_SIGNALS && ANIMA_RESERVE(&mapper->customs, 1);
        char *copy = fits ? strdup(name) : NULL;
        if (!copy)
            return false;
        custom = &mapper->customs.items[mapper->customs.count++];
        custom->name = copy;
    }
    custom->value = value;
    custom->is_stale = false;
    return true;
}

static void remove_custom(anima_mapper *mapper, size_t index)
{
    free(mapper->customs.items[index].name);
    ANIMA_REMOVE(&mapper->customs, index);
}

bool anima_mapper_set(anima_mapper *mapper, const char *name, float value)
{
    anima_signal signal = anima_signal_find(name);
    mapper->stirred = true;
    if (signal == ANIMA_NO_SIGNAL)
        return set_custom(mapper, name, value);
    anima_signals_set(&mapper->signals, signal, value);
    return true;
}

void anima_mapper_unset(anima_mapper *mapper, const char *name)
{
    anima_signal signal = anima_signal_find(name);
    custom_signal *custom = find_custom(mapper, name);
    mapper->stirred = true;
    if (signal != ANIMA_NO_SIGNAL) {
        mapper->signals.values[signal] = 0;
        mapper->signals.given[signal] = false;
    } else if (custom) {
        remove_custom(mapper, (size_t)(custom - mapper->customs.items));
    }
}

void anima_mapper_clear(anima_mapper *mapper)
{
    while (mapper->customs.count > 0)
        free(mapper->customs.items[--mapper->customs.count].name);
    mapper->signals = (anima_signals){0};
    mapper->body = (anima_body){0};
    mapper->stirred = true;
}

void anima_mapper_set_frame(anima_mapper *mapper, const anima_mocap_frame *performance,
                            float resting_depth)
{
    mapper->resting_depth = resting_depth;
    mapper->signals = performance->face;
    mapper->body = performance->body;
    for (uint32_t i = 0; i < mapper->customs.count; i++)
        mapper->customs.items[i].is_stale = true;
    for (uint32_t i = 0; i < performance->custom_count; i++)
        set_custom(mapper, performance->customs[i].name, performance->customs[i].value);
    for (uint32_t i = mapper->customs.count; i-- > 0;)
        if (mapper->customs.items[i].is_stale)
            remove_custom(mapper, i);
    mapper->stirred = true;
}

void anima_mapper_configure(anima_mapper *mapper, const anima_mapping_settings *tuning)
{
    mapper->tuning = *tuning;
    mapper->rules_are_stale = mapper->stirred = true;
}

/* Working out a step --------------------------------------------------------------------------- */

/* False when memory runs out. */
static bool bind_to(anima_mapper *mapper, const anima_avatar *avatar)
{
    if (mapper->model != avatar->model || mapper->avatar_id != avatar->id) {
        output *outputs = calloc(avatar->model->param_count + 1, sizeof *outputs);
        if (!outputs)
            return false;
        free(mapper->outputs);
        anima_model_release(mapper->model);
        mapper->outputs = outputs;
        mapper->model = anima_model_retain((anima_model *)avatar->model);
        mapper->avatar_id = avatar->id;
        mapper->blinker = (anima_blinker){.random = avatar->blink.random};
        mapper->posed = mapper->last_pose = (anima_body){0};
        memset(mapper->movement, 0, sizeof mapper->movement);
        anima_skeleton_of(mapper->model, &mapper->skeleton);
        mapper->rules_are_stale = mapper->stirred = true;
    }
    if (mapper->rules_are_stale && anima_rules_make(mapper->model, &mapper->tuning, &mapper->rules))
        mapper->rules_are_stale = false;
    return !mapper->rules_are_stale;
}

static bool has_values(const anima_mapper *mapper)
{
    return mapper->customs.count > 0 || memchr(mapper->signals.given, true, ANIMA_SIGNAL_COUNT);
}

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

/* False if it has no value. */
static bool read_input(anima_mapper *mapper, const anima_avatar *avatar, const anima_rule *rule,
                       float *input)
{
    const custom_signal *custom =
        rule->signal == ANIMA_NO_SIGNAL ? find_custom(mapper, rule->custom) : NULL;
    if (custom || (rule->signal != ANIMA_NO_SIGNAL && mapper->signals.given[rule->signal])) {
        *input = custom ? custom->value : mapper->signals.values[rule->signal];
        return true;
    }
    if (!anima_voice_estimate(rule->voice, &mapper->signals, input))
        return false;
    mapper->stirred = true; /* the other source may come or go while the face is still */
    return !is_driven_by_another(mapper, avatar, rule->slot);
}

/* False if its input has no value. */
static bool evaluate(anima_mapper *mapper, const anima_avatar *avatar, const anima_rule *rule,
                     float *target)
{
    if (rule->breathes) {
        *target = anima_mix(rule->to[0], rule->to[1], anima_breath_depth(avatar));
        mapper->stirred |= has_values(mapper);
        return has_values(mapper);
    }
    if (rule->rests) {
        *target = rule->to[1];
        return has_values(mapper);
    }
    float input;
    if (!read_input(mapper, avatar, rule, &input))
        return false;
    for (unsigned i = 0; i < rule->twin_count; i++)
        input = fmaxf(input, mapper->signals.values[rule->twins[i]]);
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
    mapper->stirred = true;
    return next;
}

/* Returns whether a parameter has lost its input. */
static bool move_outputs(anima_mapper *mapper, const anima_avatar *avatar, float openness,
                         double seconds)
{
    bool eyes_turn = anima_body_has(&mapper->body, ANIMA_LEFT_EYE) && mapper->model->face &&
                     mapper->model->face->gaze.type == ANIMA_GAZE_BY_BONE;
    unsigned taken = eyes_turn ? ANIMA_GAZE : 0;
    double smoothing = NAN; /* of the last rule that was followed; most have the same */
    float share = 1;
    for (uint32_t i = 0; i < mapper->rules.count; i++) {
        const anima_rule *rule = &mapper->rules.items[i];
        output *out = &mapper->outputs[rule->slot];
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
        mapper->stirred |= rule->blinks;
        *out = (output){target, shown, out->held, true, !out->held || shown != out->shown, true};
    }
    bool dropped = false;
    for (uint32_t slot = 0; slot < mapper->model->param_count; slot++) {
        output *out = &mapper->outputs[slot];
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
    for (size_t axis = 0; axis < ANIMA_COUNT(movement_axes); axis++) {
        anima_vtube_movement setting = mapper->model->vtube.movement[axis];
        size_t signal = ANIMA_SIGNAL_FacePositionX + axis;
        output *out = &mapper->movement[axis];
        if (setting.amount == 0 || !mapper->signals.given[signal]) {
            dropped |= out->held;
            *out = (output){.value = out->value};
            continue;
        }
        float reach = movement_axes[axis].reach;
        float rest = signal == ANIMA_SIGNAL_FacePositionZ ? mapper->resting_depth : 0;
        float target = anima_clamp(mapper->signals.values[signal] - rest, -reach, reach) *
                       setting.amount * movement_axes[axis].gain;
        double smoothing = mapper->tuning.smoothing >= 0
                               ? mapper->tuning.smoothing
                               : setting.smoothing * ANIMA_STUDIO_SMOOTHING;
        if (out->held || mapper->returning > 0)
            target = follow(mapper, out->value, target, share_closed(mapper, smoothing, seconds));
        *out =
            (output){target, target, .held = true, .changed = !out->held || target != out->value};
    }
    return dropped;
}

/* The bones as given, or else the head's angles shared between the neck and the head. */
static anima_body wanted_body(const anima_mapper *mapper)
{
    anima_body body = mapper->body;
    if (body.given || !memchr(&mapper->signals.given[ANIMA_SIGNAL_FaceAngleX], true, 3))
        return body;
    float head[4], neck[4];
    anima_turn_from_angles(&mapper->signals.values[ANIMA_SIGNAL_FaceAngleX], head);
    anima_quat_slerp(ANIMA_IDENTITY.r, head, NECK_SHARE, neck);
    anima_body_set(&body, ANIMA_NECK, neck);
    anima_quat_invert(neck, neck);
    anima_quat_multiply(neck, head, head);
    anima_body_set(&body, ANIMA_HEAD, head);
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
        mapper->stirred = true;
    }
    bool dropped = mapper->posed.given & ~body.given;
    mapper->posed = body;
    if (body.given)
        mapper->last_pose = body;
    return dropped;
}

/* Commands ------------------------------------------------------------------------------------- */

static void release(const anima_mapper *mapper)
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
        if (!anima_skeleton_pose(&mapper->skeleton, &mapper->posed, bone, &value))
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
    const output *axes = mapper->movement;
    bool due = false;
    for (size_t axis = 0; axis < ANIMA_COUNT(movement_axes); axis++) {
        mapper->holding |= axes[axis].held;
        due |= axes[axis].held && (everything || axes[axis].changed);
    }
    if (due) {
        anima_members_floats(params, "offset", (float[]){axes[0].shown, axes[1].shown}, 2);
        anima_members_float(params, "zoom", exp2f(axes[2].shown));
    }
    return due;
}

static void drive(anima_mapper *mapper, bool everything)
{
    anima_own_call call;
    anima_members params = anima_own_call_begin(&call, mapper->service);
    anima_members_text(&params, "avatar", mapper->avatar);
    anima_members_text(&params, "source", mapper->source);
    anima_members values = anima_members_object(&params, "values");
    bool any = false;
    mapper->holding = false;
    for (uint32_t slot = 0; slot < mapper->model->param_count; slot++) {
        const output *held = &mapper->outputs[slot];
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

void anima_mapper_step(anima_mapper *mapper, double seconds)
{
    if (!mapper->stirred && !mapper->holding && !has_values(mapper))
        return;
    const anima_world *world = anima_service_world(mapper->service);
    const anima_avatar *avatar = anima_world_find(world, mapper->avatar);
    if (!avatar)
        return;
    bool reloaded = mapper->model != avatar->model;
    bool driving = anima_drive_find(avatar, mapper->source) != NULL;
    if (!bind_to(mapper, avatar) || (!mapper->stirred && driving == mapper->holding))
        return;
    mapper->stirred = false;
    double now = (double)anima_world_tick(world) / anima_world_settings(world)->rate;
    if (!mapper->holding)
        mapper->returning = now < mapper->faded_at ? RETURN_SECONDS : 0;
    float openness = anima_blinker_step(&mapper->blinker, &avatar->blink.settings, seconds);
    bool dropped = move_outputs(mapper, avatar, openness, seconds);
    dropped |= move_place(mapper, seconds);
    dropped |= move_body(mapper, seconds) || reloaded;
    /* What is driven again in the same tick never begins to fade. */
    if (dropped && driving)
        release(mapper);
    drive(mapper, dropped || !driving);
    mapper->returning = fmax(mapper->returning - seconds, 0);
    if (driving && !mapper->holding)
        mapper->faded_at = now + FADE_OUT_SECONDS;
}

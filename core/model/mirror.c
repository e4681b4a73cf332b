/* Gives each joint's and shape's keys to its counterpart on the other side.
 *
 * A joint's departure from the T-pose is reflected in neutral space. That is linear in the keys, so
 * tracks keep their times and interpolation. */
#include "core/model/mirror.h"

#include "core/base/ascii.h"
#include "core/model/spatial.h"
#include "core/model/t_pose.h"

#include <string.h>

/* Within this share of its distance from the origin, a joint lies in the body's middle plane. */
#define IN_THE_MIDDLE 0.02F

enum { NO_PARTNER = -1, LONGEST_NAME = 1024 };

typedef struct {
    anima_affine matrix; /* in the T-pose, in neutral space */
    const anima_transform *local;
    int32_t partner; /* the joint that takes its tracks */
    bool on_a_side;  /* it is a left or right bone, or lies below one */
} mirror_joint;

typedef struct {
    const anima_model *model;
    mirror_joint *joints;
    anima_arena *arena, scratch;
    size_t keys; /* counted so far */
    anima_error *err;
} clip_mirror;

/* Whether a word of the name starts here, as `L` does in `hand.L` and `handL`, and not in `TAIL`.
 */
static bool starts_word(const char *name, size_t at)
{
    return at == 0 || !(anima_is_upper(name[at - 1]) ||
                        (anima_is_lower(name[at - 1]) && anima_is_lower(name[at])));
}

/* The other side's word for the one that stands at this place in a name, or NULL. */
static const char *other_side(const char *name, size_t at, size_t *length)
{
    static const char *const words[] = {"Left", "Right", "left", "right", "LEFT", "RIGHT",
                                        "L",    "R",     "l",    "r",     "左",   "右"};
    for (size_t i = 0; i < ANIMA_COUNT(words); i++) {
        *length = strlen(words[i]);
        if (name[at] == words[i][0] && strncmp(name + at, words[i], *length) == 0 &&
            starts_word(name, at) && !anima_is_lower(name[at + *length]))
            return words[i ^ 1];
    }
    return NULL;
}

/* Writes the name with the last mention of a side swapped. Returns false if it has none. */
static bool swap_side(const char *name, char swapped[LONGEST_NAME + 2])
{
    size_t size = strlen(name), length;
    for (size_t at = size <= LONGEST_NAME ? size : 0; at-- > 0;) {
        const char *word = other_side(name, at, &length);
        if (word) {
            memcpy(swapped, name, at);
            stpcpy(stpcpy(swapped + at, word), name + at + length);
            return true;
        }
    }
    return false;
}

/* For a joint that is no bone: its namesake on the other side, or itself if it is in the middle. */
static int32_t guess_partner(const clip_mirror *m, int32_t joint)
{
    char name[LONGEST_NAME + 2];
    const anima_joint *joints = m->model->rig.joints;
    uint32_t named =
        swap_side(joints[joint].name, name) ? anima_model_joint(m->model, name) : ANIMA_NO_SLOT;
    if (named != ANIMA_NO_SLOT && !joints[named].bone)
        return (int32_t)named;
    anima_vec position = anima_affine_column(&m->joints[joint].matrix, 3);
    bool in_middle = fabsf(position.v[0]) <= IN_THE_MIDDLE * anima_vec_length(position);
    return in_middle && !m->joints[joint].on_a_side ? joint : NO_PARTNER;
}

/* The joints between two bones pair off in order, whatever their names. */
static void pair_bone(clip_mirror *m, int bone)
{
    const anima_rig *rig = &m->model->rig;
    int32_t own = rig->t_pose->bones[bone].joint;
    int32_t other = rig->t_pose->bones[anima_bone_opposite(bone)].joint;
    while (own >= 0 && other >= 0) {
        m->joints[own].partner = other;
        own = rig->joints[own].parent;
        other = rig->joints[other].parent;
        if (own < 0 || other < 0 || rig->joints[own].bone || rig->joints[other].bone)
            return;
    }
}

static anima_status pair_joints(clip_mirror *m)
{
    const anima_rig *rig = &m->model->rig;
    m->joints = ANIMA_NEW(&m->scratch, mirror_joint, rig->joint_count);
    if (!m->joints)
        return anima_no_memory(m->err);
    for (int32_t i = 0; i < (int32_t)rig->joint_count; i++) {
        const anima_joint *joint = &rig->joints[i];
        const mirror_joint *parent = joint->parent < 0 ? NULL : &m->joints[joint->parent];
        mirror_joint *own = &m->joints[i];
        own->local = anima_t_pose_local(rig->t_pose, joint);
        anima_affine_extend(parent ? &parent->matrix : &rig->t_pose->axes, own->local,
                            &own->matrix);
        own->on_a_side =
            anima_bone_find(joint->bone) >= ANIMA_LEFT_EYE || (parent && parent->on_a_side);
        own->partner = joint->bone ? NO_PARTNER : guess_partner(m, i);
    }
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        pair_bone(m, bone);
    return ANIMA_OK;
}

static const anima_affine *parent_matrix(const clip_mirror *m, int32_t joint)
{
    const anima_rig *rig = &m->model->rig;
    int32_t parent = rig->joints[joint].parent;
    return parent < 0 ? &rig->t_pose->axes : &m->joints[parent].matrix;
}

static void mirror_rotations(const clip_mirror *m, int32_t joint, const anima_track *track,
                             float *values)
{
    int32_t partner = m->joints[joint].partner;
    anima_rot from = anima_affine_rotation(parent_matrix(m, joint));
    anima_rot to = anima_affine_rotation(parent_matrix(m, partner));
    anima_rot own = anima_rot_mul(from, anima_rot_of(m->joints[joint].local->r));
    anima_rot other = anima_rot_mul(to, anima_rot_of(m->joints[partner].local->r));
    anima_rot before = anima_rot_mul(anima_rot_inverse(to), anima_rot_reflect(from));
    anima_rot after = anima_rot_mul(anima_rot_reflect(anima_rot_inverse(own)), other);
    for (size_t at = 0, size = anima_track_size(track); at < size; at += 4) {
        anima_rot key = anima_rot_reflect(anima_rot_of(track->values + at));
        key = anima_rot_mul(anima_rot_mul(before, key), after);
        if (track->interpolation == ANIMA_TRACK_CUBIC)
            memcpy(values + at, key.q, sizeof key.q);
        else
            anima_rot_store(key, values + at);
    }
}

static void mirror_translations(const clip_mirror *m, int32_t joint, const anima_track *track,
                                float *values)
{
    int32_t partner = m->joints[joint].partner;
    anima_affine change = {{{-1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}}, to_partner = {{{0}}};
    anima_affine_invert(parent_matrix(m, partner), &to_partner);
    change = anima_affine_multiply(&change, parent_matrix(m, joint));
    change = anima_affine_multiply(&to_partner, &change);

    /* The joint's place in the T-pose must give its partner's, even where the sides differ. */
    float image[3];
    anima_affine_apply(&change, m->joints[joint].local->t, false, image);
    for (int axis = 0; axis < 3; axis++)
        change.m[axis][3] = (double)m->joints[partner].local->t[axis] - image[axis];
    for (size_t at = 0, size = anima_track_size(track); at < size; at += 3)
        anima_affine_apply(&change, track->values + at, anima_track_is_value(track, at / 3),
                           values + at);
}

static void mirror_scales(const clip_mirror *m, int32_t joint, const anima_track *track,
                          float *values)
{
    const float *own = m->joints[joint].local->s;
    const float *other = m->joints[m->joints[joint].partner].local->s;
    for (size_t at = 0, size = anima_track_size(track); at < size; at++) {
        double ratio = own[at % 3] != 0 ? (double)other[at % 3] / own[at % 3] : 1;
        values[at] = anima_finite(track->values[at] * ratio);
    }
}

static anima_status mirror_track(clip_mirror *m, int32_t joint, anima_track *track)
{
    m->keys += track->key_count;
    if (m->keys > ANIMA_MIRROR_KEYS)
        return anima_fail(m->err, ANIMA_LIMIT, "more keys to mirror than the limit of %d",
                          ANIMA_MIRROR_KEYS);
    float *values = ANIMA_NEW(m->arena, float, anima_track_size(track));
    if (!values)
        return anima_no_memory(m->err);
    if (track->path == ANIMA_ROTATION)
        mirror_rotations(m, joint, track, values);
    else if (track->path == ANIMA_TRANSLATION)
        mirror_translations(m, joint, track, values);
    else
        mirror_scales(m, joint, track, values);
    track->values = values;
    track->id = m->model->rig.joints[m->joints[joint].partner].name;
    return ANIMA_OK;
}

/* A joint with no partner, such as a prop in one hand, keeps its track. A bone with none has
 * nowhere to put it. */
static anima_status mirror_joints(clip_mirror *m, anima_clip *clip)
{
    const anima_rig *rig = &m->model->rig;
    const anima_clip original = *clip;
    anima_rig_binding bound;
    ANIMA_TRY(anima_rig_bind(rig, &original, m->arena, &bound, m->err));
    const char **dropped =
        ANIMA_NEW(m->arena, const char *, (size_t)bound.unbound_count + bound.track_count);
    if (!dropped || !anima_clip_without_joints(&original, bound.track_count, m->arena, clip))
        return anima_no_memory(m->err);
    clip->dropped = dropped;
    for (clip->dropped_count = 0; clip->dropped_count < bound.unbound_count; clip->dropped_count++)
        dropped[clip->dropped_count] = bound.unbound[clip->dropped_count];
    for (uint32_t i = 0; i < bound.track_count; i++) {
        int32_t joint = (int32_t)bound.tracks[i].joint;
        int bone = anima_bone_find(rig->joints[joint].bone);
        if (m->joints[joint].partner == NO_PARTNER && bone != ANIMA_NO_BONE) {
            dropped[clip->dropped_count++] = anima_bone_name(anima_bone_opposite(bone));
            continue;
        }
        anima_track *track = &clip->tracks[clip->track_count++];
        *track = bound.tracks[i].track;
        if (m->joints[joint].partner != NO_PARTNER)
            ANIMA_TRY(mirror_track(m, joint, track));
    }
    return ANIMA_OK;
}

/* Changes a name only if the model has the other side's. False when memory runs out. */
static bool mirror_name(clip_mirror *m, const char **name)
{
    char swapped[LONGEST_NAME + 2];
    if (!*name || !swap_side(*name, swapped) || anima_model_params(m->model, swapped).count == 0)
        return true;
    *name = anima_arena_text(m->arena, swapped);
    return *name != NULL;
}

static anima_status mirror_curves(clip_mirror *m, anima_clip *clip)
{
    anima_curve *curves = ANIMA_NEW(m->arena, anima_curve, clip->curve_count);
    bool fits = curves != NULL;
    for (uint32_t i = 0; fits && i < clip->curve_count; i++) {
        curves[i] = clip->curves[i];
        if (curves[i].target == ANIMA_TARGET_PARAM)
            fits = mirror_name(m, &curves[i].id) && mirror_name(m, &curves[i].alias);
    }
    clip->curves = curves;
    return fits ? ANIMA_OK : anima_no_memory(m->err);
}

static anima_status mirror_clips(clip_mirror *m, anima_clip *clips, uint32_t count)
{
    ANIMA_TRY(pair_joints(m));
    for (uint32_t i = 0; i < count; i++) {
        ANIMA_TRY(mirror_joints(m, &clips[i]));
        ANIMA_TRY(mirror_curves(m, &clips[i]));
    }
    return ANIMA_OK;
}

anima_status anima_mirror(const anima_model *model, anima_clip *clips, uint32_t count,
                          anima_arena *arena, anima_error *err)
{
    clip_mirror m = {.model = model, .arena = arena, .err = err};
    anima_status status = mirror_clips(&m, clips, count);
    anima_arena_free(&m.scratch);
    return status;
}

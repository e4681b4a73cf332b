/* Rewrites the clips of a VRMA file, which move its own nodes, so that they fit any VRM model. */
#include "core/base/maths.h"
#include "core/import/gltf/presets.h"
#include "core/import/gltf/samplers.h"
#include "core/model/humanoid.h"
#include "core/model/neutral_track.h"

#include <string.h>

enum { LOOK_PRESETS = 4 };

/* The expressions that each joint drives, as chains of slots ending in ANIMA_GLTF_NONE. */
typedef struct {
    uint32_t *first; /* for each joint */
    uint32_t *next;  /* for each slot */
    uint32_t gaze_joint;
} face_joints;

/* The joint that an object's `node` names, or with a warning ANIMA_GLTF_NONE. */
static anima_status find_joint(anima_gltf *gltf, const cJSON *json, const char *name,
                               uint32_t *joint)
{
    uint32_t node;
    *joint = ANIMA_GLTF_NONE;
    if (anima_gltf_index(anima_json_field(json, "node"), "node", gltf->node_count, &node,
                         gltf->err) != ANIMA_OK)
        return anima_gltf_warn(gltf, "\"%s\" skipped: %s", name, gltf->err->message);
    *joint = gltf->nodes[node].joint;
    return ANIMA_OK;
}

static anima_status find_face_joints(anima_gltf *gltf, face_joints *found)
{
    const anima_model *model = gltf->model;
    found->gaze_joint = ANIMA_GLTF_NONE;
    found->first = ANIMA_NEW(&gltf->scratch, uint32_t, model->rig.joint_count);
    found->next = ANIMA_NEW(&gltf->scratch, uint32_t, gltf->face->expression_count);
    if (!found->first || !found->next)
        return anima_no_memory(gltf->err);
    for (uint32_t joint = 0; joint < model->rig.joint_count; joint++)
        found->first[joint] = ANIMA_GLTF_NONE;
    for (uint32_t slot = gltf->face->expression_count; slot-- > 0;) {
        const char *id = model->params[slot].id;
        uint32_t joint = ANIMA_GLTF_NONE;
        bool carries_gaze = gltf->look_at && anima_preset_kind(id) == ANIMA_FACE_LOOK;
        if (!carries_gaze)
            ANIMA_TRY(find_joint(gltf, gltf->expressions[slot], id, &joint));
        if (joint != ANIMA_GLTF_NONE) {
            found->next[slot] = found->first[joint];
            found->first[joint] = slot;
        }
    }
    return gltf->look_at ? find_joint(gltf, gltf->look_at, "lookAt", &found->gaze_joint) : ANIMA_OK;
}

/* Each preset gets the whole signed angle. Its range cuts off the half that is the opposite
 * preset's, so the two hand over at exactly the right time. */
static anima_status add_gaze(anima_gltf *gltf, const anima_track *rotations, anima_clip *clip)
{
    anima_track angles;
    if (!anima_track_product(&rotations, 1, &gltf->scratch, &angles))
        return anima_no_memory(gltf->err);
    size_t size = (size_t)angles.key_count * LOOK_PRESETS;
    ANIMA_TRY(anima_gltf_charge_bytes(gltf, 2 * size * sizeof(float)));
    float *values = ANIMA_NEW(&gltf->scratch, float, size);
    if (!values)
        return anima_no_memory(gltf->err);
    for (size_t key = 0; key < angles.key_count; key++) {
        anima_transform turn = ANIMA_IDENTITY;
        memcpy(turn.r, angles.values + 4 * key, sizeof turn.r);
        anima_affine axes = anima_affine_from(&turn);
        double x = axes.m[0][2], y = axes.m[1][2], z = axes.m[2][2];
        double unit = 180 / ANIMA_PI / ANIMA_FULL_GAZE;
        float left = (float)(anima_atan2(x, z) * unit);
        float up = (float)(anima_atan2(y, sqrt(x * x + z * z)) * unit);
        const float presets[LOOK_PRESETS] = {left, -left, up, -up};
        memcpy(values + key * LOOK_PRESETS, presets, sizeof presets);
    }
    angles.values = values;
    angles.width = LOOK_PRESETS;
    const anima_gaze *gaze = &gltf->face->gaze;
    const uint32_t slots[LOOK_PRESETS] = {gaze->left, gaze->right, gaze->up, gaze->down};
    for (uint32_t i = 0; i < LOOK_PRESETS; i++)
        ANIMA_TRY(anima_gltf_make_curve(gltf, &angles, i, gltf->model->params[slots[i]].id,
                                        &clip->curves[clip->curve_count++]));
    return ANIMA_OK;
}

static anima_status add_bone_track(anima_gltf *gltf, anima_track track, uint32_t joint,
                                   anima_clip *clip)
{
    anima_model *model = gltf->model;
    int bone = anima_bone_find(model->rig.joints[joint].bone);
    bool moves_hips = bone == ANIMA_HIPS && track.path == ANIMA_TRANSLATION;
    if (bone == ANIMA_NO_BONE || (track.path != ANIMA_ROTATION && !moves_hips))
        return ANIMA_OK;
    if (moves_hips && !anima_neutral_has_height(&model->rig, joint))
        return anima_gltf_warn(gltf, "the hips' translation was skipped: they rest at no height");
    if (!anima_neutral_convert(&model->rig, joint, ANIMA_TO_NEUTRAL, &model->arena, &track))
        return anima_no_memory(gltf->err);
    clip->tracks[clip->track_count++] = track;
    return ANIMA_OK;
}

/* Makes room in the clip for the curves that its tracks will give. */
static anima_status reserve_curves(anima_gltf *gltf, const face_joints *face, anima_clip *clip)
{
    size_t count = clip->curve_count + LOOK_PRESETS;
    for (uint32_t i = 0; i < clip->track_count; i++) {
        const anima_track *track = &clip->tracks[i];
        if (track->target == ANIMA_TRACK_JOINT && track->path == ANIMA_TRANSLATION)
            for (uint32_t slot = face->first[anima_model_joint(gltf->model, track->id)];
                 slot != ANIMA_GLTF_NONE; slot = face->next[slot])
                count++;
    }
    anima_curve *curves = ANIMA_NEW(&gltf->model->arena, anima_curve, count);
    if (!curves)
        return anima_no_memory(gltf->err);
    clip->curves = memcpy(curves, clip->curves, clip->curve_count * sizeof *curves);
    return ANIMA_OK;
}

static anima_status convert_clip(anima_gltf *gltf, const face_joints *face, anima_clip *clip)
{
    ANIMA_TRY(reserve_curves(gltf, face, clip));
    uint32_t count = clip->track_count;
    clip->track_count = 0; /* each track gives at most one, so they are rewritten in place */
    for (uint32_t i = 0; i < count; i++) {
        anima_track track = clip->tracks[i];
        if (track.target == ANIMA_TRACK_CHANNEL) {
            clip->tracks[clip->track_count++] = track;
            continue;
        }
        uint32_t joint = anima_model_joint(gltf->model, track.id);
        ANIMA_TRY(add_bone_track(gltf, track, joint, clip));
        if (track.path == ANIMA_ROTATION && joint == face->gaze_joint)
            ANIMA_TRY(add_gaze(gltf, &track, clip));
        if (track.path == ANIMA_TRANSLATION)
            for (uint32_t slot = face->first[joint]; slot != ANIMA_GLTF_NONE;
                 slot = face->next[slot])
                ANIMA_TRY(anima_gltf_make_curve(gltf, &track, 0, gltf->model->params[slot].id,
                                                &clip->curves[clip->curve_count++]));
    }
    return ANIMA_OK;
}

anima_status anima_gltf_convert_vrma(anima_gltf *gltf)
{
    anima_model *model = gltf->model;
    if (model->clip_count == 0)
        return anima_gltf_warn(gltf, "it holds no animation");
    face_joints face;
    ANIMA_TRY(find_face_joints(gltf, &face));
    for (uint32_t i = 0; i < model->clip_count; i++)
        ANIMA_TRY(convert_clip(gltf, &face, &model->clips[i]));

    char *stem = anima_arena_text(&model->arena, gltf->file_name);
    if (!stem || !ANIMA_APPEND(&model->clip_aliases, (anima_alias){stem, 0}))
        return anima_no_memory(gltf->err);
    char *dot = strrchr(stem, '.');
    if (dot)
        *dot = '\0';
    return ANIMA_OK;
}

/* The joints of a glTF or VRM model, and how a clip's tracks find them. */
#ifndef ANIMA_MODEL_RIG_H
#define ANIMA_MODEL_RIG_H

#include "core/base/arena.h"
#include "core/model/clip.h"
#include "core/model/transform.h"

typedef struct {
    const char *name;     /* unique: the node's own, or node/<index> */
    const char *bone;     /* its humanoid bone, as VRM 1.0 spells it, or NULL */
    int32_t parent;       /* an earlier joint, or -1 */
    uint32_t subtree_end; /* its descendants are the joints after it, up to this one */
    uint32_t node;        /* its index in the file */
    anima_transform rest; /* relative to its parent */
} anima_joint;

typedef struct {
    anima_joint *joints; /* depth first */
    uint32_t joint_count;
    bool faces_back;                         /* VRM 0.x faces -Z */
    const struct anima_t_pose *t_pose;       /* set by baking; NULL unless some joint is a bone */
    const struct anima_bind_pose *bind_pose; /* of its bones, or NULL */
} anima_rig;

/* Whether `joint` is `top` or one of its descendants. */
static inline bool anima_rig_holds(const anima_rig *rig, int32_t top, int32_t joint)
{
    return joint >= top && joint < (int32_t)rig->joints[top].subtree_end;
}

/* A track that gives one joint's local translation, rotation or scale. */
typedef struct {
    anima_track track;
    uint32_t joint;
} anima_joint_track;

typedef struct {
    anima_joint_track *tracks; /* at most one for each joint and path */
    const char **unbound;      /* joints that the clip names and the rig lacks */
    uint32_t track_count, unbound_count;
} anima_rig_binding;

/* Binds joint tracks by name, and retargets bone tracks through the humanoid map.
 * The result lives in `arena` and may point into the clip. */
anima_status anima_rig_bind(const anima_rig *rig, const anima_clip *clip, anima_arena *arena,
                            anima_rig_binding *binding, anima_error *err);

/* Converts local transforms to model space. All three arrays have joint_count items. `scratch` is
 * left holding the same results as matrices. */
void anima_rig_to_model_space(const anima_rig *rig, const anima_transform *local,
                              anima_affine *scratch, anima_transform *model_space);

/* A joint in model space, at rest. Joint -1, the parent of a root, gives the identity. */
anima_affine anima_rig_rest(const anima_rig *rig, int32_t joint);

/* A joint of the pose `local`, in the space of one of its ancestors; -1 is model space. */
anima_affine anima_rig_posed(const anima_rig *rig, const anima_transform *local, int32_t joint,
                             int32_t ancestor);

/* A joint's rest rotation in model space, as it would be if the rig faced +Z. */
void anima_rig_neutral_frame(const anima_rig *rig, int32_t joint, float rotation[4]);

#endif

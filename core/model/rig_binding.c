/* Binds a clip's tracks to a rig's joints. */
#include "core/base/names.h"
#include "core/model/humanoid.h"
#include "core/model/neutral_track.h"
#include "core/model/unicode.h"

#include <stdlib.h>

typedef struct {
    const anima_rig *rig;
    anima_arena *arena;
    anima_rig_binding *binding;
    anima_names joints, unbound;
    uint8_t *bound_paths;                           /* for each joint, a bit for each path */
    int32_t bone_joints[ANIMA_BONE_COUNT];          /* -1 where the rig lacks the bone */
    const anima_track *rotations[ANIMA_BONE_COUNT]; /* the clip's, or NULL */
} track_binder;

/* The functions below return false when memory runs out. */

static bool index_rig(track_binder *b)
{
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        b->bone_joints[bone] = -1;
    for (uint32_t i = b->rig->joint_count; i-- > 0;) {
        const anima_joint *joint = &b->rig->joints[i];
        if (!anima_names_put(&b->joints, joint->name, joint))
            return false;
        int bone = anima_bone_find(joint->bone);
        if (bone != ANIMA_NO_BONE)
            b->bone_joints[bone] = (int32_t)i;
    }
    return true;
}

/* Of two tracks for one joint and path, the first is kept. */
static void add_track(track_binder *b, const anima_track *track, uint32_t joint)
{
    uint8_t bit = (uint8_t)(1U << track->path);
    if (!(b->bound_paths[joint] & bit))
        b->binding->tracks[b->binding->track_count++] = (anima_joint_track){*track, joint};
    b->bound_paths[joint] |= bit;
}

static bool add_neutral_track(track_binder *b, anima_track track, uint32_t joint)
{
    if (!anima_neutral_convert(b->rig, joint, ANIMA_FROM_NEUTRAL, b->arena, &track))
        return false;
    add_track(b, &track, joint);
    return true;
}

static bool add_unbound(track_binder *b, const char *name)
{
    if (anima_names_find(&b->unbound, name))
        return true;
    b->binding->unbound[b->binding->unbound_count++] = name;
    return anima_names_put(&b->unbound, name, name);
}

static bool bind_joint_track(track_binder *b, const anima_track *track)
{
    const anima_joint *joint = anima_names_find(&b->joints, track->id);
    if (!joint)
        return add_unbound(b, track->id);
    add_track(b, track, (uint32_t)(joint - b->rig->joints));
    return true;
}

/* Rotations are only noted here, since one may have to be combined with others. */
static bool bind_bone_track(track_binder *b, const anima_track *track)
{
    int bone = anima_bone_find(track->id);
    if (bone != ANIMA_NO_BONE && track->path == ANIMA_ROTATION && !b->rotations[bone])
        b->rotations[bone] = track;
    if (bone == ANIMA_NO_BONE || b->bone_joints[bone] < 0)
        return add_unbound(b, track->id);
    uint32_t joint = (uint32_t)b->bone_joints[bone];
    bool moves = bone == ANIMA_HIPS && track->path == ANIMA_TRANSLATION &&
                 anima_neutral_has_height(b->rig, joint);
    return !moves || add_neutral_track(b, *track, joint);
}

/* A bone also takes the rotations of the bones just above it that the rig lacks. */
static bool bind_rotation(track_binder *b, int bone)
{
    const anima_track *factors[ANIMA_BONE_COUNT], **first = factors + ANIMA_BONE_COUNT;
    uint32_t count = 0;
    int above = bone;
    do {
        if (b->rotations[above]) {
            *--first = b->rotations[above];
            count++;
        }
        above = anima_bone_parent(above);
    } while (above != ANIMA_NO_BONE && b->bone_joints[above] < 0);
    if (count == 0)
        return true;
    anima_track track = **first;
    return (count == 1 || anima_track_product(first, count, b->arena, &track)) &&
           add_neutral_track(b, track, (uint32_t)b->bone_joints[bone]);
}

static bool bind_tracks(track_binder *b, const anima_clip *clip)
{
    bool fits = index_rig(b);
    for (uint32_t i = 0; fits && i < clip->dropped_count; i++)
        fits = add_unbound(b, clip->dropped[i]);
    for (uint32_t i = 0; fits && i < clip->track_count; i++) {
        if (clip->tracks[i].target == ANIMA_TRACK_JOINT)
            fits = bind_joint_track(b, &clip->tracks[i]);
        else if (clip->tracks[i].target == ANIMA_TRACK_BONE)
            fits = bind_bone_track(b, &clip->tracks[i]);
    }
    for (int bone = 0; fits && bone < ANIMA_BONE_COUNT; bone++)
        fits = b->bone_joints[bone] < 0 || bind_rotation(b, bone);
    return fits;
}

anima_status anima_rig_bind(const anima_rig *rig, const anima_clip *clip, anima_arena *arena,
                            anima_rig_binding *binding, anima_error *err)
{
    *binding = (anima_rig_binding){0};
    if (clip->track_count == 0 && clip->dropped_count == 0)
        return ANIMA_OK;

    /* One bone's track can become several, where the rig has that bone's children only. */
    size_t room = clip->track_count;
    for (uint32_t i = 0; room == clip->track_count && i < clip->track_count; i++)
        room += clip->tracks[i].target == ANIMA_TRACK_BONE ? ANIMA_BONE_COUNT : 0;
    binding->tracks = ANIMA_NEW(arena, anima_joint_track, room);
    binding->unbound = ANIMA_NEW(arena, const char *, clip->track_count + clip->dropped_count);
    track_binder b = {.rig = rig,
                      .arena = arena,
                      .binding = binding,
                      .joints = ANIMA_UNICODE_NAMES,
                      .bound_paths = calloc((size_t)rig->joint_count + 1, 1)};
    bool fits = binding->tracks && binding->unbound && b.bound_paths && bind_tracks(&b, clip);
    free(b.bound_paths);
    anima_names_free(&b.joints);
    anima_names_free(&b.unbound);
    return fits ? ANIMA_OK : anima_no_memory(err);
}

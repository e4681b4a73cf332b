/* One avatar: the state of each stage, and its newest frame.
 * Read any field; change them only through the commands in the headers below. */
#ifndef ANIMA_RUNTIME_AVATAR_H
#define ANIMA_RUNTIME_AVATAR_H

#include "core/base/random.h"
#include "core/runtime/event.h"
#include "core/runtime/place.h"
#include "core/runtime/plays/definitions.h"
#include "core/runtime/plays/plays.h"
#include "core/runtime/stages/blink.h"
#include "core/runtime/stages/breath.h"
#include "core/runtime/stages/channels.h"
#include "core/runtime/stages/drives.h"
#include "core/runtime/stages/expressions.h"
#include "core/runtime/stages/ik.h"
#include "core/runtime/stages/lipsync.h"
#include "core/runtime/stages/look.h"
#include "core/runtime/stages/physics.h"
#include "core/runtime/stages/pose.h"
#include "core/runtime/stages/posture.h"
#include "core/runtime/stages/props.h"
#include "core/runtime/stages/speech.h"
#include "core/runtime/stages/store.h"

/* The members that a tick may read come first, so that they span few cache lines. */
struct anima_avatar {
    _Alignas(64) anima_plays plays;
    float *values; /* the newest frame: a row, as model.h lays it out */
    float *stored; /* the store, which is also a row: see stages/store.h */
    anima_tick spawn_tick;
    anima_tweens tweens;
    anima_drives drives;
    anima_pose pose;
    anima_lipsync lipsync;
    anima_breath breath;
    anima_look look;
    anima_expressions expressions;
    anima_blink blink;
    anima_channels channels;

    anima_transform *joints; /* the newest frame's, in model space; one for each of the rig's */
    anima_transform *local_joints; /* the same, each relative to its parent */
    anima_props props;
    anima_speech *speech; /* NULL until it first speaks */
    anima_physics physics;
    /* The values that commands last put in the store, whatever motions have made of them since. It
     * is a row, with NaN in the slots that no command has set, or NULL before the first such
     * command. */
    float *asked;
    anima_copies copies;
    anima_definitions definitions;
    anima_move move;
    anima_random random;
    struct anima_trace *trace;

    char *name;
    uint64_t id; /* unique in this world for ever, and kept through a reload */
    uint64_t seed;
    void *user; /* the host's own, kept through a reload */
    const anima_model *model;
    anima_world *world;
    anima_avatar *previous, *next; /* in order of spawning */
    struct anima_block *block;
    uint32_t lane;

    struct anima_physics_tuning *physics_tuning; /* NULL while physics is as authored */
    char *stage_states; /* the state of the stages that the host added, or NULL: see stage.h */

    anima_event_load event_load; /* starts afresh in another world */

    struct anima_ik *ik; /* NULL until a limb first gets a goal */
    anima_posture posture;
};

#endif

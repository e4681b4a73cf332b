/* Props: objects that follow a joint while a channel is on, and stay where they are put down. */
#ifndef ANIMA_RUNTIME_PROPS_H
#define ANIMA_RUNTIME_PROPS_H

#include "core/runtime/stages/channels.h"

typedef struct {
    const char *name;
    /* In model space. But a prop with a joint and no channel never leaves the joint, and its
     * transform is relative to it, in metres whatever the joint's scale at rest. The rotation has
     * length 1. */
    anima_transform transform;
    uint32_t joint;      /* or ANIMA_NO_SLOT, for a prop that never moves */
    const char *channel; /* or NULL; needs a joint */
    double threshold;
    /* Pick up and put down at the first tick that sees the change, instead of at its exact time.
     * The result then depends on the rate, and its error builds up. */
    bool sampled;
} anima_prop_settings;

typedef struct {
    anima_prop_settings settings; /* as given; owns its name */
    anima_transform shown;        /* in the newest frame, in model space */
    anima_affine at;              /* relative to the joint while it is held, else in model space */
    bool held;
    uint32_t channel; /* index in the avatar's channels, or ANIMA_NO_SLOT */
    anima_trigger trigger;
    anima_affine unscaling; /* comes between the joint and `at`, and cancels its scale at rest */
} anima_prop;

typedef ANIMA_LIST(anima_prop) anima_props;

/* Replaces a prop of the same name. */
anima_status anima_prop_add(anima_avatar *avatar, const anima_prop_settings *settings,
                            anima_error *err);
anima_status anima_prop_remove(anima_avatar *avatar, const char *name, anima_error *err);

#endif

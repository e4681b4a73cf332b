/* Props: things that follow a joint while a channel is on, and stay where they were let go. */
#ifndef ANIMA_RUNTIME_PROPS_H
#define ANIMA_RUNTIME_PROPS_H

#include "core/runtime/stages/channels.h"

typedef struct {
    const char *name;
    /* In model space; but with a joint and no channel, relative to the joint, which it never
     * leaves. The rotation is of unit length. */
    anima_transform transform;
    uint32_t joint;      /* or ANIMA_NO_SLOT, for one that only stands there */
    const char *channel; /* or NULL; needs a joint */
    double threshold;
    /* Take and let go at whichever tick first sees the change, instead of at its exact time.
     * That depends on the rate, and its error builds up. */
    bool sampled;
} anima_prop_settings;

typedef struct {
    anima_prop_settings settings; /* as given; owns its name */
    anima_transform shown;        /* in the newest frame, in model space */
    anima_affine at;              /* relative to the joint while it is held, else in model space */
    bool held;
    uint32_t channel; /* index in the avatar's channels, or ANIMA_NO_SLOT */
    anima_trigger trigger;
} anima_prop;

typedef ANIMA_LIST(anima_prop) anima_props;

/* Replaces a prop of the same name. */
anima_status anima_prop_add(anima_avatar *avatar, const anima_prop_settings *settings,
                            anima_error *err);
anima_status anima_prop_remove(anima_avatar *avatar, const char *name, anima_error *err);

#endif

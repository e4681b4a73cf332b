/* Scales a sender's hips to the height of the model that shows them, as a VRMA clip's are.
 *
 * A clip says how high its hips rest, but a VMC sender does not. So the scale is measured from the
 * first pose that can be taken to stand on the ground, and then kept: a later crouch or jump must
 * not be scaled away. If the sender gives its legs, the model's lower foot then rises and falls as
 * the sender's does, whatever the builds of the two. */
#ifndef ANIMA_DAEMON_ADAPTERS_TRACKING_HIPS_H
#define ANIMA_DAEMON_ADAPTERS_TRACKING_HIPS_H

#include "daemon/adapters/tracking/body.h"

/* Zero it to measure again. */
typedef struct {
    float scale;    /* 0 until it is measured */
    uint64_t bones; /* a bit for each bone of the hips and legs that the measured pose had */
    float ankle;    /* the height of the sender's ankles when it stands, in metres */
    float leg;      /* the length of the sender's leg in that pose, in metres; or 0 */
} anima_hips_scale;

/* Scales the hips of a normalised pose. It measures again if the sender's skeleton has changed.
 * `t_pose` is the model's, or NULL. */
void anima_scale_hips(anima_hips_scale *measured, const anima_t_pose *t_pose, anima_body *body);

#endif

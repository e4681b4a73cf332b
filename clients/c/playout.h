/* The buffer between a stream and a screen: poses and events go in as they arrive, and come out as
 * the scene of any tick, whole or not. It knows no clock and no socket.
 * A zeroed one is empty. Functions that return false have run out of memory. */
#ifndef ANIMA_CLIENT_PLAYOUT_H
#define ANIMA_CLIENT_PLAYOUT_H

#include "clients/c/anima_client.h"
#include "core/base/list.h"
#include "core/base/names.h"
#include "protocol/description.h"

typedef struct anima_pose_track anima_pose_track;

typedef struct {
    ANIMA_LIST(anima_pose_track *) tracks; /* one for each avatar */
    anima_names by_name;
    ANIMA_LIST(const anima_client_pose *) poses;
    ANIMA_LIST(anima_client_event *) events;
    uint32_t shown_events;   /* at the front: those of the last scene */
    uint32_t overdue_events; /* at the front: those of a past stream */
    uint64_t layouts;
} anima_playout;

void anima_playout_free(anima_playout *playout);

/* For a new stream, whose ticks may count anew: forgets the avatars, and makes the events due. */
void anima_playout_restart(anima_playout *playout);

/* Says what the avatar's next poses hold. */
bool anima_playout_describe(anima_playout *playout, const anima_description *description);

/* `held` is the last tick at which the pose before still stood, or -1. */
bool anima_playout_pose(anima_playout *playout, const char *avatar, int64_t tick, int64_t held,
                        const float *row, uint32_t width);

void anima_playout_gone(anima_playout *playout, const char *avatar, int64_t tick);
bool anima_playout_event(anima_playout *playout, int64_t tick, const char *json);

/* Fills the scene's tick, poses and events, which last until the next call of any function here.
 * Whatever lies before the tick is then forgotten. */
void anima_playout_show(anima_playout *playout, double tick, anima_client_scene *scene);

#endif

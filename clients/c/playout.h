/* The playout buffer between a stream and a screen. Poses and events go in as they arrive, and come
 * out as the scene at any tick, which may be fractional. It uses no clock and no socket.
 *
 * A zeroed buffer is empty. A function that returns false has run out of memory. */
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
    uint32_t shown_events;   /* how many of the first events were in the last scene */
    uint32_t overdue_events; /* how many of the first events are from an earlier stream */
    uint64_t layouts;
} anima_playout;

void anima_playout_free(anima_playout *playout);

/* Call when a new stream begins, whose ticks may count from 0 again. Forgets the avatars, and makes
 * every waiting event due. */
void anima_playout_restart(anima_playout *playout);

/* Sets the layout of the avatar's following poses. */
bool anima_playout_describe(anima_playout *playout, const anima_description *description);

/* Adds a pose. `held` is the last tick at which the previous pose was still unchanged, or -1.
 * Blending toward this pose starts there. */
bool anima_playout_pose(anima_playout *playout, const char *avatar, int64_t tick, int64_t held,
                        const float *row, uint32_t width);

void anima_playout_gone(anima_playout *playout, const char *avatar, int64_t tick);
bool anima_playout_event(anima_playout *playout, int64_t tick, const char *json);

/* Fills the scene's tick, poses and events, which last until the next call of any function here.
 * Whatever lies before the tick is then forgotten. */
void anima_playout_show(anima_playout *playout, double tick, anima_client_scene *scene);

#endif

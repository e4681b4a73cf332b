/* Events for plugins: events.c notices them, and subscriptions.c filters them for each session. */
#ifndef ANIMA_DAEMON_ADAPTERS_VTS_EVENTS_H
#define ANIMA_DAEMON_ADAPTERS_VTS_EVENTS_H

#include "daemon/adapters/vts/internal.h"

/* The kinds of VTube Studio event that Anima sends. */
typedef enum {
    VTS_LOADED,
    VTS_MOVED,
    VTS_CONFIG,
    VTS_TRACKING,
    VTS_HOTKEY,
    VTS_ANIMATION,
    VTS_TEST,
    VTS_EDITOR,
} vts_event_kind;

/* An event, with the facts that subscriptions filter by. */
typedef struct {
    vts_event_kind kind;
    const anima_model *model; /* or NULL */
    const char *action;       /* of a hotkey */
    bool by_api;              /* a plugin triggered that hotkey */
    bool idle;                /* the event is about an idle motion */
    anima_out data;           /* an open object */
} vts_event;

/* Makes vts->events. Returns false when memory runs out. Close it, let the loop run, and then
 * free() it. */
bool anima_vts_open_events(anima_vts *vts, uv_loop_t *loop);
void anima_vts_close_events(struct vts_events *events);

/* Sends the event to the session, if the session has subscribed to it. */
void anima_vts_offer(vts_session *session, const vts_event *event);

/* Starts the timers for events that are sent because of a new subscription, and not because
 * something changed. */
void anima_vts_schedule_events(anima_vts *vts);

/* Sends an event for each change in the model, its place or its tracking since the last call. */
void anima_vts_announce_changes(anima_vts *vts);
void anima_vts_announce_hotkey(anima_vts *vts, const anima_model *model,
                               const anima_hotkey *hotkey);

vts_handler anima_vts_subscribe, anima_vts_face_found;

#endif

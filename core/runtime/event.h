/* Events: what happens to avatars, as the world's `on_event` callback receives it. */
#ifndef ANIMA_RUNTIME_EVENT_H
#define ANIMA_RUNTIME_EVENT_H

#include "core/runtime/types.h"

#define ANIMA_EVENT_KINDS(X)                                                                       \
    X(ANIMA_AVATAR_SPAWNED, "avatar.spawned")                                                      \
    X(ANIMA_AVATAR_REMOVED, "avatar.removed")                                                      \
    X(ANIMA_MODEL_RELOADED, "model.reloaded")                                                      \
    X(ANIMA_COMMAND_FAILED, "command.failed")                                                      \
    X(ANIMA_MOTION_STARTED, "motion.started")                                                      \
    X(ANIMA_MOTION_LOOPED, "motion.looped")                                                        \
    X(ANIMA_MOTION_FINISHED, "motion.finished")                                                    \
    X(ANIMA_MOTION_INTERRUPTED, "motion.interrupted")                                              \
    X(ANIMA_MOTION_EVENT, "motion.event")                                                          \
    X(ANIMA_CHANNEL_RISE, "channel.rise")                                                          \
    X(ANIMA_CHANNEL_FALL, "channel.fall")                                                          \
    X(ANIMA_HOTKEY_TRIGGERED, "hotkey.triggered")                                                  \
    X(ANIMA_INPUT_LOST, "input.lost")                                                              \
    X(ANIMA_INPUT_FOUND, "input.found")                                                            \
    X(ANIMA_SPEECH_FINISHED, "speech.finished")                                                    \
    X(ANIMA_SPEECH_INTERRUPTED, "speech.interrupted")                                              \
    X(ANIMA_AVATAR_ADOPTED, "avatar.adopted")                                                      \
    X(ANIMA_EVENTS_SKIPPED, "events.skipped")

#define ANIMA_EVENT_CODE(code, name) code,
typedef enum { ANIMA_EVENT_KINDS(ANIMA_EVENT_CODE) } anima_event_kind;
#undef ANIMA_EVENT_CODE

/* An event's pointers last only for the call that delivers it. */
typedef struct {
    anima_event_kind kind;
    const anima_avatar *avatar;
    anima_tick tick; /* the first frame that shows it */
    double time;     /* the exact world time, in seconds */

    uint64_t play; /* motion and channel events; else 0 */
    const char *motion;
    uint32_t layer;
    bool idle; /* the play is its layer's idle motion */

    uint64_t speech;    /* speech events; else 0 */
    const char *reason; /* speech.interrupted, avatar.adopted and events.skipped */
    const char *node;   /* avatar.adopted */

    const char *value;   /* motion.event */
    const char *channel; /* channel events */
    double clip_time;    /* channel events: seconds, counted across loops */

    const char *input;          /* input events */
    const anima_hotkey *hotkey; /* hotkey.triggered */

    uint64_t count; /* events.skipped: the markers, seams and edges that were left out */
    bool at_least;  /* events.skipped: some edges were not even counted */
} anima_event;

/* The markers, seams and edges that an avatar's clips pass in one tick or one seek. Their `work` is
 * what the limits count: an ordinary event is 1, and one that costs more counts as several. */
typedef struct {
    double count, work;
    bool at_least; /* `count` lacks the edges of curves that were too long to search */
} anima_event_tally;

/* How busy an avatar's clips keep the event phase. It decides whose events are left out first. */
typedef struct {
    anima_event_tally due; /* in the tick that is being reported */
    double recent;         /* past work, which is halved every half second */
    int64_t period;        /* the half second that `recent` is for */
} anima_event_load;

const char *anima_event_name(anima_event_kind kind);

#endif

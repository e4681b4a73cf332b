/* Lip sync: a level that opens the mouth. */
#ifndef ANIMA_RUNTIME_LIPSYNC_H
#define ANIMA_RUNTIME_LIPSYNC_H

#include "core/runtime/types.h"

typedef struct {
    bool enabled;
    float level;
    float gain; /* gain·level is added to each lip slot; 0.8 at first */
} anima_lipsync_settings;

typedef struct {
    anima_lipsync_settings settings;
    anima_slots ids; /* the lip slots that a command set; `slots` is NULL if none has */
} anima_lipsync;

/* `ids` are the lip slots, or NULL to keep the present ones. A clip's LipSync curve moves them
 * too. */
anima_status anima_lipsync_set(anima_avatar *avatar, anima_lipsync_settings settings,
                               const anima_slots *ids, anima_error *err);

/* The slots that the level moves: those that a command set, or else the model's `lips`. */
anima_slots anima_lipsync_ids(const anima_avatar *avatar);

/* The slots that speech moves: those that a command set, or else the model's `speech_lips`. */
anima_slots anima_speech_ids(const anima_avatar *avatar);

#endif

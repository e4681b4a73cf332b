/* Speech: timed mouth shapes that play on the world's clock. The lip sync stage plays them. */
#ifndef ANIMA_RUNTIME_SPEECH_H
#define ANIMA_RUNTIME_SPEECH_H

#include "core/runtime/types.h"

/* Keys that may wait to be played: an hour of levels at the usual interval. */
enum { ANIMA_MAX_MOUTH_KEYS = 180000 };

typedef enum {
    ANIMA_VISEME_AA,
    ANIMA_VISEME_IH,
    ANIMA_VISEME_OU,
    ANIMA_VISEME_EE,
    ANIMA_VISEME_OH,
    ANIMA_VISEME_OPEN, /* open, with no particular vowel; also the count of the vowels */
    ANIMA_VISEME_SILENT,
} anima_viseme;

/* Finds the model's slots for the five vowels. If it lacks any, gives ANIMA_NO_SLOT for all five
 * and returns false. */
bool anima_find_vowels(const anima_model *model, uint32_t vowels[ANIMA_VISEME_OPEN]);

typedef struct {
    double time; /* seconds */
    float ramp;  /* the mouth starts toward this key at most this many seconds early */
    float level; /* 0 to 1 */
    anima_viseme viseme;
} anima_mouth_key;

/* A stretch of speech, with its keys in order of time. A zeroed voice is empty. The owner frees
 * `keys.items`. */
typedef struct {
    ANIMA_LIST(anima_mouth_key) keys;
    double length; /* seconds */
} anima_voice;

/* Appends a mouth level that lasts for `seconds`. False when memory runs out. */
bool anima_voice_add_level(anima_voice *voice, float level, double seconds);

typedef struct {
    double delay;   /* seconds before it starts */
    double timeout; /* seconds to wait for the next piece, once all so far has played */
} anima_speech_settings;

/* An avatar's speech state, which it has from its first speech on. */
typedef struct {
    uint64_t number; /* of its newest speech, from 1 */
    bool speaking;   /* the newest speech has not had its end event */
    bool more;       /* further pieces will come */
    double timeout;
    anima_voice voice;
    uint32_t next_key;
    anima_tick since; /* the tick at which it was `offset` seconds in */
    double offset;

    float shape[ANIMA_VISEME_SILENT]; /* the weight of each viseme, as last played */
    float presence; /* the weight of `shape`, which falls to 0 once the voice stops */
    uint32_t vowels[ANIMA_VISEME_OPEN], form; /* the model's slots, or ANIMA_NO_SLOT */
} anima_speech;

/* Starts a speech, and interrupts any other. `more` says that further pieces will be appended. */
anima_status anima_speech_play(anima_avatar *avatar, const anima_voice *voice, bool more,
                               anima_speech_settings settings, anima_error *err);

/* Call this only while `speaking` and `more`. A speech that has run out of keys resumes at this
 * tick. */
anima_status anima_speech_append(anima_avatar *avatar, const anima_voice *voice, bool more,
                                 anima_error *err);

/* Does nothing unless the avatar is speaking. The event carries the reason. */
void anima_speech_interrupt(anima_avatar *avatar, const char *reason);

/* NULL unless the avatar is speaking. */
const anima_speech *anima_speech_of(const anima_avatar *avatar);

/* How many seconds of the speech the next frame will have played. Negative during its delay. */
double anima_speech_time(const anima_avatar *avatar);

/* Whether the next step finishes the speech. */
bool anima_speech_is_ending(const anima_avatar *avatar);

#endif

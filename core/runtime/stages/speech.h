/* Speech: a voice that moves the mouth on the world's clock. The lip sync stage plays it. */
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
    ANIMA_VISEME_OPEN, /* no vowel in particular; also the count of those above */
    ANIMA_VISEME_SILENT,
} anima_viseme;

/* The model's slots for the five vowels. Unless it has them all: false, and ANIMA_NO_SLOT. */
bool anima_find_vowels(const anima_model *model, uint32_t vowels[ANIMA_VISEME_OPEN]);

typedef struct {
    double time; /* seconds */
    float ramp;  /* the mouth sets out for this key at most this many seconds before */
    float level; /* 0 to 1 */
    anima_viseme viseme;
} anima_mouth_key;

/* A stretch of speech, with its keys in order of time. A zeroed one is empty; free `keys.items`. */
typedef struct {
    ANIMA_LIST(anima_mouth_key) keys;
    double length; /* seconds */
} anima_voice;

/* Puts a level at its end. False when memory runs out. */
bool anima_voice_add_level(anima_voice *voice, float level, double seconds);

typedef struct {
    double delay;   /* seconds before it starts */
    double timeout; /* seconds that it waits for a piece, once it has run dry */
} anima_speech_settings;

/* An avatar has one from its first speech on. */
typedef struct {
    uint64_t number; /* of its newest speech, from 1 */
    bool speaking;   /* that one has not had its end event */
    bool more;       /* further pieces will come */
    double timeout;
    anima_voice voice;
    uint32_t next_key;
    anima_tick since; /* the tick at which it was `offset` seconds in */
    double offset;

    float shape[ANIMA_VISEME_SILENT]; /* the newest that was played */
    float presence;                   /* of that shape: it falls to 0 once the voice stops */
    uint32_t vowels[ANIMA_VISEME_OPEN], form; /* the model's slots, or ANIMA_NO_SLOT */
} anima_speech;

/* Interrupts whatever it was saying. */
anima_status anima_speech_play(anima_avatar *avatar, const anima_voice *voice, bool more,
                               anima_speech_settings settings, anima_error *err);

/* Only while `speaking` and `more`. A speech that has run dry goes on from this tick. */
anima_status anima_speech_append(anima_avatar *avatar, const anima_voice *voice, bool more,
                                 anima_error *err);

/* Does nothing unless it is speaking. The event carries the reason. */
void anima_speech_interrupt(anima_avatar *avatar, const char *reason);

/* NULL unless it is speaking. */
const anima_speech *anima_speech_of(const anima_avatar *avatar);

/* How many seconds of the speech the next frame will have played. Negative during its delay. */
double anima_speech_time(const anima_avatar *avatar);

/* Whether the next step finishes it. */
bool anima_speech_is_ending(const anima_avatar *avatar);

#endif

/* An utterance is what the service keeps beside an avatar's speech: the cues, which are commands
 * that run at given times in the speech, and the audio decoder's state between pieces. */
#ifndef ANIMA_DAEMON_SERVICE_SPEECH_UTTERANCES_H
#define ANIMA_DAEMON_SERVICE_SPEECH_UTTERANCES_H

#include "daemon/service/rpc/saved_call.h"

enum { ANIMA_MAX_CUES = 1000 }; /* that may wait in one speech */

typedef struct {
    double time; /* seconds into the speech */
    anima_saved_call call;
    anima_charge charge; /* while it is in an utterance */
} anima_cue;

/* Other modules may replace `audio` and read `cues`. */
typedef struct {
    uint64_t avatar_id, speech; /* identify the speech that it belongs to */
    anima_audio_state audio;
    ANIMA_LIST(anima_cue) cues; /* soonest first */
    char avatar[];
} anima_utterance;

/* Start it as {tokens}. The members are private. */
typedef struct anima_utterances {
    const anima_tokens *tokens;
    ANIMA_LIST(anima_utterance *) all;
    anima_names by_avatar;
    size_t cue_bytes;
} anima_utterances;

void anima_utterances_free(anima_utterances *utterances);

/* Finds or makes an avatar's utterance. Returns NULL when memory runs out. */
anima_utterance *anima_utterance_for(anima_utterances *utterances, const char *avatar);

/* Returns NULL unless the avatar, which may itself be NULL, is speaking. */
anima_utterance *anima_utterance_of(const anima_utterances *utterances, const anima_avatar *avatar);

/* Checks each of the call's `cues` as if it were called now, and saves it in the array. The caller
 * frees each cue's params, even after a failure. */
anima_status anima_read_cues(anima_call *call, anima_cue *cues);

/* Checks the limit and reserves memory, so that anima_utterance_add_cues cannot fail. */
anima_status anima_utterance_make_room(anima_call *call, anima_utterance *utterance,
                                       const anima_cue *cues, uint32_t count);

/* Ties the utterance to the avatar's current speech, and takes ownership of the cues' params. */
void anima_utterance_add_cues(anima_utterances *utterances, anima_utterance *utterance,
                              const anima_avatar *avatar, anima_cue *cues, uint32_t count);

/* Runs the cues that the coming tick reaches, and frees the utterances whose speech has ended. */
void anima_run_due_cues(const anima_modules *modules);

/* Runs the due cues of one avatar, which may be NULL. */
void anima_run_cues_of(const anima_modules *modules, const anima_avatar *avatar);

/* Ends an avatar's utterance, and drops its cues. */
void anima_utterance_forget(anima_utterances *utterances, const char *avatar);

#endif

/* What the service keeps beside each speech: its cues, and where its audio has got to. */
#ifndef ANIMA_DAEMON_SERVICE_SPEECH_UTTERANCES_H
#define ANIMA_DAEMON_SERVICE_SPEECH_UTTERANCES_H

#include "daemon/service/base/audio.h"
#include "daemon/service/rpc/schedule.h"

enum { ANIMA_MAX_CUES = 1000 }; /* that wait in one speech */

typedef struct {
    double time; /* seconds into the speech */
    anima_saved_call call;
} anima_cue;

typedef struct {
    uint64_t avatar_id, speech;
    anima_audio_state audio;
    ANIMA_LIST(anima_cue) cues; /* soonest first */
    char avatar[];
} anima_utterance;

/* A zeroed one is empty. Those whose speech has ended are dropped at the next step. */
typedef struct {
    ANIMA_LIST(anima_utterance *) all;
    anima_names by_avatar;
    size_t cue_bytes;
} anima_utterances;

/* Finds or makes the one for the call's avatar. NULL when memory runs out. */
anima_utterance *anima_utterance_for(const anima_call *call);

/* Checks the call's `cues` as their own calls would be checked now. Free each one's params, even
 * after a failure. */
anima_status anima_read_cues(anima_call *call, anima_cue *cues);

/* Makes sure that anima_utterance_add_cues can take these. */
anima_status anima_utterance_make_room(anima_call *call, anima_utterance *utterance,
                                       const anima_cue *cues, uint32_t count);

/* Ties it to the speech that the call's avatar is making now, and takes the cues' params. */
void anima_utterance_add_cues(const anima_call *call, anima_utterance *utterance, anima_cue *cues,
                              uint32_t count);

/* NULL unless the avatar, which may itself be NULL, is speaking. */
anima_utterance *anima_utterance_of(const anima_utterances *utterances, const anima_avatar *avatar);

/* Runs the cues that the coming tick reaches: all, or those of one avatar, which may be NULL. */
void anima_run_due_cues(anima_service *service);
void anima_run_cues_of(anima_service *service, const anima_avatar *avatar);

/* Ends an avatar's, with its cues. */
void anima_utterance_forget(anima_utterances *utterances, const char *avatar);

void anima_utterances_free(anima_utterances *utterances);

#endif

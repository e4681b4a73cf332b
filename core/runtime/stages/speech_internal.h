/* What the lip sync stage and the tick need of speech. Each function needs avatar->speech set. */
#ifndef ANIMA_CORE_RUNTIME_STAGES_SPEECH_INTERNAL_H
#define ANIMA_CORE_RUNTIME_STAGES_SPEECH_INTERNAL_H

#include "core/runtime/stage.h"

/* The seconds by which this tick is past the end of the voice so far; negative before that end. */
double anima_speech_overrun(const anima_avatar *avatar);

/* Sends the end event, if the step just made has brought it. */
void anima_speech_report(anima_avatar *avatar);

anima_status anima_speech_rebind(const anima_rebind *rebind, anima_error *err);
void anima_speech_serialize(anima_archive *archive, anima_avatar *avatar);
void anima_speech_release(anima_avatar *avatar);

#endif

/* Why a command to the eyes or the mouth moves nothing. Each reason is a static text for the
 * reply's `warnings`, or NULL if something does move. */
#ifndef ANIMA_DAEMON_SERVICE_FEATURES_LIPSYNC_H
#define ANIMA_DAEMON_SERVICE_FEATURES_LIPSYNC_H

#include "core/anima.h"
#include "protocol/json_out.h"

const char *anima_why_no_blink(const anima_avatar *avatar);

/* For a level from `lipsync.set`. */
const char *anima_why_no_lipsync(const anima_avatar *avatar);

/* Visemes can also move a model that has vowels and no lips. */
const char *anima_why_no_speech(const anima_avatar *avatar, bool has_visemes);

/* The member `warnings`, with this one item. Nothing if it is NULL. */
void anima_write_warning(anima_out *out, const char *warning);

#endif

/* The part of the lip sync feature that the speech feature uses. */
#ifndef ANIMA_DAEMON_SERVICE_FEATURES_LIPSYNC_H
#define ANIMA_DAEMON_SERVICE_FEATURES_LIPSYNC_H

#include "daemon/service/document/feature.h"

/* Says why a speech would move no mouth, as static text for a reply's `warnings`, or returns NULL.
 * Visemes can also move a model that has vowels and no lips. */
const char *anima_why_no_speech(const anima_avatar *avatar, bool has_visemes);

#endif

/* What other features need to know of plays (plays.c) and their layers (layers.c). */
#ifndef ANIMA_DAEMON_SERVICE_FEATURES_PLAYS_H
#define ANIMA_DAEMON_SERVICE_FEATURES_PLAYS_H

#include "daemon/service/document/feature.h"

extern const anima_document_section anima_plays_section, anima_default_states_section;

/* The fields of an anima_variant, which a field of anima_motion_type looks for beside itself. */
#define ANIMA_VARIANT_FIELDS                                                                       \
    {"mirror", &anima_flag_type, "Swap a humanoid's left and right.", .fallback = "false"},        \
    {                                                                                              \
        "retarget", &anima_flag_type,                                                              \
            "With `from`: true retargets even if the joints have the same names, and false never " \
            "does. Left out, the two skeletons decide."                                            \
    }

/* Whether a play goes on until something stops it, and so belongs to the lasting state. A default
 * state starts by itself, so its play counts only once its speed has been changed. */
bool anima_play_lasts(const anima_play *play);

/* Whether an item is a play in this list: see anima_play_list. */
bool anima_is_play_in(const anima_item *item, unsigned list);

#endif

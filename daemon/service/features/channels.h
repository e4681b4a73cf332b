/* The parts of the channels feature that the props feature uses, since a prop may follow a
 * channel. */
#ifndef ANIMA_DAEMON_SERVICE_FEATURES_CHANNELS_H
#define ANIMA_DAEMON_SERVICE_FEATURES_CHANNELS_H

#include "daemon/service/document/feature.h"

/* clang-format off */
#define ANIMA_THRESHOLD_FIELD                                                                      \
    {"threshold", &anima_number_type, "The channel is on while it is above this.",                 \
     ANIMA_ANY_VALUE, .fallback = "0.5"}
/* clang-format on */

/* Declares the channel that an item uses, and notes it as missing, if the avatar lacks it. A
 * channel outlives the clips that carried it, so a channel may be in use although no clip has
 * it. */
anima_status anima_declare_item_channel(anima_importer *importer, const anima_item *item,
                                        anima_item_use use, anima_item_halves *halves);

#endif

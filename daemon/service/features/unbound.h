/* Tells a caller how much of a clip its avatar's model cannot show. */
#ifndef ANIMA_DAEMON_SERVICE_FEATURES_UNBOUND_H
#define ANIMA_DAEMON_SERVICE_FEATURES_UNBOUND_H

#include "daemon/service/document/feature.h"

#define ANIMA_UNBOUND_RESULT                                                                       \
    "`unbound`, the parameters and joints that the clips name and the model lacks, and their "     \
    "`unbound_count`. If a clip binds nothing or none of its joints, or does not fit the "         \
    "skeleton, `warnings` says why."

/* Adds the members of ANIMA_UNBOUND_RESULT to the result, for these entries and for every clip of a
 * blend among them. */
void anima_report_unbound(anima_call *call, const anima_entry *entries, uint32_t count);

/* Adds only the `warnings`. */
void anima_warn_of_unbound(anima_call *call, const anima_playlist *playlist);

#endif

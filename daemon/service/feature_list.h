/* The one list of everything that the service offers. */
#ifndef ANIMA_DAEMON_SERVICE_FEATURE_LIST_H
#define ANIMA_DAEMON_SERVICE_FEATURE_LIST_H

#include "daemon/service/document/registry.h"

/* In the order of the reference page. It ends with a zeroed entry. */
extern const anima_feature_entry anima_features[];

#endif
